#include "merge_source.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

namespace tfn {
namespace {

enum WireType : uint8_t { kVarint, kFixed64, kDelimited, kStartGroup, kEndGroup, kFixed32 };

// Visits each field outside a group, with its bytes if it is delimited. False for malformed input.
bool ForEachWireField(absl::string_view wire,
                      absl::FunctionRef<void(int number, absl::string_view bytes)> visit) {
  proto::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(wire.data()),
                                    static_cast<int>(wire.size()));
  int open_groups = 0;
  while (const uint32_t tag = input.ReadTag()) {
    const uint32_t type = tag & 7;
    uint64_t varint = 0;
    if ((type == kVarint || type == kDelimited) && !input.ReadVarint64(&varint)) return false;
    const uint64_t size = type == kDelimited ? varint
                          : type == kFixed64 ? 8
                          : type == kFixed32 ? 4
                                             : 0;
    const absl::string_view rest = wire.substr(input.CurrentPosition());
    if (size > rest.size() || !input.Skip(static_cast<int>(size))) return false;
    if (open_groups == 0) {
      visit(static_cast<int>(tag >> 3), type == kDelimited ? rest.substr(0, size) : "");
    }
    if (type == kStartGroup) ++open_groups;
    if (type == kEndGroup) --open_groups;
  }
  return input.ConsumedEntireMessage();
}

}  // namespace

bool MergeSource::Destroys(const Node& child) const {
  const Field& field = *child.field;
  if (field.oneof == nullptr && field.map == nullptr) return false;
  if (message_ == nullptr) return true;
  if (field.oneof != nullptr) return SelectsOtherThan(field);
  bool has_key = false;
  field.map->for_each(*message_, [&](const MapKey& key, const void*) {
    has_key = has_key || field.map->find(*child.parent->message, key) == child.message;
  });
  return has_key;
}

bool MergeSource::SelectsOtherThan(const Field& member) const {
  const Descriptor* last = member.reflection->GetOneofFieldDescriptor(*message_, member.oneof);
  bool selects = last != nullptr && last != member.descriptor;
  const auto visit = [&](int number, absl::string_view) {
    const Descriptor* field = member.oneof->containing_type()->FindFieldByNumber(number);
    if (field == nullptr || field == member.descriptor) return;
    selects = selects || field->containing_oneof() == member.oneof;
  };
  const auto scan = [&](absl::string_view part) { return ForEachWireField(part, visit); };
  return !std::all_of(wire_.begin(), wire_.end(), scan) || selects;
}

MergeSource MergeSource::Beneath(const Field& field) const {
  if (message_ == nullptr) return {};
  MergeSource beneath(field.reflection->GetMessage(*message_, field.descriptor));
  const auto visit = [&](int number, absl::string_view bytes) {
    if (number == field.descriptor->number() && !bytes.empty()) beneath.wire_.push_back(bytes);
  };
  for (const absl::string_view part : wire_) {
    if (!ForEachWireField(part, visit)) return {};
  }
  return beneath;
}

}  // namespace tfn
