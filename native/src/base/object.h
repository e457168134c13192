// The base of everything that a handle can name. Reference counts are guarded by the lock.
#pragma once

#include <cstdint>
#include <utility>

namespace tfn {

class Object {
 public:
  // kOther is for features with objects of their own; they are told apart by dynamic_cast.
  enum Family : uint8_t { kNode, kView, kOther };

  explicit Object(Family family) : family_(family) { ++live_count; }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() { StopCounting(); }

  Family family() const { return family_; }
  int64_t references() const { return references_; }
  void Retain() { ++references_; }
  void Release() {
    if (--references_ == 0) delete this;
  }
  // For an object that no longer holds native memory, or that never ends.
  void StopCounting() {
    if (std::exchange(counted_, false)) --live_count;
  }

  static inline int64_t live_count = 0;

 private:
  int64_t references_ = 0;
  Family family_;
  bool counted_ = true;
};

template <class Target>
class Ref {
 public:
  Ref() = default;
  explicit Ref(Target* target) : target_(target) {
    if (target_ != nullptr) target_->Retain();
  }
  Ref(const Ref& other) : Ref(other.target_) {}
  Ref(Ref&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  ~Ref() {
    if (target_ != nullptr) target_->Release();
  }

  Target* get() const { return target_; }
  Target& operator*() const { return *target_; }
  Target* operator->() const { return target_; }
  explicit operator bool() const { return target_ != nullptr; }

 private:
  Target* target_ = nullptr;
};

template <class Target, class... Arguments>
Ref<Target> MakeRef(Arguments&&... arguments) {
  return Ref<Target>(new Target(std::forward<Arguments>(arguments)...));
}

}  // namespace tfn
