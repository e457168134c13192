#include "base/stack.h"

#include <pthread.h>

#include <cstdint>
#include <cstdlib>
#include <exception>

#include "base/error.h"
#include "base/platform.h"
#include "base/thread.h"

namespace tfn {
namespace {

size_t StackLeft() {
  const auto [lowest, size] = platform::ThisStack();
  const size_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - lowest;
  return left <= size ? left : 0;  // a coroutine has a stack elsewhere
}

struct StackJob {
  static void* Run(void* given) {
    auto& job = *static_cast<StackJob*>(given);
    // The work must know whether Python is calling. This thread has no interpreter lock to give up.
    tfn_private_caller stand_in{nullptr, &job, 0, 0};
    if (job.is_for_python) ThisThread().caller = &stand_in;
    try {
      job.work();
    } catch (...) {
      job.failure = std::current_exception();
    }
    ThisThread().caller = nullptr;
    return nullptr;
  }

  absl::FunctionRef<void()> work;
  bool is_for_python;
  std::exception_ptr failure;
};

}  // namespace

void RunWithStack(size_t stack, size_t heap, absl::FunctionRef<void()> work) {
  if (stack <= StackLeft()) return work();
  // glibc reserves this much for a new thread's heap, and aborts if its first throw finds no
  // memory. The probe makes that unlikely, though it reserves nothing.
  constexpr size_t kThreadHeap = size_t{128} << 20;
  void* volatile room = std::malloc(stack + heap + kThreadHeap);
  if (room == nullptr) throw std::bad_alloc();
  std::free(room);
  StackJob job{work, ThisThread().caller != nullptr, nullptr};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const size_t page = platform::PageSize();  // macOS refuses a size that is not in whole pages
  pthread_attr_setstacksize(&attributes, (stack + page - 1) / page * page);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, StackJob::Run, &job) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) Fail(TFN_NO_MEMORY, "cannot start a thread with a stack of ", stack, " bytes");
  pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace tfn
