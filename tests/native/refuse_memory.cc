// Preloaded, this makes C++'s `new` fail on demand.
#include <dlfcn.h>

#include <cstddef>
#include <new>

namespace {

thread_local long countdown = -1;
thread_local bool keeps_refusing = false;
thread_local long refusals = 0;

auto NextAllocator(const char* symbol) {
  return reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, symbol));
}

void CountDown() {
  if (countdown == 0) {
    ++refusals;
    if (!keeps_refusing) countdown = -1;
    throw std::bad_alloc();
  }
  if (countdown > 0) --countdown;
}

}  // namespace

// Grants that many allocations, or all if it is negative. Gives the refusals since the last call.
extern "C" long refuse_after(long granted, int for_good) {
  const long counted = refusals;
  countdown = granted;
  keeps_refusing = for_good != 0;
  refusals = 0;
  return counted;
}

void* operator new(std::size_t size) {
  static auto* const allocate = NextAllocator("_Znwm");
  CountDown();
  return allocate(size);
}

// A sanitizer's does not go through the one above.
void* operator new[](std::size_t size) {
  static auto* const allocate = NextAllocator("_Znam");
  CountDown();
  return allocate(size);
}
