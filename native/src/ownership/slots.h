// The handle table. A handle is a slot's index, its generation and this library's mark, so one that
// was released, or is another copy's, is always noticed. A slot is found without a lock, and
// belongs to the tree that it names.
#pragma once

#include "base/object.h"

namespace tfn {

// Beside the public tfn_handle_flags. The handle is a facade's, and only the facade releases it.
constexpr uint32_t kOfObject = 1U << 20;
// The handle does not keep its tree alive, and no watch is told of it.
constexpr uint32_t kKeptByTree = 1U << 21;
// The program was given this handle of a facade, so it must stay with the facade's object.
constexpr uint32_t kWasShown = 1U << 22;

struct Slot {
  std::atomic<Tree*> tree{nullptr};  // null while it is free
  Object* object = nullptr;
  Slot* next = nullptr;  // in the ring of its object's handles
  union {
    Slot* previous = nullptr;
    Slot* next_free;
  };
  tfn_handle handle = 0;
  uint32_t flags = 0;
  uint32_t python_generation = 0;  // of the last handle here that Python showed to C and kept
};

namespace slot_table {

constexpr int kIndexBits = 28;
constexpr int kPageBits = 12;
constexpr size_t kPages = size_t{1} << (kIndexBits - kPageBits);
inline std::atomic<Slot*> pages[kPages];

[[noreturn]] void FailBadHandle(tfn_handle handle);

}  // namespace slot_table

// The slot at a handle's index, which may be another handle's by now.
inline Slot* FindSlot(tfn_handle handle) {
  using namespace slot_table;
  const auto index = static_cast<uint32_t>(handle);
  Slot* slots = pages[(index >> kPageBits) % kPages].load(std::memory_order_acquire);
  return slots != nullptr ? slots + index % (1U << kPageBits) : nullptr;
}

// Acquires the handle's tree, so it may throw Busy.
[[gnu::always_inline]] inline Slot& SlotOf(tfn_handle handle) {
  using slot_table::FailBadHandle;
  Slot* found = FindSlot(handle);
  if (found == nullptr) FailBadHandle(handle);
  Slot& slot = *found;
  while (Tree* tree = slot.tree.load(std::memory_order_acquire)) {
    const bool acquired = Acquire(*tree);
    // Only the holder of a tree moves a slot into it or out of it.
    if (slot.tree.load(std::memory_order_acquire) == tree) {
      if (slot.handle != handle) break;
      return slot;
    }
    if (acquired) ReleaseLast(ThisThread());
  }
  FailBadHandle(handle);
}

// Call before a handle is released, closed or pointed elsewhere.
void RequireNotOfObject(const Slot& slot);
// After this, the next NewHandle cannot fail.
void ReserveHandle();
tfn_handle NewHandle(Object& object, uint32_t flags = 0, Thread& thread = ThisThread());
void ReleaseHandle(tfn_handle handle);
// Ends the slot's handle. The caller has its reference to the object.
void FreeSlot(Thread& thread, Slot& slot);
void SetKeptByTree(Slot& slot, bool kept);
// Points a handle at another object.
void Rebind(Slot& slot, Object& object);
// Puts an object and its handles under another lock that the call holds.
void MoveObject(Object& object, Tree& tree);

}  // namespace tfn
