#include "base/lock.h"

#include <absl/base/no_destructor.h>
#include <absl/container/inlined_vector.h>
#include <pthread.h>

#include <atomic>
#include <exception>
#include <new>
#include <utility>

namespace tfn {
namespace {

using Work = absl::InlinedVector<std::pair<void (*)(void*), void*>, 4>;

// None of these has a destructor: other threads may still be calling while the process exits.
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t reads_done = PTHREAD_COND_INITIALIZER;
std::atomic<pthread_t> holder{};
int unlocked_reads = 0;
int waiting_changes = 0;
absl::NoDestructor<Work> deferred;

void BeforeFork() {
  AcquireLock();
  WaitForReads();
}

void AfterForkInChild() {
  // The threads that were waiting do not exist here.
  reads_done = PTHREAD_COND_INITIALIZER;
  waiting_changes = 0;
  ReleaseLock();
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork(BeforeFork, ReleaseLock, AfterForkInChild);

void Unlock() {
  holder.store({}, std::memory_order_relaxed);
  pthread_mutex_unlock(&mutex);
}

[[gnu::noinline]] void UnlockAndRunDeferred() {
  const Work work = std::exchange(*deferred, {});
  Unlock();
  for (const auto& [function, context] : work) function(context);
}

}  // namespace

void AcquireLock() {
  // Thread-local storage is allocated on first use, and the process aborts if that fails. So use
  // ours and the C++ runtime's now, and not first to report that memory has run out.
  thread_local int prepared = 0;
  if (prepared == 0) prepared = 1 + std::uncaught_exceptions();
  pthread_mutex_lock(&mutex);
  holder.store(pthread_self(), std::memory_order_relaxed);
}

void ReleaseLock() { deferred->empty() ? Unlock() : UnlockAndRunDeferred(); }

bool HoldsLock() { return holder.load(std::memory_order_relaxed) == pthread_self(); }

void WaitForReads() {
  ++waiting_changes;
  while (unlocked_reads > 0) pthread_cond_wait(&reads_done, &mutex);
  holder.store(pthread_self(), std::memory_order_relaxed);
  --waiting_changes;
}

bool BeginUnlockedRead() {
  // Deferred callbacks may change messages, so they must not run while this read is counted.
  if (waiting_changes > 0 || !deferred->empty()) return false;
  ++unlocked_reads;
  Unlock();
  return true;
}

void EndUnlockedRead() {
  AcquireLock();
  if (--unlocked_reads == 0 && waiting_changes > 0) pthread_cond_broadcast(&reads_done);
}

void RunUnlocked(void (*work)(void*), void* context) {
  if (!HoldsLock()) return work(context);
  try {
    deferred->emplace_back(work, context);
  } catch (const std::bad_alloc&) {
    return;  // destructors call this, so the choice is between a leak and an abort
  }
}

}  // namespace tfn
