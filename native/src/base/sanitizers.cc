#include "base/sanitizers.h"

#include <string_view>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* data, size_t size);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tfn {

bool UnderAsan() { return &__asan_poison_memory_region != nullptr; }

void ForbidUnderAsan(const void* data, size_t size) {
  if (UnderAsan()) __asan_poison_memory_region(data, size);
}

namespace tsan {

[[gnu::noinline]] void Locked(void* mutex) noexcept {
  OrderPayloads(false);
  __tsan_acquire(mutex);
}

[[gnu::noinline]] void Unlocking(void* mutex) noexcept {
  OrderPayloads(false);
  __tsan_release(mutex);
}

[[gnu::noinline]] void OrderPayloads(bool acquires) noexcept {
  static uint64_t all_payloads;
  acquires ? __tsan_acquire(&all_payloads) : __tsan_release(&all_payloads);
}

[[gnu::noinline]] bool Overlook(bool overlooks) noexcept {
  thread_local bool is_overlooked = false;
  // Despite their names, these cover reads too.
  if (overlooks != is_overlooked)
    (overlooks ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
  return std::exchange(is_overlooked, overlooks);
}

[[gnu::noinline]] bool ReadsElements(const char* function) noexcept {
  const std::string_view name = function;
  return name.rfind("tfn_serialize", 0) == 0 || name == "tfn_get" || name == "tfn_equal";
}

}  // namespace tsan
}  // namespace tfn
