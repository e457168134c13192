#include "edit.h"

#include <algorithm>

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

Edit& Edit::MergesInto(Node& node) {
  MovesFields(node);
  for (const auto& [message, child] : node.children) {
    const Field& field = *child->field;
    if (field.oneof != nullptr || field.cardinality == TFN_MAP) {
      Ends(child);
    } else if (field.cardinality == TFN_SINGULAR) {
      MergesInto(*child);
    }
  }
  return *this;
}

void Edit::Commit() {
  for (const Ref<Node>& node : ending_) node->End(cause_);
  ending_.clear();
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
