// Preloaded, this makes C++'s `new` fail on demand.
#include <dlfcn.h>

#include <cstddef>
#include <new>

namespace {

thread_local long countdown = -1;
thread_local bool keeps_refusing = false;
thread_local long refusals = 0;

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
  static auto* const allocate = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "_Znwm"));
  if (countdown == 0) {
    ++refusals;
    if (!keeps_refusing) countdown = -1;
    throw std::bad_alloc();
  }
  if (countdown > 0) --countdown;
  return allocate(size);
}
