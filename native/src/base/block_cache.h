// The small blocks that a thread has freed, kept for its next allocations. A graph is thousands of
// them, and the system's allocator keeps only a few of each size at hand.
#pragma once

#include <array>
#include <cstddef>

namespace tfn {

// Each block comes from the process's own `operator new`, and is reused only at its exact size. So
// any code may free a block of ours, and we may keep a block of anyone's.
class BlockCache {
 public:
  static constexpr size_t kSmallest = sizeof(void*);
  static constexpr size_t kLargest = 512;

  static bool Suits(size_t size) { return size - kSmallest <= kLargest - kSmallest; }

  // Null if there is none of that size.
  void* Take(size_t size) {
    Block* block = lists_[size];
    if (block == nullptr) return nullptr;
    lists_[size] = block->next;
    room_ += Weight(size);
    return block;
  }
  // False if there is no room for it.
  bool Keep(void* memory, size_t size) {
    if (room_ < Weight(size) && (is_full_ || !Grow())) return false;
    room_ -= Weight(size);
    auto* block = static_cast<Block*>(memory);
    block->next = lists_[size];
    lists_[size] = block;
    return true;
  }
  // Call when a size is missing, so that sizes which nobody asks for cannot keep it out.
  void NoteMiss() {
    if (is_full_) MakeRoom();
  }
  // Frees every block.
  void Empty();
  // After a fork, for the cache of a thread that may have stopped in the middle of a change.
  void Forget();

 private:
  struct Block {
    Block* next;
  };

  // With about what an allocator adds to each block.
  static size_t Weight(size_t size) { return size + 16; }
  bool Grow();
  void MakeRoom();
  void FreeAll(size_t size);

  size_t room_ = 0;
  size_t granted_ = 0;  // its share of the process's limit
  bool is_full_ = false;
  size_t last_freed_size_ = 0;
  std::array<Block*, kLargest + 1> lists_{};
};

}  // namespace tfn
