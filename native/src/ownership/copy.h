// Copies of messages, and putting one in another's place.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Makes the copy for a move, which shares every payload, mutable ones too.
MessagePtr SharingCopy(const Node& source, proto::Arena* arena);
MessagePtr SharingCopy(const proto::Message& source, proto::Arena* arena = nullptr);
// The copy shares frozen payloads only, so it never changes with its source.
MessagePtr IndependentCopy(const Node& source, proto::Arena* arena);
// Whether libprotobuf's own copy or merge would share a mutable payload.
void CopyMutablePayloads(const Type& type, proto::Message& message);
bool HasMutablePayload(const Node& node);
// Swaps two messages, which must have the same owner.
void SwapContents(const Type& type, proto::Message& first, proto::Message& second);

// Gives `target` the contents of a message from the same arena, and discards its old ones.
void ReplaceContents(const Type& type, proto::Message& target, MessagePtr contents);

// Fails if the source's contents would pass the depth limit at `depth`.
void RequireFits(const Node& source, int depth, absl::string_view what);
// Checks a message against a field of `parent`, and copies it for the parent's tree and arena.
MessagePtr CopyForField(const Node& parent, const Field& field, const Node& source);

}  // namespace tfn
