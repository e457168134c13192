#include "base/thread.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <new>

namespace tfn {
namespace {

constexpr useconds_t kPause = 100;

thread_local Thread* current_thread = nullptr;
std::atomic<Thread*> first_thread{nullptr};
pthread_mutex_t fork_mutex = PTHREAD_MUTEX_INITIALIZER;

// Null if all are taken and memory is refused.
Thread* TakeThread() {
  for (Thread* thread = first_thread.load(); thread != nullptr; thread = thread->next) {
    if (thread->taken.load() || thread->taken.exchange(true)) continue;
    if (tsan::IsPresent()) tsan::Locked(thread);  // its memory was another thread's
    return thread;
  }
  void* memory = std::aligned_alloc(alignof(Thread), sizeof(Thread));
  if (memory == nullptr) return nullptr;
  auto* thread = new (memory) Thread;
  thread->next = first_thread.load();
  while (!first_thread.compare_exchange_weak(thread->next, thread)) {
  }
  return thread;
}

void GiveUp(Thread& thread) {
  thread.owner.store(nullptr);
  thread.caller = nullptr;
  thread.depth = 0;
  thread.inside.store(false);
  thread.taken.store(false);
}

// After this, each thread has either seen `forking`, or shown that it is inside.
void FenceEveryThread() {
  if (first_thread.load()->next == nullptr) return;
  const auto ask = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  if (ask(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
      (ask(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && ask(MEMBARRIER_CMD_PRIVATE_EXPEDITED)))
    return;
  usleep(10 * kPause);  // a sandbox has refused, but no processor holds a store back this long
}

void BeforeFork() {
  pthread_mutex_lock(&fork_mutex);
  forking.store(true);
  FenceEveryThread();
  for (const Thread* thread = first_thread.load(); thread != nullptr; thread = thread->next) {
    while (thread != current_thread && thread->inside.load()) usleep(kPause);
  }
}

void AfterFork() {
  forking.store(false);
  pthread_mutex_unlock(&fork_mutex);
}

void AfterForkInChild() {
  ++fork_count;
  for (Thread* thread = first_thread.load(); thread != nullptr; thread = thread->next) {
    if (thread == current_thread) continue;
    new (&thread->deferred) decltype(Thread::deferred);  // it may have been taking them out
    thread->blocks.Forget();
    GiveUp(*thread);
  }
  AfterFork();
}

pthread_key_t WatchThreads() {
  pthread_atfork(BeforeFork, AfterFork, AfterForkInChild);
  pthread_key_t key{};
  pthread_key_create(&key, [](void* thread) {
    static_cast<Thread*>(thread)->blocks.Empty();
    current_thread = nullptr;
    if (tsan::IsPresent()) tsan::Unlocking(thread);
    GiveUp(*static_cast<Thread*>(thread));
  });
  return key;
}

pthread_key_t ThreadExitKey() {
  static const pthread_key_t key = WatchThreads();
  return key;
}

Thread& RegisterThread() {
  const pthread_key_t at_thread_exit = ThreadExitKey();
  // The C++ runtime allocates its thread-local storage on first use, and aborts if that fails. So
  // use it now, and not first to report that memory has run out.
  [[maybe_unused]] const volatile int prepared = std::uncaught_exceptions();
  // Destructors call this, so it cannot fail.
  while ((current_thread = TakeThread()) == nullptr) usleep(kPause);
  pthread_setspecific(at_thread_exit, current_thread);
  current_thread->owner.store(__builtin_thread_pointer());
  return *current_thread;
}

}  // namespace

[[gnu::noinline]] Thread& CacheThisThread() {
  Thread& thread = current_thread != nullptr ? *current_thread : RegisterThread();
  // Two busy threads with one entry would pass its cache line back and forth, so the first keeps
  // it.
  std::atomic<Thread*>& entry = CacheEntryOf(__builtin_thread_pointer());
  const Thread* holder = entry.load(std::memory_order_acquire);
  const void* owner = holder != nullptr ? holder->owner.load(std::memory_order_relaxed) : nullptr;
  if (owner == nullptr || &CacheEntryOf(owner) != &entry)
    entry.store(&thread, std::memory_order_release);
  return thread;
}

// The system gives out keys from zero up, and ours is never given back.
uint8_t LibraryMark() { return ThreadExitKey() % UINT8_MAX + 1; }

// Before a second thread, or a fork, can come in the middle of WatchThreads.
[[maybe_unused]] const Thread& loading_thread = ThisThread();

int64_t Total(Counter counter) {
  int64_t total = 0;
  for (const Thread* thread = first_thread.load(); thread != nullptr; thread = thread->next) {
    total += thread->counters[counter].load(std::memory_order_relaxed);
  }
  return std::max<int64_t>(total, 0);
}

void WaitOutFork(Thread& thread) {
  LetGoOfInterpreter();
  do {
    thread.inside.store(false);
    while (forking.load()) usleep(kPause);
    thread.inside.store(true);
  } while (forking.load());
}

void LetGoOfInterpreter() {
  tfn_private_caller* caller = ThisThread().caller;
  if (caller != nullptr && caller->saved == nullptr) caller->saved = caller->let_go();
}

}  // namespace tfn

tfn_private_caller** tfn_private_caller_slot(void) { return &tfn::ThisThread().caller; }
