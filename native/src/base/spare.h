// Each thread keeps the last block of a few sizes that it freed. A loop that holds one child at a
// time then allocates nothing to hold it.
#pragma once

#include <new>

#include "base/thread.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, size)
#define ASAN_UNPOISON_MEMORY_REGION(block, size)
#endif

namespace tfn {

// All blocks of one kind have one size.
inline void* TakeSpare(SpareKind kind, size_t size) {
  void* block = std::exchange(ThisThread().spares[kind], nullptr);
  if (block == nullptr) return ::operator new(size);
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  return block;
}

inline bool HasSpare(SpareKind kind) { return ThisThread().spares[kind] != nullptr; }

inline void GiveSpare(SpareKind kind, void* block, [[maybe_unused]] size_t size) {
  ASAN_POISON_MEMORY_REGION(block, size);
  block = std::exchange(ThisThread().spares[kind], block);
  if (block != nullptr) ::operator delete(block);
}

// For one kind of std::map, which allocates only its entries, one by one.
template <class Entry, SpareKind kKind>
struct SpareAllocator {
  using value_type = Entry;
  template <class Other>
  struct rebind {
    using other = SpareAllocator<Other, kKind>;
  };

  SpareAllocator() = default;
  template <class Other>
  explicit SpareAllocator(const SpareAllocator<Other, kKind>&) {}

  Entry* allocate(size_t) { return static_cast<Entry*>(TakeSpare(kKind, sizeof(Entry))); }
  void deallocate(Entry* entry, size_t) { GiveSpare(kKind, entry, sizeof(Entry)); }
  bool operator==(const SpareAllocator&) const { return true; }
  bool operator!=(const SpareAllocator&) const { return false; }
};

}  // namespace tfn
