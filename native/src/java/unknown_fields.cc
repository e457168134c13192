// Unknown fields: reading and replacing them, and the order that Java keeps them in.
#include <google/protobuf/unknown_field_set.h>
#include <google/protobuf/wire_format.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "java.h"
#include "ownership/copy.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/walk.h"

namespace tfn {
namespace {

// Java orders by number, then by type in the order that libprotobuf numbers the types.
void SortUnknown(proto::UnknownFieldSet& fields) {
  std::vector<proto::UnknownField> sorted;  // shallow copies
  sorted.reserve(fields.field_count());
  for (int i = 0; i < fields.field_count(); ++i) {
    proto::UnknownField& field = *fields.mutable_field(i);
    if (field.type() == proto::UnknownField::TYPE_GROUP) SortUnknown(*field.mutable_group());
    sorted.push_back(field);
  }
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
    return std::pair(a.number(), a.type()) < std::pair(b.number(), b.type());
  });
  for (int i = 0; i < fields.field_count(); ++i) *fields.mutable_field(i) = sorted[i];
}

// UnknownFieldSet's own parser fills a temporary, which it would destroy half made.
bool ParseUnknown(const char* data, int size, proto::UnknownFieldSet& fields) {
  proto::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(data), size);
  return proto::internal::WireFormat::SkipMessage(&input, &fields) && input.ConsumedEntireMessage();
}

void SortAllUnknown(const Type& type, proto::Message& message) {
  if (!type.reflection->GetUnknownFields(message).empty()) {
    SortUnknown(*type.reflection->MutableUnknownFields(&message));
  }
  ForEachChild(type, message, [](const Place& place, const proto::Message& child) {
    SortAllUnknown(*place.field.child, const_cast<proto::Message&>(child));
  });
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_build(tfn_handle message) {
  return Locked([&] {
    const Node& source = Readable(message);
    MessagePtr copy = IndependentCopy(source, nullptr);
    SortAllUnknown(*source.type, *copy);
    return NewHandle(*TopNode(*source.type, std::move(copy), nullptr, KnownSizeEstimate(source)),
                     TFN_CONST | TFN_BUILDER);
  });
}

tfn_handle tfn_private_unknown_fields(tfn_handle message) {
  return Locked([&] {
    const Node& node = Readable(message);
    NoteWork(node.reflection().GetUnknownFields(*node.message).SpaceUsedExcludingSelfLong());
    std::string bytes;
    if (!node.reflection().GetUnknownFields(*node.message).SerializeToString(&bytes)) {
      Fail(TFN_ENCODE_FAILED, "the unknown fields of this ", node.name(), " are too large");
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(bytes)), false));
  });
}

tfn_result tfn_private_add_unknown_fields(tfn_handle message, const char* data, size_t size,
                                          int32_t clear_first) {
  return Locked([&] {
    Node& node = Writable(message);
    NoteWork(size);
    // An empty message holds them, so that Height() can measure their groups.
    MessagePtr holder(node.type->prototype->New());
    proto::UnknownFieldSet& added = *node.reflection().MutableUnknownFields(holder.get());
    bool parsed = false;
    GrowOrAbandon(holder, [&] {
      parsed = size <= INT_MAX && ParseUnknown(data, static_cast<int>(size), added);
    });
    if (!parsed) {
      Fail(TFN_BAD_VALUE, "the unknown fields are past the 2 GiB limit or the depth limit");
    }
    RequireDepth(node.Depth() + Height(*node.type, *holder), "the unknown fields");
    proto::UnknownFieldSet& fields = *node.reflection().MutableUnknownFields(node.message);
    if (clear_first != 0) fields.Clear();
    GrowOrAbandon(node, [&] { fields.MergeFrom(added); });
    return TFN_OK;
  });
}
