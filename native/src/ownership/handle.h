// What a handle names, and whether it may be read or changed. Use these inside a call.
#pragma once

#include "ownership/late_extensions.h"
#include "ownership/node.h"
#include "ownership/slots.h"

namespace tfn {

// Beside the public tfn_handle_flags: closing this handle frees the array that it points into.
constexpr uint32_t kOwnsArray = 1U << 16;
constexpr uint32_t kPublicFlags = TFN_CONST | TFN_BUILDER;

inline uint32_t FlagsOf(tfn_handle handle) { return SlotOf(handle).flags; }
// As in Java, what a builder or a built message parses or writes need not have its required fields.
inline uint32_t PartialFlagOf(tfn_handle handle) {
  return (FlagsOf(handle) & (TFN_PARTIAL | TFN_BUILDER)) != 0 ? TFN_PARTIAL : 0;
}
inline Object& ObjectOf(tfn_handle handle) { return *SlotOf(handle).object; }

// These fail unless the handle names a live node of that kind.
Node& LiveNode(const Slot& slot, Node::Kind kind);
inline Node& Readable(const Slot& slot) {
  if (Watching(TFN_WATCH_COPIES)) listener->used(slot.handle);
  if (slot.object->family() == Object::kNode) {
    auto& node = static_cast<Node&>(*slot.object);
    if (node.kind == Node::kMessage && !node.stale() && node.tree().lendings == 0 &&
        HasSeenAllExtensions(node))
      return node;
  }
  return LiveNode(slot, Node::kMessage);
}
inline Node& Readable(tfn_handle message) { return Readable(SlotOf(message)); }
// As Readable, but the stale pointer of a replaced element gives what that element held.
const Node& Assignable(tfn_handle message);
// Call before changing anything: it throws Busy while the tree is being read.
Node& Writable(tfn_handle message, size_t added_size = Tree::kUnknownSize);
void RequireType(const Node& node, const Type& type, absl::string_view user);

}  // namespace tfn
