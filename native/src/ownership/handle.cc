#include "ownership/handle.h"

#include "ownership/address.h"
#include "ownership/idle_node.h"
#include "ownership/loan.h"
#include "ownership/quick.h"
#include "pointers.h"

namespace tfn {
namespace {

constexpr CallName kClose("close()", "tfn_close()");

Node* AsNode(Object& object) {
  return object.family() == Object::kNode ? static_cast<Node*>(&object) : nullptr;
}

Node& NodeOf(const Slot& slot) {
  Node* node = AsNode(*slot.object);
  if (node == nullptr) Fail(TFN_BAD_TYPE, "the handle names neither a message nor an arena");
  return *node;
}

Node& NodeOf(tfn_handle handle) { return NodeOf(SlotOf(handle)); }

void RequireLive(const Node& node) {
  if (node.stale()) {
    Fail(TFN_STALE, "this ", node.name(), " pointer is stale: ", node.ended_by.Describe(),
         " ended it");
  }
}

// What closing the handle frees, if anything.
Node* OwnedBy(Node& node, uint32_t flags) {
  if ((flags & (kOwnsArray | kEndsLoan)) != 0) return node.parent.get();
  const bool top = node.kind != Node::kMessage || node.owns_message || node.transferable;
  return top && (flags & TFN_CONST) == 0 ? &node : nullptr;
}

void MakeStaleAlone(tfn_handle handle, const Node& node, CallName call) {
  const auto ended = MakeRef<Node>(node.tree(), node.kind, nullptr);
  ended->type = node.type;
  if (node.type != nullptr) ended->type_hold = UnitHold(node.type->unit);
  ended->End({call});
  Rebind(SlotOf(handle), *ended);
}

}  // namespace

[[gnu::noinline]] Node& LiveNode(const Slot& slot, Node::Kind kind) {
  Node& node = NodeOf(slot);
  if (node.kind != kind) {
    Fail(TFN_BAD_TYPE, "expected ", kind == Node::kArena ? "an Arena" : "a message", ", not ",
         node.name());
  }
  RequireLive(node);
  if (kind != Node::kMessage) return node;
  RequireNotLent(node, Access::kRead);
  if (!HasSeenAllExtensions(node)) AdoptLateExtensions(node);
  return node;
}

const Node& Assignable(tfn_handle message) {
  const Node& node = NodeOf(message);
  if (!node.replaced_value) return Readable(message);
  if (!HasSeenAllExtensions(*node.replaced_value)) AdoptLateExtensions(*node.replaced_value);
  return *node.replaced_value;
}

Node& Writable(tfn_handle message, size_t added_size) {
  const Slot& slot = SlotOf(message);
  Node& node = Readable(slot);
  if ((slot.flags & TFN_CONST) != 0) {
    Fail(TFN_READ_ONLY, "this ", node.name(),
         " is const: get it with a mutable_ accessor, or change a copy");
  }
  Tree& tree = node.tree();
  if (tree.lendings > 0) RequireNotLent(node, Access::kWrite);
  RequireNoReaders(tree);
#ifdef TFN_HOST_PROTOBUF
  // A host's reflection keeps a second copy of a map, which a write through a held value would
  // leave out of date.
  for (const Node* above = &node; above->field != nullptr; above = above->parent.get()) {
    if (above->field->map != nullptr) above->field->map->mark_changed(*above->parent->message);
  }
#endif
  node.MarkChanged();
  tree.Grow(added_size);
  return node;
}

void RequireType(const Node& node, const Type& type, absl::string_view user) {
  if (node.type == &type) return;
  Fail(TFN_BAD_TYPE, user, " takes ", NameBeside(type, *node.type), ", not ",
       NameBeside(*node.type, type));
}

}  // namespace tfn

using namespace tfn;

namespace {

[[gnu::noinline]] TFN_HOT tfn_result ReleaseFully(tfn_handle handle) {
  const auto body = [&] {
    ReleaseHandle(handle);
    return TFN_OK;
  };
  return Locked(body, "tfn_release");
}

[[gnu::noinline]] tfn_handle ShareFully(tfn_handle handle, uint32_t flags) {
  const auto body = [&] {
    Object& object = ObjectOf(handle);
    Node* node = AsNode(object);
    if (node == nullptr) return NewHandle(object);
    RequireLive(*node);
    if ((flags & TFN_CONST_IF_IT_IS) != 0) flags |= FlagsOf(handle) & TFN_CONST;
    const uint32_t partial = flags & TFN_PARTIAL;
    if ((flags & TFN_CONST) != 0) return NewHandle(*node, (flags & kPublicFlags) | partial);
    if ((FlagsOf(handle) & TFN_CONST) != 0) {
      Fail(TFN_READ_ONLY, "this ", node->name(), " is const, so it gives no mutable pointer");
    }
    if ((flags & TFN_BUILDER) != 0) return NewHandle(Readable(handle), TFN_BUILDER);
    return NewHandle(*node, (FlagsOf(handle) & kOwnsArray) | partial);
  };
  return Locked(body, "tfn_share");
}

}  // namespace

TFN_HOT tfn_result tfn_release(tfn_handle handle) {
  Thread& thread = ThisThread();
  const auto release = [&](Slot& slot, Node& node) {
    const bool is_last = node.references() == 1;
    if (node.tree().handles == 1 || (slot.flags & kOfObject) != 0 ||
        (is_last && !CanIdle(thread, node)) || Watching(TFN_WATCH_LEAKS | TFN_WATCH_COPIES))
      return false;
    FreeSlot(thread, slot);
    is_last ? MakeIdle(thread, node) : node.ReleaseOneOfSeveral();
    return true;
  };
  if (QuicklyOnSlot(thread, handle, release)) return TFN_OK;
  return ReleaseFully(handle);
}

TFN_HOT tfn_handle tfn_share(tfn_handle handle, uint32_t flags) {
  Thread& thread = ThisThread();
  tfn_handle shared = 0;
  const auto share = [&](const Slot& slot, Node& node) {
    if (!CanMakeHandleQuickly(thread) || (flags != TFN_CONST && (flags | slot.flags) != 0))
      return false;
    shared = NewHandle(node, flags, thread);
    return true;
  };
  return QuicklyOnSlot(thread, handle, share) ? shared : ShareFully(handle, flags);
}

tfn_handle tfn_private_take_over(tfn_handle handle) {
  return Locked([&] {
    const Slot& slot = SlotOf(handle);
    RequireNotOfObject(slot);
    const tfn_handle successor = NewHandle(Readable(slot), slot.flags & ~uint32_t{TFN_BUILDER});
    ReleaseHandle(handle);
    return successor;
  });
}

tfn_result tfn_flags(tfn_handle handle) {
  return Locked([&] { return FlagsOf(handle) & kPublicFlags; });
}

tfn_result tfn_close(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    RequireNotOfObject(SlotOf(handle));
    if (node.replaced_value) MakeStaleAlone(handle, node, kClose);
    if (NodeOf(handle).stale()) return TFN_OK;
    if (Node* owned = OwnedBy(node, FlagsOf(handle))) {
      RequireNoReaders(owned->tree());
      if (owned->kind == Node::kLoan) {
        EndLoan(*owned);
      } else if (!IsLent(*owned, Access::kRead)) {  // else it goes with its last handle
        owned->End(
            {owned->kind == Node::kArena ? CallName("Arena.close()", "tfn_close()") : kClose});
      }
    }
    // A builder has just moved to a copy, and other handles have nothing to free.
    if (!NodeOf(handle).stale()) MakeStaleAlone(handle, NodeOf(handle), kClose);
    return TFN_OK;
  });
}

tfn_result tfn_set_null(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    RequireNotOfObject(SlotOf(handle));
    // No other handle could end a scoped loan afterwards.
    if (!node.stale() && (FlagsOf(handle) & kEndsLoan) != 0 && ViewTermsOf(node) != Terms::kPins) {
      RequireNoReaders(node.tree());
      EndLoan(*node.parent);
    }
    if (!node.stale() || node.replaced_value)
      MakeStaleAlone(handle, node, CallName("setNull()", "tfn_set_null()"));
    return TFN_OK;
  });
}

tfn_result tfn_ownership(tfn_handle handle) {
  return Locked([&] {
    const Node* node = AsNode(ObjectOf(handle));
    if (node == nullptr) return TFN_OWNED;
    if (node->stale()) return TFN_ENDED;
    if (node->transferable) return TFN_ON_ARENA;
    const bool owns_array = (FlagsOf(handle) & kOwnsArray) != 0;
    return node->owns_message || node->storage || owns_array ? TFN_OWNED : TFN_BORROWED;
  });
}

tfn_result tfn_identity(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    // A default instance and a host's message may each have several nodes.
    const bool by_address = !node.stale() && (node.is_default || node.Root().kind == Node::kLoan);
    const void* identity = by_address ? static_cast<const void*>(node.message) : &node;
    return static_cast<tfn_result>(reinterpret_cast<uintptr_t>(identity));
  });
}

tfn_result tfn_address(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    RequireLive(node);
    if (node.kind == Node::kMessage) PublishAddress(node);
    const void* address = node.kind == Node::kMessage ? node.message : node.storage->address();
    return static_cast<tfn_result>(reinterpret_cast<uintptr_t>(address));
  });
}
