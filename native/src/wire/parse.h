// Parsing the wire format.
#pragma once

#include "ownership/node.h"
#include "values/payload.h"

namespace tfn {

constexpr size_t kMaxWireSize = INT32_MAX;

// A new message from the source's bytes. Needs no lock if `arena` is null.
MessagePtr Parse(const Type& type, Source& source, proto::Arena* arena);
// What tfn_parse_into and tfn_merge_bytes do. Each makes calls of its own.
void ParseInto(tfn_handle message, Source& source);
void MergeBytes(tfn_handle message, Source& source);

}  // namespace tfn
