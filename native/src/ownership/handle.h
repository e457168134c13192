// The handle table. A handle is a slot's index and generation, so a released one is always noticed.
// Everything here needs the lock.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Beside the public tfn_handle_flags: closing this handle frees the array that it points into.
constexpr uint32_t kOwnsArray = 1U << 16;
constexpr uint32_t kPublicFlags = TFN_CONST | TFN_BUILDER;

// After this, the next NewHandle finds a slot without allocating.
void ReserveHandle();
tfn_handle NewHandle(Object& object, uint32_t flags = 0);
// Points a handle at another object.
void Rebind(tfn_handle handle, Object& object);
uint32_t FlagsOf(tfn_handle handle);
Object& ObjectOf(tfn_handle handle);

// These fail unless the handle names a live node of that kind.
Node& LiveNode(tfn_handle handle, Node::Kind kind);
inline Node& Readable(tfn_handle message) { return LiveNode(message, Node::kMessage); }
// As Readable, but the stale pointer of a replaced element gives what that element held.
const Node& Assignable(tfn_handle message);
// Call before changing anything: it throws Busy while the tree is being read.
Node& Writable(tfn_handle message);
void RequireNoReaders(Node& node);
void RequireType(const Node& node, const Type& type, absl::string_view user);

}  // namespace tfn
