// The base of everything that a handle can name. An object is guarded by its tree's lock.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "base/lock.h"

namespace tfn {

class Object {
 public:
  enum Family : uint8_t { kNode, kView, kLending };
  // Java's built messages and builders outlive their node; pointers do not.
  enum HandleKind : uint8_t { kPointer, kBuilt, kBuilder };

  Object(Family family, Tree& tree) : tree_(&tree), family_(family) {
    ++tree.objects;
    Count(kLiveObjects, 1);
  }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() {
    StopCounting();
    --tree().objects;
  }

  Family family() const { return family_; }
  // Without the lock, this may be out of date.
  Tree& tree() const { return *tree_.load(std::memory_order_acquire); }
  // Use MoveObject, which also tells the handles.
  void SetTree(Tree& other) {
    --tree().objects;
    ++other.objects;
    tree_.store(&other, std::memory_order_release);
  }
  int64_t references() const { return references_; }
  void Retain() { ++references_; }
  void Release() {
    if (--references_ == 0) delete this;
  }
  void ReleaseOneOfSeveral() { --references_; }
  bool is_counted() const { return counted_; }
  // Takes an object that holds no native memory out of the count of live ones.
  void StopCounting() {
    if (std::exchange(counted_, false)) Count(kLiveObjects, -1);
  }

  // These two stand for its destructor and its constructor, when a counted object is reused.
  void Retire(Thread& thread) {
    references_ = 0;
    --tree().objects;
    Count(kLiveObjects, -1, thread);
  }
  void Revive(Thread& thread, Tree& new_tree) {
    tree_.store(&new_tree, std::memory_order_release);
    ++new_tree.objects;
    Count(kLiveObjects, 1, thread);
  }

  // For each HandleKind, the oldest in a ring of handles.
  std::array<Slot*, 3> handles{};

 private:
  std::atomic<Tree*> tree_;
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
