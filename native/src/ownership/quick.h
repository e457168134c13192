// The commonest calls, with none of a Call's bookkeeping. Whatever is unusual, every error
// included, makes one decline with nothing changed, and the full call then runs.
#pragma once

#include "ownership/handle.h"

namespace tfn {

// `body` gets the slot of a live message and its node, and returns whether it did the work. It must
// not throw, wait, free a payload or use another handle.
template <class Body>
[[gnu::always_inline]] inline bool QuicklyOnSlot(Thread& thread, tfn_handle message, Body&& body) {
  Slot* slot = FindSlot(message);
  Tree* tree = slot != nullptr ? slot->tree.load(std::memory_order_acquire) : nullptr;
  if (tree == nullptr || thread.depth != 0) return false;
  thread.depth = 1;  // as in ForkGuard
  bool done = false;
  if (HoldOffForks(thread) && tree->mutex.TryLock()) {
    if (slot->tree.load(std::memory_order_acquire) == tree && slot->handle == message &&
        slot->object->family() == Object::kNode && tree->lendings == 0) {
      auto& node = static_cast<Node&>(*slot->object);
      done = node.kind == Node::kMessage && !node.stale() && body(*slot, node);
    }
    tree->mutex.Unlock();
  }
  thread.depth = 0;
  thread.inside.store(false, std::memory_order_release);
  return done;
}

inline bool CanWriteQuickly(const Slot& slot, const Node& node) {
  return (slot.flags & TFN_CONST) == 0 && node.tree().readers.load(std::memory_order_relaxed) == 0;
}

// The same, where `body` gets the node and one of its fields.
template <class Body>
[[gnu::always_inline]] inline bool Quickly(Thread& thread, tfn_handle message, int32_t number,
                                           bool writes, Body&& body) {
  return QuicklyOnSlot(thread, message, [&](const Slot& slot, Node& node) {
    const Field* field = node.type->FindLowField(number);
    return field != nullptr && (!writes || CanWriteQuickly(slot, node)) && body(node, *field);
  });
}

// Whether NewHandle would neither take a lock nor tell a watch.
inline bool CanMakeHandleQuickly(const Thread& thread) {
  return thread.free_slots.first != nullptr && !Watching(TFN_WATCH_LEAKS | TFN_WATCH_COPIES);
}

}  // namespace tfn
