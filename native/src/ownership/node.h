// The tree of nodes: one for each message that someone holds, linked to what owns it.
#pragma once

#include <absl/container/inlined_vector.h>

#include <map>
#include <memory>
#include <string>

#include "base/lock.h"
#include "base/object.h"
#include "schema/schema.h"

namespace tfn {

// The call that ended a node. A "%" in `call` stands for the field's name.
struct Cause {
  const char* call = nullptr;
  const Field* field = nullptr;

  std::string Describe() const;
};

// Memory that holds messages without being one: an arena, a native array or a host's loan.
class Storage {
 public:
  virtual ~Storage() = default;
  virtual void* address() = 0;
};

// A root is a heap message, or a node with Storage whose children are its top-level messages.
struct Node final : Object {
  enum Kind : uint8_t { kMessage, kArena, kArray, kLoan };
  // Not one of abseil's hash tables: a refusal of memory while one grows corrupts it.
  using Children = std::map<const proto::Message*, Node*>;
  using Link = Children::node_type;

  Node(const Type& type, proto::Message* message) : Object(kNode), type(&type), message(message) {}
  Node(Kind kind, std::unique_ptr<Storage> storage)
      : Object(kNode), kind(kind), storage(std::move(storage)) {}
  ~Node() override { Dispose(); }

  bool stale() const { return ended_by.call != nullptr; }
  bool has_parent(Kind parent_kind) const { return parent && parent->kind == parent_kind; }
  const proto::Reflection& reflection() const { return *type->reflection; }
  proto::Arena* arena() const { return message->GetArena(); }
  std::string name() const;
  Node& Root();
  // Levels below the top-level message, as the wire counts them.
  int Depth() const;
  // Whether `other` is this node or beneath it.
  bool Contains(const Node& other) const;
  // Whether pointers may move between the two: both are on the heap, or on one arena.
  bool SharesOwnerWith(Node& other);

  Node* FindChild(const proto::Message* child) const;
  // The node of a message in `field`, or of a top-level message in this node's storage.
  Ref<Node> Child(const Type& child_type, const Field* field, const proto::Message* child);
  // With a link that was made beforehand, this cannot fail.
  void LinkTo(Node& new_parent, const Field* new_field, Link link = NewLink());
  static Link NewLink();
  void Unlink();
  void SetOwnsMessage(bool owns);

  void Pin(const Field& pinned) { pins.push_back(&pinned); }
  void Unpin(const Field& pinned);
  // Makes this subtree stale. Its memory goes now or, if pinned, with its last view.
  void End(const Cause& cause);

  Kind kind = kMessage;
  bool owns_message = false;
  bool is_default = false;
  // A top-level arena message that set_allocated_x may take.
  bool transferable = false;
  int readers = 0;  // unlocked reads under this root
  const Type* type = nullptr;
  proto::Message* message = nullptr;
  std::unique_ptr<Storage> storage;
  Ref<Node> parent;
  const Field* field = nullptr;
  Children children;
  absl::InlinedVector<const Field*, 2> pins;
  absl::InlinedVector<tfn_handle, 2> builders;
  Cause ended_by;
  // What an element held when it was replaced, so that its stale pointers can still be assigned.
  Ref<Node> remains;
  // The value of `change_count` when the message's cached sizes were last computed.
  uint64_t sized_at = 0;
  size_t byte_size = 0;

  // Grows before every change to any message.
  static inline uint64_t change_count = 1;

 private:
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
Ref<Node> TopNode(const Type& type, MessagePtr message, Node* arena_node = nullptr);
// The node of a copy that stands in for an ended message. The memory cap does not refuse it.
Ref<Node> StandIn(const Type& type, MessagePtr heap_message);
Node& DefaultNode(const Type& type);

// Gives up the lock for a scope, during which nothing under the node's root can change. The scope
// may read those messages, and must not touch nodes or handles.
class UnlockedRead {
 public:
  explicit UnlockedRead(Node& node);
  UnlockedRead(const UnlockedRead&) = delete;
  UnlockedRead& operator=(const UnlockedRead&) = delete;
  ~UnlockedRead();

 private:
  Ref<Node> node_;
  Node& root_;
  bool unlocked_;
};

}  // namespace tfn
