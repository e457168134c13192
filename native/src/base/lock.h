// One process-wide mutex guards every handle and node. Long reads give it up while they run (see
// UnlockedRead in node.h); a change to a tree that is being read waits and starts again.
#pragma once

#include "base/error.h"

namespace tfn {

// Thrown by a change, before it has changed anything, when its tree is being read.
struct Busy {};

void AcquireLock();
// Also runs the deferred work.
void ReleaseLock();
bool HoldsLock();
// Sleeps, without the lock, until no unlocked read is under way.
void WaitForReads();
// Gives up the lock for a read. Keeps it, and returns false, if a change is waiting its turn.
bool BeginUnlockedRead();
void EndUnlockedRead();

// Runs `work` once this thread holds no lock: for foreign callbacks and slow destructors.
void RunUnlocked(void (*work)(void*), void* context);

// Holds the lock for a scope, unless this thread has it already.
class Lock {
 public:
  Lock() : acquired_(!HoldsLock()) {
    if (acquired_) AcquireLock();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (acquired_) ReleaseLock();
  }

 private:
  bool acquired_;
};

template <class Body>
auto WithLock(Body&& body) {
  const Lock lock;
  for (;;) {
    try {
      return body();
    } catch (const Busy&) {
      WaitForReads();
    }
  }
}

// Runs the body of a C function under the lock.
template <class Body>
tfn_result Locked(Body&& body) {
  return Guarded([&]() -> tfn_result { return WithLock(body); });
}

}  // namespace tfn
