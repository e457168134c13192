// Errors, and the classes that own a handle. Include tfnative.hpp for them.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tfnative/internal/version.hpp"
#include "tfnative/tfnative.h"

namespace tfnative {

namespace internal {
// Set by the header of a Python binding, which has no earlier chance to add its translator.
[[gnu::visibility("hidden")]] inline void (*before_error)() = nullptr;
}  // namespace internal

class Error : public std::runtime_error {
 public:
  Error(tfn_status status, const char* message) : std::runtime_error(message), status_(status) {
    if (internal::before_error != nullptr) internal::before_error();
  }
  tfn_status status() const noexcept { return status_; }

 private:
  tfn_status status_;
};

inline namespace v3 {
namespace internal {

[[noreturn, gnu::cold]] inline void Throw(tfn_result status, const std::string& text) {
  throw Error(static_cast<tfn_status>(status), text.c_str());
}
[[noreturn, gnu::cold]] inline void ThrowLast(tfn_result status) {
  Throw(status, tfn_error_message());
}

// Whether a number is in the range of `Result`. A float may be rounded, but only to another float.
template <class Result, class Given>
constexpr bool Fits(Given given) {
  using Limits = std::numeric_limits<Result>;
  if constexpr (std::is_enum_v<Result>) {
    return Fits<std::underlying_type_t<Result>>(given);
  } else if constexpr (std::is_enum_v<Given>) {
    return Fits<Result>(static_cast<std::underlying_type_t<Given>>(given));
  } else if constexpr (std::is_floating_point_v<Result>) {
    if constexpr (sizeof(Given) <= sizeof(Result) || !std::is_floating_point_v<Given>) {
      return true;
    } else {
      const Given size = given < 0 ? -given : given;
      // What lies just past the greatest value still rounds to it.
      const Given edge = Limits::max() * (1 + static_cast<Given>(Limits::epsilon()) / 4);
      return !(size > edge) || size > std::numeric_limits<Given>::max();
    }
  } else if constexpr (std::is_floating_point_v<Given>) {
    // Both bounds are powers of two, so they are exact in a float of any width.
    const Given past = 2 * static_cast<Given>(uint64_t{1} << (Limits::digits - 1));
    if (!(given >= static_cast<Given>(Limits::min()) && given < past)) return false;
    const auto whole = static_cast<Given>(static_cast<Result>(given));
    return !(whole < given) && !(whole > given);
  } else {
    const auto result = static_cast<Result>(given);
    return static_cast<Given>(result) == given && (result > Result{}) == (given > Given{});
  }
}

template <class Number>
std::string Decimal(Number number) {
  if constexpr (std::is_floating_point_v<Number> || sizeof(Number) <= sizeof(int64_t)) {
    return std::to_string(number).substr(0, 40);
  } else {  // std::to_string takes no 128-bit integer, and no float holds one exactly
    const int last = static_cast<int>(number % 10);
    if (number / 10 == 0) return std::to_string(last);
    return Decimal(number / 10) + std::to_string(last < 0 ? -last : last);
  }
}

template <class Result, class Given>
Result Narrowed(Given given) {
  if (!Fits<Result>(given))
    Throw(TFN_OVERFLOW, Decimal(given) + " does not fit the C++ type that was asked for");
  return static_cast<Result>(given);
}

// A source from which the library copies all that it keeps.
inline tfn_source Borrowed(const void* data, size_t size) {
  return {data, size, nullptr, nullptr, 0, 0};
}

// A source that holds `owner` while anything points into the bytes. Pass it to the library at once.
inline tfn_source Aliased(const void* data, size_t size, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const auto release = [](void* context) { delete static_cast<Owner*>(context); };
  return {data, size, release, new Owner(std::move(owner)), 0, 0};
}

// Works as Aliased if there is an owner. With none, nothing would keep the bytes, so the library
// copies them.
inline tfn_source AliasedIfOwned(const void* data, size_t size, std::shared_ptr<const void> owner) {
  if (!owner && owner.use_count() == 0) return Borrowed(data, size);
  return Aliased(data, size, std::move(owner));
}

inline const char* PathOf(const std::string& path) {
  if (path.find('\0') != std::string::npos) Throw(TFN_BAD_VALUE, "a path cannot have a NUL in it");
  return path.c_str();
}

}  // namespace internal

// Gives a result's value, or throws its status.
inline int64_t Check(tfn_result result) {
  if (result < 0) internal::ThrowLast(result);
  return result;
}

// Call once at start-up: throws if the loaded library does not serve this header.
inline void CheckAbi() { Check(tfn_check_abi(TFN_ABI_VERSION)); }

inline int32_t TypeId(const char* full_name) {
  return static_cast<int32_t>(Check(tfn_type_find(full_name)));
}

// Owns one handle.
class Handle {
 public:
  Handle() noexcept = default;
  // Takes over what a C function returned, or throws its status.
  explicit Handle(tfn_result result) : handle_(Check(result)) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    Handle old(std::move(other));
    std::swap(handle_, old.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != 0) tfn_release(handle_);
  }

  tfn_handle get() const noexcept { return handle_; }
  [[nodiscard]] tfn_handle release() noexcept { return std::exchange(handle_, 0); }
  explicit operator bool() const noexcept { return handle_ != 0; }

 private:
  tfn_handle handle_ = 0;
};

class Arena : public Handle {
 public:
  Arena() : Handle(tfn_arena_new()) {}
  explicit Arena(Handle arena) : Handle(std::move(arena)) {}

  // A typed message, which lasts as long as the arena. With no arena, the caller must delete it.
  template <class Class>
  static Class* Create(const Arena* arena) {
    return Class::TfnativeCreate(arena != nullptr ? arena->get() : 0);
  }
  template <class Class>
  static Class* Create(const Arena& arena) {
    return Create<Class>(&arena);
  }

  // For `message.GetArena() == &arena`, and `== nullptr` on the heap.
  bool operator==(const Arena* other) const {
    const bool is_heap = other == nullptr || !*other;
    if (is_heap || !*this) return is_heap && !*this;
    return Check(tfn_identity(get())) == Check(tfn_identity(other->get()));
  }
  bool operator!=(const Arena* other) const { return !(*this == other); }

  uint64_t SpaceUsed() const { return static_cast<uint64_t>(Check(tfn_arena_space_used(get()))); }
  uint64_t SpaceAllocated() const {
    return static_cast<uint64_t>(Check(tfn_arena_space_allocated(get())));
  }
  // Frees the arena's messages, so that pointers to them go stale.
  uint64_t Reset() const { return static_cast<uint64_t>(Check(tfn_arena_reset(get()))); }
};

// Bytes that stay valid while the view lives.
class View : public Handle {
 public:
  explicit View(tfn_result result) : Handle(result) { Check(tfn_view_span(get(), &span_)); }

  std::string_view bytes() const { return {static_cast<const char*>(span_.data), span_.size}; }
  void* mutable_data() const {
    if (span_.writable == 0)
      throw Error(TFN_READ_ONLY, "the view is read-only: ask for one with TFN_WRITABLE");
    return span_.data;
  }

 protected:
  void RefuseWrites() { span_.writable = 0; }

 private:
  tfn_span span_{};
};

}  // namespace v3
}  // namespace tfnative
