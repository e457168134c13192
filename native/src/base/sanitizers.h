// Working with a sanitizer that the program was built with, and this library was not.
//
// TSan then sees the library's calls to malloc, memcpy and the like, but none of its atomics. So it
// is told to overlook the library's own work, and of each way in which the library orders the
// accesses of its callers.
#pragma once

#include <cstddef>
#include <cstdint>

// A library that TSan has compiled needs no hints, and they would hide its faults.
#ifdef __SANITIZE_THREAD__
#define TFN_BUILT_WITH_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TFN_BUILT_WITH_TSAN
#endif
#endif

namespace tfn {

bool UnderAsan();
// Makes ASan, if it is there, stop any use of these bytes.
void ForbidUnderAsan(const void* data, size_t size);

namespace tsan {

// Null unless the program has TSan.
extern void (*const acquire)(void* address);

[[gnu::always_inline]] inline bool IsPresent() {
#ifdef TFN_BUILT_WITH_TSAN
  return false;
#else
  return __builtin_expect(acquire != nullptr, 0) != 0;
#endif
}

// Call these only if it is present.
[[gnu::cold]] void Locked(void* mutex) noexcept;
[[gnu::cold]] void Unlocking(void* mutex) noexcept;
[[gnu::cold]] void OrderPayloads(bool acquires) noexcept;
// Returns whether this thread was overlooked before.
[[gnu::cold]] bool Overlook(bool overlooks) noexcept;
[[gnu::cold]] bool ReadsElements(const char* function) noexcept;

// A Cord's reference count has no hook, so one order stands for those of all payloads. The first
// comes between a use of a payload and the drop of its reference, and every lock implies it.
inline void AfterPayloadUse() {
  if (IsPresent()) OrderPayloads(false);
}
// The second comes before a payload that nothing else holds is freed or written to.
inline void BeforePayloadReuse() {
  if (IsPresent()) OrderPayloads(true);
}

enum Sight : uint8_t { kSeen, kOverlooked };

// Says whether TSan checks this thread's accesses, for a scope.
class Scope {
 public:
  [[gnu::always_inline]] explicit Scope(Sight sight) {
    if (IsPresent()) was_overlooked_ = Overlook(sight == kOverlooked);
  }
  // For the body of a C function. Those that read a span's elements can race with its writer.
  [[gnu::always_inline]] explicit Scope(const char* function) {
    if (IsPresent()) was_overlooked_ = Overlook(!ReadsElements(function));
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  [[gnu::always_inline]] ~Scope() {
    if (IsPresent()) Overlook(was_overlooked_);
  }

 private:
  bool was_overlooked_ = false;
};

}  // namespace tsan
}  // namespace tfn
