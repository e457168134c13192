#include "ownership/node.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/accounting.h"
#include "ownership/address.h"
#include "ownership/builder.h"
#include "ownership/facade.h"
#include "ownership/handle.h"
#include "ownership/loan.h"
#include "ownership/pin.h"
#include "values/size_estimate.h"

namespace tfn {

std::string Cause::Describe() const {
  const char* name = InCallersWords(call.python, call.cpp);
  if (field == nullptr) return name;
  const absl::string_view owner(field->label.data(), field->label.size() - field->name.size());
  const std::vector<absl::string_view> around = absl::StrSplit(name, "_%()");
  if (field->is_extension && around.size() == 2) {  // as in "SetAllocatedExtension(pkg.name)"
    std::string described(owner);
    for (const absl::string_view word : absl::StrSplit(around[0], '_'))
      absl::StrAppend(&described, absl::AsciiStrToUpper(word.substr(0, 1)), word.substr(1));
    return absl::StrCat(described, "Extension(", field->descriptor->full_name(), ")", around[1]);
  }
  return absl::StrCat(owner, absl::StrReplaceAll(name, {{"%", field->name}}));
}

TFN_HOT Node::~Node() { Dispose(); }

std::string Node::name() const {
  if (type != nullptr) return type->name;
  return kind == kArena ? "Arena" : storage ? storage->name() : "storage";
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

Node* Node::FindChild(const Field* child_field, const proto::Message* child) const {
  const auto found = children.find({child_field, child});
  return found == children.end() ? nullptr : found->second;
}

Ref<Node> Node::Child(const Type& child_type, const Field* child_field,
                      const proto::Message* child) {
  if (child_field != nullptr) RaiseChildren(child_field);
  return HeldChild(child_type, child_field, child);
}

void Node::RaiseChildren(const Field* only, int first) {
  if (facades[0] != nullptr) facades[0]->RaiseChildren(only, first);
}

Ref<Node> Node::HeldChild(const Type& child_type, const Field* child_field,
                          const proto::Message* child) {
  const ChildKey key(child_field, child);
  const auto place = children.lower_bound(key);
  if (place != children.end() && place->first == key) return Ref<Node>(place->second);
  // Constness belongs to each handle, not to the node.
  auto* held = const_cast<proto::Message*>(child);
  auto node = child_field != nullptr ? MakeRef<Node>(*this, *child_field, held)
                                     : MakeRef<Node>(tree(), child_type, held);
  children.emplace_hint(place, key, node.get())->second->parent = Ref<Node>(this);
  node->field = child_field;
  return node;
}

Node::Link Node::NewLink() {
  Children one{{{}, nullptr}};
  return one.extract(one.begin());
}

void Node::LinkTo(Node& new_parent, const Field* new_field, Link link) {
  Ref<Node> kept(&new_parent);  // unlinking may drop the last other reference to it
  Unlink();
  MoveTo(new_parent.tree());
  link.key() = {new_field, message};
  link.mapped() = this;
  new_parent.children.insert(std::move(link));
  parent = std::move(kept);
  field = new_field;
}

void Node::Unlink() {
  if (parent && type != nullptr && !type_hold) type_hold = UnitHold(type->unit);
  LeaveParent();
}

void Node::LeaveParent() {
  if (!parent) return;
  Children& siblings = parent->children;
  siblings.size() == 1 && siblings.begin()->second == this ? siblings.clear()
                                                           : void(siblings.erase({field, message}));
  parent = {};
  field = nullptr;
}

void Node::MoveTo(Tree& other) {
  if (&other == &tree()) return;
  other.Absorb(tree());
  for (Facade* facade : facades) {
    if (facade != nullptr) facade->MoveTo(tree(), other);
  }
  MoveObject(*this, other);
  for (Pin* pin = first_pin; pin != nullptr; pin = pin->next()) MoveObject(*pin, other);
  for (const auto& [place, child] : children) child->MoveTo(other);
}

void Node::SetOwnsMessage(bool owns) {
  if (owns == owns_message) return;
  owns_message = owns;
  TrackBytes(static_cast<int64_t>(type->object_size) * (owns ? 1 : -1));
}

void Node::NoteKey(const Field& map, const MapKey& key, bool present) noexcept {
  for (Facade* facade : facades) {
    if (facade != nullptr) facade->NoteKey(map, key, present);
  }
  if (!key_order || &key_order->field() != &map) return;
  try {
    present ? key_order->Insert(key) : key_order->Erase(key);
  } catch (const std::bad_alloc&) {
    key_order.reset();
  }
}

void Node::ForgetKeys(const Field* map) {
  key_order.reset();
  for (Facade* facade : facades) {
    if (facade != nullptr) facade->ForgetKeys(map);
  }
}

void Node::SetMessage(proto::Message* copy) {
  message = copy;
  for (Facade* facade : facades) {
    if (facade != nullptr) facade->message.store(copy, std::memory_order_release);
  }
}

bool Node::IsPinned(const Field& pinned) const {
  return std::any_of(pins.begin(), pins.end(),
                     [&](const auto& pin) { return pin.first == &pinned; });
}

void Node::DisposeUnpinned() {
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
  if (!stale()) {
    ended_by = cause;
    if (cause.field != nullptr) cause_hold = UnitHold(cause.field->unit);
  }
  for (Facade*& facade : facades) {
    if (facade != nullptr) std::exchange(facade, nullptr)->End();
  }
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
  if (published != nullptr) ForgetAddress(*this);
  references() > 0 ? Unlink() : LeaveParent();
  key_order.reset();
  if (owns_message) {
    NoteContents(*this);
    SetOwnsMessage(false);
    DiscardMessage()(message);
  }
  message = nullptr;
  if (storage) {
    if (kind != kLoan) NoteWork(tree().size_estimate);
    storage->Close();
    RunUnlocked([](void* old) { delete static_cast<Storage*>(old); }, storage.release());
  }
  StopCounting();
}

void DiscardMessage::operator()(proto::Message* message) const {
  if (message->GetArena() != nullptr) return message->Clear();
  RunUnlocked([](void* old) { delete static_cast<proto::Message*>(old); }, message);
}

Ref<Node> TopNode(const Type& type, MessagePtr message, Node* arena_node, size_t size_estimate) {
  CheckBudget(arena_node != nullptr ? 0 : type.object_size);
  Tree& tree = arena_node != nullptr ? arena_node->tree() : NewTree(0);
  tree.Grow(size_estimate);
  auto node = MakeRef<Node>(tree, type, message.get());
  node->extensions_seen = KnownExtensions::LoadsSeenBy(type);
  if (arena_node != nullptr) {
    node->LinkTo(*arena_node, nullptr);
    node->transferable = true;
  } else {
    node->SetOwnsMessage(true);
  }
  node->message = message.release();
  return node;
}

Ref<Node> StandIn(Tree& tree, const Type& type, MessagePtr heap_message) {
  auto node = MakeRef<Node>(tree, type, heap_message.get());
  node->message = heap_message.release();
  node->SetOwnsMessage(true);
  return node;
}

Ref<Node> DefaultNode(Tree& tree, const Type& type) {
  auto node = MakeRef<Node>(tree, type, const_cast<proto::Message*>(type.prototype));
  node->is_default = true;
  node->StopCounting();
  return node;
}

size_t KnownSizeEstimate(const Node& node) {
  const uint32_t size_estimate = node.tree().size_estimate;
  return size_estimate < kLongWork || node.owns_message ? size_estimate : Tree::kUnknownSize;
}

void NoteContents(const Node& node) {
  if (!HoldsInterpreter()) return;
  const size_t known = KnownSizeEstimate(node);
  NoteWork(known != Tree::kUnknownSize ? known : EstimateSize(*node.type, *node.message));
}

void NoteContents(const Node& node, const Field& field) {
  if (node.tree().size_estimate >= kLongWork && HoldsInterpreter())
    NoteWork(EstimateSize(*node.message, field));
}

UnlockedRead::UnlockedRead(Node& node, size_t size_estimate)
    : node_(&node), unlocked_(size_estimate >= kLongWork && BeginUnlockedRead(node.tree())) {}

UnlockedRead::~UnlockedRead() {
  if (unlocked_) EndUnlockedRead(node_->tree());
}

}  // namespace tfn
