// Bare addresses: what class an object has, and whether a node holds it already.
#pragma once

#include <absl/types/span.h>

#include "ownership/node.h"

namespace tfn {

// Fails unless the address is that of one of this library's own generated classes.
const Type& TypeOfObject(const void* object);

// Remembers a message node whose address foreign code knows, and so may hand back.
void PublishAddress(Node& node);
void ForgetAddress(Node& node);
// The published nodes of the message at an address. Only loans make more than one. This acquires
// their trees, and no other call gets an answer for the address until this call has ended.
absl::InlinedVector<Node*, 1> NodesAt(const void* address);

}  // namespace tfn
