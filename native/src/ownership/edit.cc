#include "ownership/edit.h"

#include "ownership/builder.h"

namespace tfn {

Edit& Edit::Ends(Node* node) {
  if (node == nullptr) return *this;
  RequireNoPinsBeneath(*node);
  ending_.emplace_back(node);
  return *this;
}

Edit& Edit::Resizes(const Node& node, const Field& field) {
  if (node.IsPinned(field)) FailPinned(field);
  return *this;
}

Edit& Edit::Clears(Node& node, const Field& field) {
  NoteContents(node, field);
  if (field.map != nullptr) node.ForgetKeys(&field);
  if (field.child == nullptr) return Resizes(node, field);
  node.RaiseChildren(&field);
  const auto end = node.ChildrenFrom(&field + 1);
  for (auto held = node.ChildrenFrom(&field); held != end; ++held) Ends(held->second);
  return *this;
}

Edit& Edit::Selects(Node& node, const Field& field) {
  if (field.oneof == nullptr) return *this;
  const Descriptor* chosen = node.reflection().GetOneofFieldDescriptor(*node.message, field.oneof);
  if (chosen == nullptr || chosen == field.descriptor) return *this;
  return Clears(node, node.type->field(chosen->number()));
}

Edit& Edit::MovesFields(Node& node) {
  if (!node.pins.empty()) FailPinned(*node.pins.front().first);
  node.RaiseChildren(nullptr);
  ++node.revision;
  node.ForgetKeys();
  return *this;
}

Edit& Edit::Replaces(Node& node) {
  node.kind == Node::kMessage ? NoteContents(node) : NoteWork(node.tree().size_estimate);
  MovesFields(node);
  for (const auto& [place, child] : node.children) Ends(child);
  return *this;
}

Edit& Edit::MergesInto(Node& node, const MergeSource& source) {
  MovesFields(node);
  for (auto next = node.children.cbegin(); next != node.children.end();) {
    Node* child = (next++)->second;
    const Field& field = *child->field;
    if (field.cardinality == TFN_REPEATED) {
      next = node.ChildrenFrom(&field + 1);  // a merge only adds elements
    } else if (field.oneof == nullptr && field.map == nullptr) {
      MergesInto(*child, source.Beneath(field));
    } else if (!LeadsToBuilder(*child) || source.Destroys(*child)) {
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
  for (const auto& [place, child] : node.children) {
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

void Edit::RequireNoPinsBeneath(Node& node) {
  MovesFields(node);
  for (const auto& [place, child] : node.children) RequireNoPinsBeneath(*child);
}

void Edit::FailPinned(const Field& field) const {
  Fail(TFN_PINNED, cause_.Describe(), " is refused while a view of ", field.label, " exists: ",
       InCallersWords("delete the array or memoryview", "let the Span, Tensor or View go"),
       " first");
}

}  // namespace tfn
