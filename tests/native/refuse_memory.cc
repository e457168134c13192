// Preloaded, this makes C++'s `new` fail on demand, or stops a thread in the middle of its work.
#include <dlfcn.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

thread_local long countdown = -1;
thread_local bool keeps_refusing = false;
thread_local long refusals = 0;
thread_local long until_pause = -1;
thread_local int pause_socket = -1;

auto NextAllocator(const char* symbol) {
  return reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, symbol));
}

void PauseIfDue() {
  char byte = 0;
  if (until_pause < 0 || until_pause-- > 0) return;
  if (write(pause_socket, &byte, 1) != 1 || read(pause_socket, &byte, 1) != 1) std::abort();
}

void CountDown() {
  PauseIfDue();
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

// After that many calls to `new` or `delete`, the thread sends a byte and waits for one.
extern "C" void pause_after(long calls, int socket) {
  until_pause = calls;
  pause_socket = socket;
}

void operator delete(void* memory) noexcept {
  static auto* const release = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, "_ZdlPv"));
  PauseIfDue();
  release(memory);
}

// GCC passes the size, and Clang before 19 does not.
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }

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

// Nor do these, which the library's own `new` and `delete` call.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  try {
    return operator new(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void operator delete(void* memory, const std::nothrow_t&) noexcept { operator delete(memory); }
