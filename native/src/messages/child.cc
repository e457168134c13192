// Pointers to child messages, and moving a child out of or into its parent.
#include "containers.h"
#include "messages/new_child.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/bulk.h"
#include "values/value.h"

namespace tfn {
namespace {

const Field& SingularMessageField(const Node& node, int32_t number) {
  const Field& field = node.type->field(number);
  field.Require(TFN_SINGULAR);
  field.RequireMessages();
  return field;
}

// A host's set_allocated_x leaves heap messages that an arena owns, so the parent decides.
void DiscardChild(Node& node, const Field& field) {
  proto::Message* child =
      node.reflection().UnsafeArenaReleaseMessage(node.message, field.descriptor);
  node.arena() != nullptr ? child->Clear() : DiscardMessage()(child);
}

[[gnu::noinline]] const proto::Message& AddChild(Node& node, const Place& place) {
  const Field& field = place.field;
  proto::Message* child = nullptr;
  if (field.map != nullptr) {
    RunInsertion(node, field, [&] { child = &MutableChild(*node.message, place); });
    node.NoteKey(field, place.key, true);
  } else if (field.oneof == nullptr) {
    child = &MutableChild(*node.message, place);
  } else {  // made before the other member ends
    MessagePtr made(field.child->prototype->New(node.arena()));
    Edit("mutable_%()", &field).Selects(node, field).Commit();
    child = made.release();
    node.reflection().UnsafeArenaSetAllocatedMessage(node.message, child, field.descriptor);
  }
  return *child;
}

tfn_handle ReleaseChild(Node& node, const Field& field, bool unsafe_arena) {
  const proto::Message* child = FindChild(*node.message, {field, {}});
  if (child == nullptr) return 0;
  if (node.arena() != nullptr && !unsafe_arena) {
    Edit edit("release_%()", &field);
    edit.Clears(node, field);
    const Ref<Node> copy =
        TopNode(*field.child, SharingCopy(*node.Child(*field.child, &field, child), nullptr));
    copy->tree().Absorb(node.tree());
    ReserveHandle();
    edit.Commit();
    DiscardChild(node, field);
    return NewHandle(*copy);
  }
  const Ref<Node> released = node.Child(*field.child, &field, child);
  ReserveHandle();
  if (node.arena() != nullptr) {
    released->LinkTo(node.Root(), nullptr);
    released->transferable = true;
  } else {
    Tree& own_tree = NewTree();
    released->Unlink();
    released->MoveTo(own_tree);
    released->SetOwnsMessage(true);
  }
  node.reflection().UnsafeArenaReleaseMessage(node.message, field.descriptor);
  return NewHandle(*released);
}

Node& Giveable(const Node& parent, const Field& field, tfn_handle handle, const Cause& call) {
  const Node& child = Readable(handle);
  const auto refuse = [&](const auto&... reason) {
    Fail(TFN_BAD_OWNERSHIP, call.Describe(), " cannot take ", reason...);
  };
  if (child.type != field.child) {
    refuse("a ", NameBeside(*child.type, *field.child), ": the field holds ",
           NameBeside(*field.child, *child.type));
  }
  if (child.is_default) refuse("a default instance");
  if (child.has_parent(Node::kArray)) refuse("an element of a native array");
  if (child.field != nullptr)
    refuse("a message that ", child.field->label, " owns: release it first");
  if (!child.owns_message && !child.transferable) refuse("a borrowed message");
  if ((FlagsOf(handle) & TFN_CONST) != 0) refuse("a const message");
  if (child.Contains(parent)) refuse("the message itself or one that contains it");
  return Writable(handle);
}

void SetAllocated(Node& node, const Field& field, tfn_handle handle, bool unsafe_arena) {
  const Cause call{unsafe_arena ? "unsafe_arena_set_allocated_%()" : "set_allocated_%()", &field};
  Edit edit(call.call, &field);
  if (handle == 0) {
    // As in generated code, a null pointer clears the oneof whichever member is set.
    edit.Clears(node, field).Selects(node, field).Commit();
    if (field.oneof != nullptr) return node.reflection().ClearOneof(node.message, field.oneof);
    return node.reflection().ClearField(node.message, field.descriptor);
  }
  Node& child = Giveable(node, field, handle, call);
  const bool same_owner = child.SharesOwnerWith(node);
  if (unsafe_arena && !same_owner) {
    Fail(TFN_BAD_OWNERSHIP, call.Describe(),
         " needs both messages on one arena, or both on the heap");
  }
  RequireFits(child, node.Depth() + 1, field.label);
  edit.Clears(node, field).Selects(node, field);
  MessagePtr copy;
  if (!same_owner) {
    edit.Replaces(child);
    copy = SharingCopy(child, node.arena());
  }
  Node::Link link = Node::NewLink();
  edit.Commit();

  if (ValueCount(*node.message, field) > 0) {
    DiscardChild(node, field);
  }
  const bool on_heap = child.owns_message;
  child.SetOwnsMessage(false);
  child.transferable = false;
  if (copy) {
    on_heap ? DiscardMessage()(child.message) : child.message->Clear();
    child.Unlink();
    child.message = copy.release();
  }
  node.reflection().UnsafeArenaSetAllocatedMessage(node.message, child.message, field.descriptor);
  child.LinkTo(node, &field, std::move(link));
}

}  // namespace
}  // namespace tfn

using namespace tfn;

TFN_HOT tfn_handle tfn_child(tfn_handle message, int32_t field, const tfn_value* key,
                             uint32_t flags) {
  return Locked([&] {
    const bool is_const = (flags & TFN_CONST) != 0;
    Node& node = is_const ? Readable(message) : Writable(message, kMessageBulk);
    const Field& found = node.type->field(field);
    found.RequireMessages();
    const Place place = CheckedPlace(*node.message, found, key);
    const proto::Message* child = FindChild(*node.message, place);
    if (child == nullptr) {
      if (found.map != nullptr && (is_const || (flags & TFN_CREATE) == 0)) FailMissingKey(place);
      if (is_const) return NewHandle(*DefaultNode(node.tree(), *found.child), TFN_CONST);
      RequireDepth(node.Depth() + found.levels(), found.label);
      NewChild added(node, found);
      return added.HandleTo(AddChild(node, place), flags);
    }
    return NewHandle(*node.Child(*found.child, &found, child), flags & kPublicFlags);
  });
}

TFN_HOT tfn_handle tfn_private_next_child(tfn_handle message, int32_t field, int64_t index,
                                          uint32_t flags) {
  return Locked([&]() -> tfn_handle {
    Node& node = (flags & TFN_CONST) != 0 ? Readable(message) : Writable(message, 0);
    const Field& found = node.type->field(field);
    found.RequireMessages();
    found.Require(TFN_REPEATED);
    if (index < 0 || index >= ValueCount(*node.message, found)) return 0;
    const proto::Message* child = FindChild(*node.message, {found, {index, {}}});
    return NewHandle(*node.Child(*found.child, &found, child), flags & kPublicFlags);
  });
}

tfn_handle tfn_release_child(tfn_handle message, int32_t field, int32_t unsafe_arena) {
  return Locked([&] {
    Node& node = Writable(message);
    return ReleaseChild(node, SingularMessageField(node, field), unsafe_arena != 0);
  });
}

tfn_result tfn_set_allocated(tfn_handle message, int32_t field, tfn_handle child,
                             int32_t unsafe_arena) {
  return Locked([&] {
    Node& node = Writable(message);
    SetAllocated(node, SingularMessageField(node, field), child, unsafe_arena != 0);
    return TFN_OK;
  });
}
