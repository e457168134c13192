#include "ownership/slots.h"

#include "base/pool.h"

namespace tfn {
namespace {

constexpr int kMarkShift = 55;
constexpr tfn_handle kGeneration = tfn_handle{1} << slot_table::kIndexBits;

Slot* MakeSlots() {
  using namespace slot_table;
  constexpr uint32_t kPageSize = 1U << kPageBits;
  static uint32_t made = 0;
  if (made / kPageSize == kPages) Fail(TFN_NO_MEMORY, "too many handles");
  std::atomic<Slot*>& page = pages[made / kPageSize];
  if (made % kPageSize == 0) {
    auto* slots = new Slot[kPageSize];
    const tfn_handle first = (tfn_handle{LibraryMark()} << kMarkShift) + made;
    for (uint32_t i = 0; i < kPageSize; ++i) slots[i].handle = first + i;
    page.store(slots, std::memory_order_release);
  }
  return page.load() + std::exchange(made, made + Pool<Slot>::kBatch) % kPageSize;
}

Pool<Slot> slot_pool(MakeSlots);

Slot*& RingOf(const Slot& slot) {
  const bool is_const = (slot.flags & TFN_CONST) != 0;
  return slot.object->handles[(slot.flags & TFN_BUILDER) == 0 ? Object::kPointer
                              : is_const                      ? Object::kBuilt
                                                              : Object::kBuilder];
}

int Weight(const Slot& slot) { return (slot.flags & kKeptByTree) == 0 ? 1 : 0; }

void Bind(Slot& slot, Object& object) {
  slot.object = &object;
  object.Retain();
  object.tree().handles += Weight(slot);
  if (Slot*& oldest = RingOf(slot); oldest == nullptr) {
    oldest = slot.next = slot.previous = &slot;
  } else {
    slot.next = oldest;
    slot.previous = std::exchange(oldest->previous, &slot);
    slot.previous->next = &slot;
  }
  slot.tree.store(&object.tree(), std::memory_order_release);
}

// The caller releases the object.
Object& Unbind(Slot& slot) {
  if (Slot*& oldest = RingOf(slot); oldest == &slot)
    oldest = slot.next != &slot ? slot.next : nullptr;
  slot.object->tree().handles -= Weight(slot);
  slot.previous->next = slot.next;
  slot.next->previous = slot.previous;
  return *std::exchange(slot.object, nullptr);
}

}  // namespace

void slot_table::FailBadHandle(tfn_handle handle) {
  if (handle == 0) Fail(TFN_BAD_HANDLE, "the pointer is null");
  if (const tfn_handle mark = handle >> kMarkShift; mark > 0 && mark != LibraryMark()) {
    Fail(TFN_BAD_HANDLE, "handle ", handle,
         " never came from this library. If another copy of libtfnative.so made it, load just one");
  }
  Fail(TFN_BAD_HANDLE, "handle ", handle, " was released, or never came from this library");
}

void RequireNotOfObject(const Slot& slot) {
  if ((slot.flags & kOfObject) == 0) return;
  Fail(TFN_BAD_OWNERSHIP, "handle ", slot.handle,
       " belongs to a C++ value or reference: share it for a handle of your own");
}

void ReserveHandle() { slot_pool.Reserve(ThisThread().free_slots); }

tfn_handle NewHandle(Object& object, uint32_t flags, Thread& thread) {
  Slot& slot = slot_pool.Take(thread.free_slots);
  slot.flags = flags;
  Bind(slot, object);
  if (Watching(TFN_WATCH_LEAKS | TFN_WATCH_COPIES) && Weight(slot) > 0)
    listener->made(slot.handle, object);
  return slot.handle;
}

void FreeSlot(Thread& thread, Slot& slot) {
  const tfn_handle handle = slot.handle;
  Unbind(slot);
  slot.tree.store(nullptr, std::memory_order_release);
  // A slot retires with its last generation, so no handle is ever issued twice.
  if (const uint64_t next = static_cast<uint64_t>(handle) + kGeneration;
      ((next ^ handle) >> kMarkShift) == 0) {
    slot.handle += kGeneration;
    slot_pool.Give(thread.free_slots, slot);
  }
}

void ReleaseHandle(tfn_handle handle) {
  if (Watching(TFN_WATCH_LEAKS)) listener->releasing(handle);
  Slot& slot = SlotOf(handle);
  RequireNotOfObject(slot);
  Object& object = *slot.object;
  FreeSlot(ThisThread(), slot);
  object.Release();
}

void SetKeptByTree(Slot& slot, bool kept) {
  slot.flags = kept ? slot.flags | kKeptByTree : slot.flags & ~kKeptByTree;
  slot.object->tree().handles += kept ? -1 : 1;
  if (!Watching(TFN_WATCH_LEAKS)) return;
  kept ? listener->released(slot.handle) : listener->made(slot.handle, *slot.object);
}

void Rebind(Slot& slot, Object& object) {
  Object& before = Unbind(slot);
  Bind(slot, object);
  before.Release();
}

void MoveObject(Object& object, Tree& tree) {
  Tree& before = object.tree();
  object.SetTree(tree);
  for (Slot* oldest : object.handles) {
    for (Slot* slot = oldest; slot != nullptr; slot = slot->next != oldest ? slot->next : nullptr) {
      before.handles -= Weight(*slot);
      tree.handles += Weight(*slot);
      slot->tree.store(&tree, std::memory_order_release);
    }
  }
}

}  // namespace tfn
