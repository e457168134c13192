#include "base/sanitizers.h"

#include <string_view>
#include <utility>

#include "base/platform.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* data, size_t size);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tfn {
namespace {

const auto asan_poison = TFN_OPTIONAL_FUNCTION(__asan_poison_memory_region);
const auto tsan_release = TFN_OPTIONAL_FUNCTION(__tsan_release);
const auto begin_overlooking = TFN_OPTIONAL_FUNCTION(AnnotateIgnoreWritesBegin);
const auto end_overlooking = TFN_OPTIONAL_FUNCTION(AnnotateIgnoreWritesEnd);

}  // namespace

bool UnderAsan() { return asan_poison != nullptr; }

void ForbidUnderAsan(const void* data, size_t size) {
  if (UnderAsan()) asan_poison(data, size);
}

namespace tsan {

void (*const acquire)(void*) = TFN_OPTIONAL_FUNCTION(__tsan_acquire);

[[gnu::noinline]] void Locked(void* mutex) noexcept {
  OrderPayloads(false);
  acquire(mutex);
}

[[gnu::noinline]] void Unlocking(void* mutex) noexcept {
  OrderPayloads(false);
  tsan_release(mutex);
}

[[gnu::noinline]] void OrderPayloads(bool acquires) noexcept {
  static uint64_t all_payloads;
  acquires ? acquire(&all_payloads) : tsan_release(&all_payloads);
}

[[gnu::noinline]] bool Overlook(bool overlooks) noexcept {
  thread_local bool is_overlooked = false;
  // Despite their names, TSan's functions cover reads too.
  if (overlooks != is_overlooked)
    (overlooks ? begin_overlooking : end_overlooking)(__FILE__, __LINE__);
  return std::exchange(is_overlooked, overlooks);
}

[[gnu::noinline]] bool ReadsElements(const char* function) noexcept {
  const std::string_view name = function;
  return name.rfind("tfn_serialize", 0) == 0 || name == "tfn_get" || name == "tfn_equal";
}

}  // namespace tsan
}  // namespace tfn
