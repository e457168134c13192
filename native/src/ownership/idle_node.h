// Each thread keeps the last children's nodes that nothing held any longer, with their links. A
// loop that holds a few children at a time then makes and destroys no node.
#pragma once

#include "ownership/node.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, size)
#define ASAN_UNPOISON_MEMORY_REGION(block, size)
#endif

namespace tfn {

// All of a node but its link, which the leak checker must still be able to follow.
inline size_t SizeBeforeLink(const Node& node) {
  return reinterpret_cast<const char*>(&node.idle_link) - reinterpret_cast<const char*>(&node);
}

inline bool HasRoomToIdle(const Thread& thread) {
  return thread.idle_node == nullptr || thread.more_idle_nodes.size() < kMostSpares;
}

// Whether destroying the node would do no more than unlink it. Whatever else points to a node, such
// as a child or a view, holds a reference.
inline bool CanIdle(const Thread& thread, const Node& node) {
  return HasRoomToIdle(thread) && node.references() == 1 && node.field != nullptr &&
         node.parent->references() > 1 && !node.stale() && node.published == nullptr &&
         node.is_counted() && !node.key_order && !node.type_hold;
}

// Keeps a node for reuse, in place of releasing its last reference.
inline void MakeIdle(Thread& thread, Node& node) {
  Node::Children& siblings = node.parent->children;
  const auto first = siblings.begin();
  node.idle_link =
      siblings.extract(first->second == &node ? first : siblings.find({node.field, node.message}));
  node.parent = {};
  node.Retire(thread);
  if (thread.idle_node != nullptr) thread.more_idle_nodes.push_back(thread.idle_node);
  thread.idle_node = &node;
  ASAN_POISON_MEMORY_REGION(&node, SizeBeforeLink(node));
}

// As Node::Child, with no allocation. The thread must have an idle node. Give it a handle at once.
inline Node& ChildFromIdle(Thread& thread, Node& parent, const Field& field,
                           const proto::Message& child) {
  const Node::ChildKey key(&field, &child);
  const auto place = parent.children.lower_bound(key);
  if (place != parent.children.end() && place->first == key) return *place->second;
  Node& node = *std::exchange(thread.idle_node, nullptr);
  if (!thread.more_idle_nodes.empty()) {
    thread.idle_node = thread.more_idle_nodes.back();
    thread.more_idle_nodes.pop_back();
  }
  ASAN_UNPOISON_MEMORY_REGION(&node, SizeBeforeLink(node));
  node.Revive(thread, parent.tree());
  node.type = field.child;
  node.message = const_cast<proto::Message*>(&child);
  node.field = &field;
  node.parent = Ref<Node>(&parent);
  node.sized_at = node.moved_at = 0;
  node.extensions_seen = parent.extensions_seen;
  node.idle_link.key() = key;
  parent.children.insert(place, std::move(node.idle_link));
  return node;
}

}  // namespace tfn
