// Each tree of objects has a lock. A call takes one as it first meets a handle into that tree, and
// keeps them all until it ends. It waits only while it holds none, or in the order of their
// addresses: if a second tree is busy, the call unwinds, takes both in that order and starts again.
// So a call looks up all of its handles before it changes anything.
#pragma once

#include "base/error.h"
#include "base/mutex.h"

namespace tfn {

// The facades that a tree keeps until its last other handle goes; see ownership/facade.h.
struct Facades {
  Facade* live = nullptr;
  Facade* ended = nullptr;  // the oldest
  Facade* last_ended = nullptr;
  uint32_t live_count = 0, most_live = 0, ended_count = 0;
};
void DropFacades(Tree& tree);

// What a root shares with everything beneath it. Guarded by its lock, apart from the atomics.
struct alignas(kCacheLine) Tree {
  static constexpr uint32_t kUnknownSize = UINT32_MAX;

  void Grow(size_t bytes) {
    size_estimate = bytes < kUnknownSize - size_estimate
                        ? size_estimate + static_cast<uint32_t>(bytes)
                        : kUnknownSize;
  }
  void Reweigh(size_t bytes) {
    size_estimate = 0;
    Grow(bytes);
  }
  // Call when messages move here from another tree.
  void Absorb(const Tree& other) {
    size_estimate = kUnknownSize;
    has_writers = has_writers || other.has_writers;
    is_exposed = is_exposed || other.is_exposed;
    lends_text = lends_text || other.lends_text;
  }

  Mutex mutex;
  std::atomic<uint32_t> readers{0};  // long reads that have given up the lock
  std::atomic<uint32_t> waiting_changes{0};
  std::atomic<Thread*> holder{nullptr};
  Tree* next_held = nullptr;
  Tree* next_free = nullptr;
  int64_t objects = 0;
  int64_t handles = 0;  // but for those of the facades that it keeps
  // About how many bytes it holds at most, to tell long work from short.
  uint32_t size_estimate = 0;
  uint32_t lendings = 0;
  bool in_use = false;       // it goes back to the pool with its last object
  bool has_writers = false;  // a view or a mutable payload may change it, with no call
  bool is_exposed = false;   // C++ has references into it, so sizes may change with no call
  bool lends_text = false;   // and so may the text and the place of a string
  Facades facades;
};

// Thrown by a call, before it has changed anything, when it has to wait.
struct Busy {
  Tree* tree;
  bool for_readers;
};

// Returns false if this call holds it already. The tree may be one that has been reused since.
inline bool Acquire(Tree& tree) {
  Thread& thread = ThisThread();
  if (tree.holder.load(std::memory_order_relaxed) == &thread) return false;
  if (thread.held == nullptr) {
    tree.mutex.Lock();
  } else if (!tree.mutex.TryLock()) {
    throw Busy{&tree, false};
  }
  tree.holder.store(&thread, std::memory_order_relaxed);
  tree.next_held = std::exchange(thread.held, &tree);
  return true;
}
inline bool Holds(const Tree& tree) {
  return tree.holder.load(std::memory_order_relaxed) == &ThisThread();
}
void ReturnToPool(Thread& thread, Tree& tree);
// Gives up the tree that was acquired last.
inline void ReleaseLast(Thread& thread) {
  if (thread.held->handles == 0 && thread.held->is_exposed) DropFacades(*thread.held);
  Tree& tree = *std::exchange(thread.held, thread.held->next_held);
  if (tree.objects == 0 && tree.in_use) ReturnToPool(thread, tree);
  tree.holder.store(nullptr, std::memory_order_relaxed);
  tree.mutex.Unlock();
}
// An empty tree, which this call holds.
Tree& NewTree(size_t size_estimate = Tree::kUnknownSize);

inline void RequireNoReaders(Tree& tree) {
  if (tree.readers.load(std::memory_order_relaxed) > 0) throw Busy{&tree, true};
}
// Gives up the lock for a read. Keeps it, and returns false, if a change is waiting its turn or the
// call holds another tree too.
bool BeginUnlockedRead(Tree& tree);
void EndUnlockedRead(Tree& tree);

// Runs `work` once this thread's call has ended: for foreign callbacks and slow destructors.
void RunUnlocked(void (*work)(void*), void* context);
void RunDeferred(Thread& thread);

// The scope in which a thread holds trees. Calls do not nest.
class Call {
 public:
  Call() { fork_guard_.thread().in_call = true; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    ReleaseAll();
    if (waits_ != nullptr) EndWaits();
    fork_guard_.thread().in_call = false;
  }

  // Ends up holding what it held and the busy tree.
  void Await(const Busy& busy);

 private:
  struct Waits;
  struct RunsDeferred {
    ~RunsDeferred() {
      if (!thread.deferred.empty()) RunDeferred(thread);
    }
    Thread& thread = ThisThread();
  };

  void ReleaseAll() {
    while (fork_guard_.thread().held != nullptr) ReleaseLast(fork_guard_.thread());
  }
  void EndWaits();

  RunsDeferred last_;
  ForkGuard fork_guard_{last_.thread};
  Waits* waits_ = nullptr;
};

template <class Body>
auto WithLock(Body&& body) {
  Call call;
  for (;;) {
    try {
      return body();
    } catch (const Busy& busy) {
      call.Await(busy);
    }
  }
}

// For the few C functions whose whole work takes nanoseconds, where each inner call counts.
#define TFN_HOT [[gnu::flatten]]

// Runs the body of a C function that uses handles.
template <class Body>
tfn_result Locked(Body&& body, const char* function = __builtin_FUNCTION()) {
  return Guarded([&]() -> tfn_result { return WithLock(body); }, function);
}

}  // namespace tfn
