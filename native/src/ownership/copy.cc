#include "ownership/copy.h"

#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/payload_places.h"

namespace tfn {
namespace {

using PayloadVisitor =
    absl::FunctionRef<void(const proto::Message&, const Place&, const absl::Cord&)>;

void ForEachMutablePayload(const Type& type, const proto::Message& message, PayloadVisitor visit) {
  if (!type.reaches_payload) return;
  ForEachPayload(type, message, [&](const Place& place, const absl::Cord& payload) {
    if (IsMutable(payload)) visit(message, place, payload);
  });
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    ForEachMutablePayload(*place.field.child, child, visit);
  });
}

}  // namespace

MessagePtr SharingCopy(const Node& source, proto::Arena* arena) {
  NoteContents(source);
  return SharingCopy(*source.message, arena);
}

MessagePtr SharingCopy(const proto::Message& source, proto::Arena* arena) {
  MessagePtr copy(source.New(arena));
  GrowOrAbandon(copy, [&] { copy->MergeFrom(source); });
  return copy;
}

MessagePtr IndependentCopy(const Node& source, proto::Arena* arena) {
  MessagePtr copy = SharingCopy(source, arena);
  if (source.tree().has_writers) CopyMutablePayloads(*source.type, *copy);
  return copy;
}

void CopyMutablePayloads(const Type& type, proto::Message& message) {
  ForEachMutablePayload(
      type, message, [](const auto& owner, const Place& place, const auto& payload) {
        SetPayload(const_cast<proto::Message&>(owner), place, CopyToPayload(payload));
      });
}

bool HasMutablePayload(const Node& node) {
  if (!node.tree().has_writers) return false;
  bool found = false;
  ForEachMutablePayload(*node.type, *node.message, [&](auto&&...) { found = true; });
  return found;
}

void SwapContents(const Type& type, proto::Message& first, proto::Message& second) {
  type.typed != nullptr ? type.typed->swap(first, second) : type.reflection->Swap(&first, &second);
}

void ReplaceContents(const Type& type, proto::Message& target, MessagePtr contents) {
  SwapContents(type, target, *contents);
}

void RequireFits(const Node& source, int depth, absl::string_view what) {
  // What fits where it is fits anywhere shallower.
  if (depth <= source.Depth()) return;
  NoteContents(source);
  RequireDepth(depth + Height(*source.type, *source.message), what);
}

MessagePtr CopyForField(const Node& parent, const Field& field, const Node& source) {
  RequireType(source, *field.child, field.label);
  RequireFits(source, parent.Depth() + field.levels(), field.label);
  parent.tree().Grow(KnownSizeEstimate(source));
  return IndependentCopy(source, parent.arena());
}

}  // namespace tfn
