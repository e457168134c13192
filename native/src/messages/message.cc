// Making, clearing, copying and merging whole messages.
#include "ownership/arena.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/lent_text.h"
#include "ownership/view.h"
#include "pointers.h"
#include "values/required.h"
#include "values/size_estimate.h"

using namespace tfn;

tfn_handle tfn_new(int32_t type, tfn_handle arena) {
  return Locked([&] {
    const Type& found = TypeById(type);
    const Allocation where = AllocationFor(arena);
    return NewHandle(*TopNode(found, MessagePtr(found.prototype->New(where.arena)), where.node,
                              kMessageOverhead));
  });
}

tfn_handle tfn_clone(tfn_handle message, tfn_handle arena, uint32_t handle_flags) {
  return Locked([&] {
    const Node& source = Readable(message);
    const Allocation where = AllocationFor(arena);
    MessagePtr copy = IndependentCopy(source, where.arena);
    return NewHandle(*TopNode(*source.type, std::move(copy), where.node, KnownSizeEstimate(source)),
                     handle_flags & kPublicFlags);
  });
}

tfn_handle tfn_default_instance(int32_t type) {
  return Locked([&] { return NewHandle(*DefaultNode(NewTree(0), TypeById(type)), TFN_CONST); });
}

tfn_result tfn_type_of(tfn_handle message) {
  return Locked([&] { return IdForCaller(*Readable(message).type); });
}

tfn_result tfn_is_initialized(tfn_handle message) {
  return Locked([&] {
    const Node& node = Readable(message);
    return MissingFields(*node.type, *node.message, 1).empty() ? 1 : 0;
  });
}

tfn_handle tfn_private_missing_fields(tfn_handle message) {
  return Locked([&] {
    const Node& node = Readable(message);
    std::string paths = MissingFields(*node.type, *node.message, SIZE_MAX);
    return NewHandle(*MakeRef<View>(Adopt(std::move(paths)), false));
  });
}

tfn_result tfn_clear(tfn_handle message) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    Edit("Clear()").Replaces(node).Commit();
    KeepStrings(node, nullptr);
    node.message->Clear();
    return TFN_OK;
  });
}

tfn_result tfn_copy_from(tfn_handle message, tfn_handle source) {
  return Locked([&] {
    Node& node = Writable(message);
    const Node& from = Readable(source);
    RequireType(from, *node.type, "CopyFrom()");
    if (&from == &node) return TFN_OK;
    RequireFits(from, node.Depth(), "CopyFrom()");
    Edit edit("CopyFrom()");
    edit.Replaces(node);
    MessagePtr copy = IndependentCopy(from, node.arena());
    edit.Commit();
    ReplaceContents(*node.type, *node.message, std::move(copy));
    return TFN_OK;
  });
}

tfn_result tfn_merge_from(tfn_handle message, tfn_handle source) {
  return Locked([&] {
    Node& node = Writable(message);
    const Node& from = Readable(source);
    RequireType(from, *node.type, "MergeFrom()");
    if (node.extensions_seen < from.extensions_seen)
      AdoptLateExtensions(node);  // a load came between
    RequireFits(from, node.Depth(), "MergeFrom()");
    Edit edit("MergeFrom()");
    edit.MergesInto(node, MergeSource(*from.message));
    MessagePtr copy;
    if (node.Contains(from) || from.Contains(node) || HasMutablePayload(from)) {
      copy = IndependentCopy(from, nullptr);
    }
    const proto::Message& merged = copy ? *copy : *from.message;
    edit.Commit();
    GrowOrAbandon(node, [&] { node.message->MergeFrom(merged); });
    return TFN_OK;
  });
}
