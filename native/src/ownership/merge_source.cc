#include "ownership/merge_source.h"

#include <algorithm>

#include "base/wire.h"
#include "ownership/builder.h"

namespace tfn {
namespace {

// Visits each field, with its bytes if it is delimited. False if they cannot all be read.
bool ForEachOuterField(absl::string_view bytes,
                       absl::FunctionRef<void(int number, absl::string_view bytes)> visit) {
  try {
    for (Wire wire(bytes); wire.Next();) {
      const bool is_delimited = wire.is_delimited();
      visit(static_cast<int>(wire.number()), is_delimited ? wire.Delimited() : "");
      if (!is_delimited) wire.Skip();
    }
    return true;
  } catch (const Malformed&) {
    return false;
  }
}

}  // namespace

bool MergeSource::MattersTo(const Node& target) {
  for (auto next = target.children.begin(); next != target.children.end();) {
    const Node& child = *(next++)->second;
    const Field& field = *child.field;
    if (field.cardinality == TFN_REPEATED) {
      next = target.ChildrenFrom(&field + 1);
    } else if (field.oneof == nullptr && field.map == nullptr ? MattersTo(child)
                                                              : LeadsToBuilder(child)) {
      return true;
    }
  }
  return false;
}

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
  const auto scan = [&](absl::string_view part) { return ForEachOuterField(part, visit); };
  return !std::all_of(wire_.begin(), wire_.end(), scan) || selects;
}

MergeSource MergeSource::Beneath(const Field& field) const {
  const bool is_in_group = field.value_form.type == kStartGroup || field.is_set_item;
  if (message_ == nullptr || (is_in_group && !wire_.empty())) return {};
  MergeSource beneath(field.reflection->GetMessage(*message_, field.descriptor));
  const auto visit = [&](int number, absl::string_view bytes) {
    if (number == field.descriptor->number() && !bytes.empty()) beneath.wire_.push_back(bytes);
  };
  for (const absl::string_view part : wire_) {
    if (!ForEachOuterField(part, visit)) return {};
  }
  return beneath;
}

}  // namespace tfn
