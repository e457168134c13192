// A small mutex, which gives up the caller's interpreter lock before it sleeps.
#pragma once

#include <array>

#include "base/thread.h"

namespace tfn {

// Gives up the caller's interpreter lock, and sleeps for a moment at most.
void SleepWhile(std::atomic<uint32_t>& word, uint32_t value);

class Mutex {
 public:
  [[gnu::always_inline]] bool TryLock() {
    if (held_.exchange(1, std::memory_order_acquire) != 0) return false;
    if (tsan::IsPresent()) tsan::Locked(this);
    return true;
  }
  void Lock() {
    if (!TryLock()) Wait();
  }
  // With no fence, which would cost as much as the rest of a short call. So it may miss a thread
  // that has just begun to wait, and that thread then wakes by itself.
  [[gnu::always_inline]] void Unlock() {
    if (tsan::IsPresent()) tsan::Unlocking(this);
    held_.store(0, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (awaited_.load(std::memory_order_relaxed)) WakeOne();
  }

 private:
  void Wait();
  void WakeOne();

  std::atomic<uint32_t> held_{0};
  std::atomic<bool> awaited_{false};
};

// Holds a table's mutex for a scope, which must take no other lock and run no callback.
class TableLock {
 public:
  explicit TableLock(Mutex& mutex) : mutex_(mutex) { mutex_.Lock(); }
  TableLock(const TableLock&) = delete;
  TableLock& operator=(const TableLock&) = delete;
  ~TableLock() { mutex_.Unlock(); }

 private:
  ForkGuard fork_guard_;
  tsan::Scope sight_{tsan::kOverlooked};
  Mutex& mutex_;
};

constexpr size_t kShards = 256;

// By the megabyte: allocators give each thread regions of its own, so threads seldom meet.
inline size_t ShardOf(const void* address) {
  return (reinterpret_cast<uintptr_t>(address) >> 20) * 0x9e3779b97f4a7c15 >> 56;
}

// A table by address, in parts that are locked apart.
template <class Table>
class Sharded {
 public:
  template <class Use>
  auto At(const void* address, Use&& use) {
    Shard& shard = shards_[ShardOf(address)];
    const TableLock lock(shard.mutex);
    return use(shard.table);
  }

 private:
  struct alignas(kCacheLine) Shard {
    Mutex mutex;
    Table table;
  };

  std::array<Shard, kShards> shards_;
};

}  // namespace tfn
