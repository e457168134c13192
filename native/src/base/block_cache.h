// The small blocks that a thread has freed, kept for its next allocations. A graph is thousands of
// them, and the system's allocator keeps only a few of each size at hand.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tfn {

// Each block comes from the process's own `operator new`, and is reused only at its exact size. So
// any code may free a block of ours, and we may keep a block of anyone's.
class BlockCache {
 public:
  static constexpr size_t kSmallest = sizeof(void*);
  static constexpr size_t kLargest = 512;

  static bool Suits(size_t size) { return size - kSmallest <= kLargest - kSmallest; }

  // Null if there is none of that size, or if the cache should be emptied first.
  void* Take(size_t size) {
    FreeBlock* block = lists_[size];
    if (block == nullptr || is_scattered()) return nullptr;
    lists_[size] = block->next;
    room_ += Weight(size);
    return block;
  }
  // False if there is no room for it.
  bool Keep(void* memory, size_t size) {
    if (room_ < Weight(size) && (is_full_ || !Grow())) return false;
    room_ -= Weight(size);
    auto* block = static_cast<FreeBlock*>(memory);
    block->next = lists_[size];
    if (granted_ > kFitsInProcessor) scatter_ += Distance(block, block->next);
    lists_[size] = block;
    return true;
  }
  // Call when Take gave nothing, so that blocks which are of no use cannot keep others out.
  void NoteMiss() {
    if (is_full_ || is_scattered()) Empty();
  }
  // Frees every block.
  void Empty();
  // After a fork, for the cache of a thread that may have stopped in the middle of a change.
  void Forget();

 private:
  // The processor's own cache holds this much, in any order.
  static constexpr size_t kFitsInProcessor = 1 << 20;

  struct FreeBlock {
    FreeBlock* next;
  };

  // With about what an allocator adds to each block.
  static size_t Weight(size_t size) { return size + 16; }
  // About what the processor pays to go from one block to the next: a new line, or a new page.
  static size_t Distance(const FreeBlock* block, const FreeBlock* next) {
    constexpr uintptr_t kLine = 64, kFar = 4096;
    const uintptr_t apart = reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(next);
    return (apart + kLine > 2 * kLine ? 2 : 0) + (apart + kFar > 2 * kFar ? 32 : 0);
  }
  // Blocks come back in the order of their frees. A long list that jumps about in memory is slower
  // than the system's allocator, which joins neighbours and hands them out in order again. So the
  // jumps may cost only about as much as filling the cache anew would.
  bool is_scattered() const { return scatter_ > granted_; }
  bool Grow();

  size_t room_ = 0;
  size_t granted_ = 0;  // its share of the process's limit
  size_t scatter_ = 0;
  bool is_full_ = false;
  std::array<FreeBlock*, kLargest + 1> lists_{};
};

}  // namespace tfn
