// What each thread keeps to itself, so that calls on unrelated trees write to no common memory.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <utility>

#include "base/block_cache.h"
#include "base/platform.h"
#include "base/sanitizers.h"
#include "caller.h"

namespace tfn {

constexpr size_t kCacheLine = 64;

struct Facade;
struct FieldFacade;
struct Node;
struct Slot;
struct Tree;

template <class Item>
struct FreeList {
  Item* first = nullptr;
  int count = 0;
};

enum Counter : uint8_t {
  kTrackedBytes = TFN_TRACKED_BYTES,
  kPayloads = TFN_PAYLOADS,
  kCopiedBytes = TFN_COPIED_BYTES,
  kLiveObjects,
  kCounterCount
};

// About how many tensors a loop can hold at once, and still make no allocation.
constexpr size_t kMostSpares = 32;

// Never freed. When its thread ends, the next new thread takes it over.
struct alignas(2 * kCacheLine) Thread {
  std::atomic<bool> inside{false};  // it may hold a lock, so fork waits for it
  int depth = 0;                    // of ForkGuard scopes
  bool in_call = false;
  Tree* held = nullptr;
  tfn_private_caller* caller = nullptr;
  FreeList<Slot> free_slots;
  FreeList<Tree> free_trees;
  FreeList<Facade> free_facades;
  FreeList<FieldFacade> free_fields;
  static constexpr size_t kResting = 64;
  Facade* resting_facades[kResting] = {};
  size_t rested = 0;
  const void* destroyed_cell = nullptr;  // see tfn_object_delete
  Node* idle_node = nullptr;
  absl::InlinedVector<std::pair<void (*)(void*), void*>, 4> deferred;
  // This thread's share of each total. It is negative if it frees what others made.
  std::atomic<int64_t> counters[kCounterCount] = {};
  // Memory that is reused even where the cache of blocks is off.
  absl::InlinedVector<Node*, kMostSpares> more_idle_nodes;
  absl::InlinedVector<void*, kMostSpares> spare_views;
  std::array<std::string, 2> spare_texts;
  // Other threads read these two, and seldom see them change.
  alignas(kCacheLine) std::atomic<bool> taken{true};
  Thread* next = nullptr;
  alignas(kCacheLine) BlockCache blocks;
};

inline thread_local Thread* current_thread = nullptr;
Thread& RegisterThread();
inline Thread& ThisThread() {
  Thread* thread = current_thread;
  return __builtin_expect(thread != nullptr, true) ? *thread : RegisterThread();
}

inline void Count(Counter counter, int64_t change, Thread& thread = ThisThread()) {
  std::atomic<int64_t>& share = thread.counters[counter];
  share.store(share.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}
// Exact unless another thread is changing it.
int64_t Total(Counter counter);

// Different in each copy of the library that a process has loaded, and never zero.
uint8_t LibraryMark();
// Grows in the child of each fork.
inline std::atomic<uint32_t> fork_count{0};

struct alignas(kCacheLine) ForkFlag : std::atomic<bool> {};
inline ForkFlag forking{false};
void WaitOutFork(Thread& thread);

// Makes a fork wait for this thread. Returns false if one has begun already.
[[gnu::always_inline]] inline bool HoldOffForks(Thread& thread) {
  thread.inside.store(true, std::memory_order_relaxed);
  platform::FrequentFence();
  return !forking.load(std::memory_order_acquire);
}

// Every lock is held inside one of these scopes, and the process forks only while none is open.
class ForkGuard {
 public:
  explicit ForkGuard(Thread& thread = ThisThread()) : thread_(thread) {
    if (thread_.depth++ > 0) return;
    if (!HoldOffForks(thread_)) WaitOutFork(thread_);
  }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() {
    if (--thread_.depth == 0) thread_.inside.store(false, std::memory_order_release);
  }

  Thread& thread() const { return thread_; }

 private:
  Thread& thread_;
};

constexpr size_t kLongWork = TFN_PRIVATE_LONG_WORK;

// Whether the caller still holds an interpreter lock that it would give up for long work.
inline bool HoldsInterpreter() {
  const tfn_private_caller* caller = ThisThread().caller;
  return caller != nullptr && caller->saved == nullptr;
}
void LetGoOfInterpreter();
// Call before work on about so many bytes.
inline void NoteWork(size_t bytes) {
  tfn_private_caller* caller = ThisThread().caller;
  if (caller == nullptr) return;
  caller->work += bytes;
  if (caller->work >= kLongWork) LetGoOfInterpreter();
}

// The scope of a callback. What it calls must not give up the interpreter lock of our caller.
class Callback {
 public:
  Callback() : thread_(ThisThread()), caller_(std::exchange(thread_.caller, nullptr)) {}
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() { thread_.caller = caller_; }

 private:
  Thread& thread_;
  tfn_private_caller* caller_;
  tsan::Scope sight_{tsan::kSeen};
};

}  // namespace tfn
