// Writing the wire format.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Brings the message's cached sizes up to date. May give up the lock, so hold a Ref to the node.
size_t ByteSize(Node& node);
// Gives the serialized size, but fails past the 2 GiB limit, or if the handle asks for missing
// required fields.
size_t SerializableSize(Node& node, tfn_handle handle);
void RequireWireSize(const Type& type, size_t size);

}  // namespace tfn
