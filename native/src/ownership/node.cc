#include "ownership/node.h"

#include <absl/base/no_destructor.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <vector>

#include "base/accounting.h"
#include "ownership/address.h"
#include "ownership/builder.h"
#include "ownership/loan.h"

namespace tfn {

std::string Cause::Describe() const {
  if (field == nullptr) return call;
  const absl::string_view owner(field->label.data(), field->label.size() - field->name.size());
  return absl::StrCat(owner, absl::StrReplaceAll(call, {{"%", field->name}}));
}

std::string Node::name() const {
  if (type != nullptr) return type->name;
  return kind == kArena ? "Arena" : "storage";
}

Node& Node::Root() {
  Node* node = this;
  while (node->parent) node = node->parent.get();
  return *node;
}

int Node::Depth() const {
  int depth = 0;
  for (const Node* node = this; node->field != nullptr; node = node->parent.get()) {
    depth += node->field->levels();
  }
  return depth;
}

bool Node::Contains(const Node& other) const {
  const Node* node = &other;
  while (node != nullptr && node != this) node = node->parent.get();
  return node != nullptr;
}

bool Node::SharesOwnerWith(Node& other) {
  return arena() == other.arena() &&
         (arena() == nullptr ? LoansAllowMove(*this, other) : &Root() == &other.Root());
}

Node* Node::FindChild(const proto::Message* child) const {
  const auto found = children.find(child);
  return found == children.end() ? nullptr : found->second;
}

Ref<Node> Node::Child(const Type& child_type, const Field* child_field,
                      const proto::Message* child) {
  if (Node* held = FindChild(child)) return Ref<Node>(held);
  // Constness belongs to each handle, not to the node.
  auto node = MakeRef<Node>(child_type, const_cast<proto::Message*>(child));
  node->LinkTo(*this, child_field);
  return node;
}

Node::Link Node::NewLink() {
  Children one{{nullptr, nullptr}};
  return one.extract(one.begin());
}

void Node::LinkTo(Node& new_parent, const Field* new_field, Link link) {
  Ref<Node> kept(&new_parent);  // unlinking may drop the last other reference to it
  Unlink();
  link.key() = message;
  link.mapped() = this;
  new_parent.children.insert(std::move(link));
  parent = std::move(kept);
  field = new_field;
}

void Node::Unlink() {
  if (!parent) return;
  parent->children.erase(message);
  parent = {};
  field = nullptr;
}

void Node::SetOwnsMessage(bool owns) {
  if (owns == owns_message) return;
  owns_message = owns;
  TrackBytes(static_cast<int64_t>(type->typed->size) * (owns ? 1 : -1));
}

void Node::Unpin(const Field& pinned) {
  // Views mostly end in reverse order, and equal entries are interchangeable.
  *std::find(pins.rbegin(), pins.rend(), &pinned) = pins.back();
  pins.pop_back();
  for (Ref<Node> node(this); node && node->stale();) {
    Ref<Node> above = node->parent;
    node->DisposeIfUnused();
    node = std::move(above);
  }
}

void Node::End(const Cause& cause) {
  const Ref<Node> kept(this);
  DetachBuilders(*this);
  MarkStale(cause);
}

void Node::MarkStale(const Cause& cause) {
  if (!stale()) ended_by = cause;
  // Ending must not allocate. A child erases only its own entry, which the loop has passed.
  for (auto next = children.begin(); next != children.end();) {
    Ref<Node>((next++)->second)->MarkStale(cause);
  }
  DisposeIfUnused();
}

void Node::DisposeIfUnused() {
  if (pins.empty() && children.empty()) Dispose();
}

void Node::Dispose() {
  ForgetAddress(*this);
  Unlink();
  if (owns_message) {
    SetOwnsMessage(false);
    DiscardMessage()(message);
  }
  message = nullptr;
  if (storage) RunUnlocked([](void* old) { delete static_cast<Storage*>(old); }, storage.release());
  StopCounting();
}

void DiscardMessage::operator()(proto::Message* message) const {
  if (message->GetArena() != nullptr) return message->Clear();
  RunUnlocked([](void* old) { delete static_cast<proto::Message*>(old); }, message);
}

Ref<Node> TopNode(const Type& type, MessagePtr message, Node* arena_node) {
  CheckBudget(arena_node != nullptr ? 0 : type.typed->size);
  auto node = MakeRef<Node>(type, message.get());
  if (arena_node != nullptr) {
    node->LinkTo(*arena_node, nullptr);
    node->transferable = true;
  } else {
    node->SetOwnsMessage(true);
  }
  node->message = message.release();
  return node;
}

Ref<Node> StandIn(const Type& type, MessagePtr heap_message) {
  auto node = MakeRef<Node>(type, heap_message.get());
  node->message = heap_message.release();
  node->SetOwnsMessage(true);
  return node;
}

Node& DefaultNode(const Type& type) {
  static absl::NoDestructor<std::vector<Node*>> by_type(TypedClasses().size());
  Node*& node = (*by_type)[type.id];
  if (node == nullptr) {
    node = new Node(type, const_cast<proto::Message*>(type.prototype));
    node->is_default = true;
    node->Retain();
    node->StopCounting();
  }
  return *node;
}

UnlockedRead::UnlockedRead(Node& node) : node_(&node), root_(node.Root()) {
  ++root_.readers;
  unlocked_ = BeginUnlockedRead();
}

UnlockedRead::~UnlockedRead() {
  if (unlocked_) EndUnlockedRead();
  --root_.readers;
}

}  // namespace tfn
