// Items that are reused and never freed, so that a pointer which is out of date is safe to follow.
// Each thread keeps a few, and comes here only for a batch. Use it inside a call.
#pragma once

#include "base/mutex.h"

namespace tfn {

template <class Item>
class Pool {
 public:
  static constexpr int kBatch = 64;

  // `make` gives an array of kBatch new items, and runs under the pool's lock.
  explicit constexpr Pool(Item* (*make)()) : make_(make) {}

  // After this, the next Take cannot fail.
  void Reserve(FreeList<Item>& own) {
    if (own.first == nullptr) Refill(own);
  }
  Item& Take(FreeList<Item>& own) {
    Reserve(own);
    return Pop(own);
  }
  void Give(FreeList<Item>& own, Item& item) {
    Push(own, item);
    if (own.count > 2 * kBatch) Spill(own);
  }

 private:
  static Item& Pop(FreeList<Item>& list) {
    --list.count;
    return *std::exchange(list.first, list.first->next_free);
  }
  static void Push(FreeList<Item>& list, Item& item) {
    ++list.count;
    item.next_free = std::exchange(list.first, &item);
  }

  [[gnu::noinline]] void Refill(FreeList<Item>& own) {
    const TableLock lock(mutex_);
    while (spare_.first != nullptr && own.count < kBatch) Push(own, Pop(spare_));
    if (own.first != nullptr) return;
    Item* made = make_();
    for (int i = kBatch - 1; i >= 0; --i) Push(own, made[i]);
  }
  [[gnu::noinline]] void Spill(FreeList<Item>& own) {
    const TableLock lock(mutex_);
    while (own.count > kBatch) Push(spare_, Pop(own));
  }

  Item* (*make_)();
  Mutex mutex_;
  FreeList<Item> spare_;
};

}  // namespace tfn
