// Parsing the wire format.
#pragma once

#include "ownership/node.h"
#include "values/payload.h"

namespace tfn {

constexpr size_t kMaxWireSize = INT32_MAX;

void RequireParsableSize(const Type& type, size_t size);
// A new message from the source's bytes. Needs no lock if `arena` is null.
MessagePtr Parse(const Type& type, SourceBytes& source, proto::Arena* arena);
// A handle to the message that `parse` makes from `size` bytes, for the heap or for an arena.
tfn_handle NewParsed(const Type& type, tfn_handle arena, size_t size, bool has_writers,
                     uint32_t handle_flags, absl::FunctionRef<MessagePtr(proto::Arena*)> parse);
// What tfn_parse_into and tfn_merge_bytes do. Each makes calls of its own.
void ParseInto(tfn_handle message, SourceBytes& source);
void MergeBytes(tfn_handle message, SourceBytes& source);

}  // namespace tfn
