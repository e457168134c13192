#include "base/thread.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <new>

namespace tfn {
namespace {

constexpr useconds_t kPause = 100;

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
  thread.caller = nullptr;
  thread.depth = 0;
  thread.inside.store(false);
  thread.taken.store(false);
}

void BeforeFork() {
  pthread_mutex_lock(&fork_mutex);
  forking.store(true);
  // After the fence, each other thread has either seen `forking`, or shown that it is inside.
  if (first_thread.load()->next != nullptr) platform::RareFence();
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

}  // namespace

[[gnu::noinline]] Thread& RegisterThread() {
  const pthread_key_t at_thread_exit = ThreadExitKey();
  // The C++ runtime allocates its thread-local storage on first use, and aborts if that fails. So
  // use it now, and not first to report that memory has run out.
  [[maybe_unused]] const volatile int prepared = std::uncaught_exceptions();
  // Destructors call this, so it cannot fail.
  while ((current_thread = TakeThread()) == nullptr) usleep(kPause);
  pthread_setspecific(at_thread_exit, current_thread);
  return *current_thread;
}

// Each loaded copy of the library has its own pthread key, so the key identifies the copy.
uint8_t LibraryMark() { return ThreadExitKey() % UINT8_MAX + 1; }

// The loading thread registers first, so that no other thread or fork can interrupt WatchThreads.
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
