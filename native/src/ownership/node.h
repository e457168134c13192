// The tree of nodes: one for each message that someone holds, linked to what owns it.
#pragma once

#include <absl/container/inlined_vector.h>

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/object.h"
#include "schema/extensions.h"
#include "schema/pool.h"
#include "values/key_order.h"

namespace tfn {

// A host can change its messages without a call, and so without a new revision.
#ifdef TFN_HOST_PROTOBUF
constexpr bool kSeesEveryChange = false;
#else
constexpr bool kSeesEveryChange = true;
#endif

// The call that ended a node. A "%" in `call` stands for the field's name.
struct Cause {
  CallName call;
  const Field* field = nullptr;

  std::string Describe() const;
};

// Memory that holds messages without being one: an arena, a native array or a host's loan.
class Storage {
 public:
  virtual ~Storage() = default;
  virtual void* address() = 0;
  virtual const char* name() const { return "storage"; }
  // Runs under the tree's lock. The destructor runs later, without it.
  virtual void Close() {}
};

class Pin;

// A root is a heap message, or a node with Storage whose children are its top-level messages.
struct Node final : Object {
  enum Kind : uint8_t { kMessage, kArena, kArray, kLoan };
  // Children are not kept in one of abseil's hash tables: a refusal of memory while one grows
  // corrupts it.
  using ChildKey = std::pair<const Field*, const proto::Message*>;
  using Children = std::map<ChildKey, Node*>;
  using Link = Children::node_type;

  Node(Tree& tree, const Type& type, proto::Message* message)
      : Object(kNode, tree), type(&type), message(message), type_hold(type.unit) {}
  // Makes the node of a message in a field of `parent`, whose type keeps this one. It is not linked
  // yet.
  Node(const Node& parent, const Field& field, proto::Message* message)
      : Object(kNode, parent.tree()),
        extensions_seen(parent.extensions_seen),
        type(field.child),
        message(message) {}
  Node(Tree& tree, Kind kind, std::unique_ptr<Storage> storage)
      : Object(kNode, tree), kind(kind), storage(std::move(storage)) {}
  ~Node() override;

  bool stale() const { return ended_by.call.cpp != nullptr; }
  bool has_parent(Kind parent_kind) const { return parent && parent->kind == parent_kind; }
  const proto::Reflection& reflection() const { return *type->reflection; }
  proto::Arena* arena() const { return message->GetArena(); }
  std::string name() const;
  Node& Root();
  // Levels below the top-level message, as the wire counts them.
  int Depth() const;
  // The greatest depth at which its contents are known to fit. It saves a sort, which moves each
  // element out and back, from measuring them.
  int FittingDepth() const {
    return std::max(Depth(), moved_at == revision ? moved_from_depth : 0);
  }
  void NoteFits(int depth) {
    moved_at = revision;
    moved_from_depth = depth;
  }
  // Whether `other` is this node or beneath it.
  bool Contains(const Node& other) const;
  // Whether pointers may move between the two: both are on the heap, or on one arena.
  bool SharesOwnerWith(Node& other);

  // The same as type->field(), for a call that may add to the field.
  const Field& FieldToChange(int32_t number) {
    const Field& found = type->field(number);
    if (found.is_extension) PrepareExtension(*message, found);
    return found;
  }

  Node* FindChild(const Field* child_field, const proto::Message* child) const;
  // The first entry in `children` that is in this field or past it.
  Children::const_iterator ChildrenFrom(const Field* child_field) const {
    return children.lower_bound({child_field, nullptr});
  }
  // The node of a message in `field`, or of a top-level message in this node's storage.
  Ref<Node> Child(const Type& child_type, const Field* field, const proto::Message* child);
  // Works as Child, for a child that is known to have no light facade, or whose facade is being
  // raised.
  Ref<Node> HeldChild(const Type& child_type, const Field* field, const proto::Message* child);
  // Gives nodes to the children that C++ only refers to: in one field from an index on, or with
  // null in all. Call it before looking in `children`, and before elements change their places.
  void RaiseChildren(const Field* only, int first = 0);
  // With a link that was made beforehand, this cannot fail.
  void LinkTo(Node& new_parent, const Field* new_field, Link link = NewLink());
  static Link NewLink();
  void Unlink();
  // Puts this subtree, with its handles and pins, under another lock that the call holds.
  void MoveTo(Tree& other);
  void SetOwnsMessage(bool owns);
  // Call before any change to the message.
  void MarkChanged() {
    for (Node* node = this; node != nullptr; node = node->parent.get()) ++node->revision;
  }

  // Call when it gets contents that may lack the extensions of any later load.
  void MarkExtensionsSeen(uint32_t loads) {
    for (Node* node = this; node != nullptr; node = node->parent.get())
      node->extensions_seen = std::min(node->extensions_seen, loads);
  }

  // Call after inserting or erasing a key.
  void NoteKey(const Field& map, const MapKey& key, bool present) noexcept;
  // Call before any other change to the keys of one map, or with null of any.
  void ForgetKeys(const Field* map = nullptr);
  // Call when a copy takes the place of its message.
  void SetMessage(proto::Message* copy);

  bool IsPinned(const Field& pinned) const;
  bool has_builders() const { return handles[kBuilt] != nullptr || handles[kBuilder] != nullptr; }
  // Disposes of the stale nodes that only a pin on this one was keeping.
  void DisposeUnpinned();
  // Makes this subtree stale. Its memory goes now or, if pinned, with its last view.
  void End(const Cause& cause);

  Kind kind = kMessage;
  bool owns_message = false;
  bool is_default = false;
  // A top-level arena message that set_allocated_x may take.
  bool transferable = false;
  // The count of late_extension_loads for which its messages are known to be up to date.
  uint32_t extensions_seen = 0;
  const Type* type = nullptr;
  proto::Message* message = nullptr;
  std::unique_ptr<Storage> storage;
  Ref<Node> parent;
  const Field* field = nullptr;
  Children children;
  absl::InlinedVector<std::pair<const Field*, int64_t>, 1> pins;  // how many each field has
  Pin* first_pin = nullptr;
  std::array<Facade*, 2> facades{};  // the second refuses changes
  // Open lendings of this message, and of it or one beneath it, by Access.
  std::array<uint32_t, 2> lent{}, lent_within{};
  const void* published = nullptr;  // the address that NodesAt knows it by
  std::unique_ptr<KeyOrder> key_order;
  Cause ended_by;
  UnitHold type_hold;   // a node with no parent needs it
  UnitHold cause_hold;  // for the field that `ended_by` names
  // What an element held when it was replaced, so that its stale pointers can still be assigned.
  Ref<Node> replaced_value;
  // Grows before every change to this message or to one beneath it.
  uint64_t revision = 1;
  // The revision at which the message's cached sizes were last computed.
  uint64_t sized_at = 0;
  size_t byte_size = 0;
  // At this revision its contents came from that depth, so they are known to fit there.
  uint64_t moved_at = 0;
  int moved_from_depth = 0;
  Link idle_link;  // while it waits to be reused; see idle_node.h

 private:
  void LeaveParent();
  void MarkStale(const Cause& cause);
  void DisposeIfUnused();
  void Dispose();
};

// Deletes a heap message after the lock is released. An arena's message is cleared, which frees
// its payloads; the arena keeps the rest.
struct DiscardMessage {
  void operator()(proto::Message* message) const;
};
using MessagePtr = std::unique_ptr<proto::Message, DiscardMessage>;

// The node of a new top-level message: owning it, or under `arena_node` if it is on an arena.
Ref<Node> TopNode(const Type& type, MessagePtr message, Node* arena_node = nullptr,
                  size_t size_estimate = Tree::kUnknownSize);
// The node of a copy that stands in for an ended message. The memory cap does not refuse it.
Ref<Node> StandIn(Tree& tree, const Type& type, MessagePtr heap_message);
// Each use gets a node of its own, so that threads do not meet at one.
Ref<Node> DefaultNode(Tree& tree, const Type& type);

// Call before work in proportion to a message's contents, or to one field's.
void NoteContents(const Node& node);
void NoteContents(const Node& node, const Field& field);
// What the node's contents add to the size estimate of a tree that they are copied into.
size_t KnownSizeEstimate(const Node& node);

// Gives up the lock for a scope, during which nothing in the node's tree can change. The scope
// may read those messages, and must not touch nodes or handles.
class UnlockedRead {
 public:
  // A read that is known to be short keeps the lock.
  explicit UnlockedRead(Node& node, size_t size_estimate = kLongWork);
  UnlockedRead(const UnlockedRead&) = delete;
  UnlockedRead& operator=(const UnlockedRead&) = delete;
  ~UnlockedRead();

 private:
  Ref<Node> node_;
  bool unlocked_;
};

}  // namespace tfn
