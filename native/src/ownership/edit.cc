#include "ownership/edit.h"

#include <algorithm>

#include "ownership/builder.h"

namespace tfn {

Edit& Edit::Ends(Node* node) {
  if (node == nullptr) return *this;
  RequireNoPinsBeneath(*node);
  ending_.emplace_back(node);
  return *this;
}

Edit& Edit::Resizes(const Node& node, const Field& field) {
  if (std::find(node.pins.begin(), node.pins.end(), &field) != node.pins.end()) FailPinned(field);
  return *this;
}

Edit& Edit::Clears(Node& node, const Field& field) {
  if (field.child == nullptr) return Resizes(node, field);
  if (field.cardinality == TFN_SINGULAR) {
    return Ends(node.FindChild(&node.reflection().GetMessage(*node.message, field.descriptor)));
  }
  for (const auto& [message, child] : node.children) {
    if (child->field == &field) Ends(child);
  }
  return *this;
}

Edit& Edit::Selects(Node& node, const Field& field) {
  if (field.oneof == nullptr) return *this;
  const Descriptor* chosen = node.reflection().GetOneofFieldDescriptor(*node.message, field.oneof);
  if (chosen == nullptr || chosen == field.descriptor) return *this;
  return Clears(node, node.type->field(chosen->number()));
}

Edit& Edit::MovesFields(const Node& node) {
  if (!node.pins.empty()) FailPinned(*node.pins.front());
  return *this;
}

Edit& Edit::Replaces(Node& node) {
  MovesFields(node);
  for (const auto& [message, child] : node.children) Ends(child);
  return *this;
}

Edit& Edit::MergesInto(Node& node, const MergeSource& source) {
  MovesFields(node);
  for (const auto& [message, child] : node.children) {
    const Field& field = *child->field;
    if (field.cardinality == TFN_REPEATED) continue;
    const bool has_builders = LeadsToBuilder(*child);
    if (field.oneof == nullptr && field.map == nullptr) {
      MergesInto(*child, has_builders ? source.Beneath(field) : MergeSource());
    } else if (!has_builders || source.Destroys(*child)) {
      Ends(child);
    } else {
      RequireNoPinsBeneath(*child);
      if (field.map == nullptr) EndsDestroyed(*child, source.Beneath(field));
      keeping_builders_.emplace_back(child);
    }
  }
  return *this;
}

void Edit::EndsDestroyed(Node& node, const MergeSource& source) {
  for (const auto& [message, child] : node.children) {
    if (source.Destroys(*child)) {
      Ends(child);
    } else if (child->field->cardinality == TFN_SINGULAR) {
      EndsDestroyed(*child, source.Beneath(*child->field));
    }
  }
}

void Edit::Commit() {
  for (const Ref<Node>& node : ending_) node->End(cause_);
  ending_.clear();
  for (const Ref<Node>& node : keeping_builders_) EndPointers(*node, cause_);
  keeping_builders_.clear();
}

void Edit::RequireNoPinsBeneath(const Node& node) {
  MovesFields(node);
  for (const auto& [message, child] : node.children) RequireNoPinsBeneath(*child);
}

void Edit::FailPinned(const Field& field) const {
  Fail(TFN_PINNED, cause_.Describe(), " is refused while a view of ", field.label,
       " exists: delete the array or memoryview first");
}

}  // namespace tfn
