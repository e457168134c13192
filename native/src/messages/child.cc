// Pointers to child messages, and moving a child out of or into its parent.
#include "containers.h"
#include "messages/new_child.h"
#include "messages/repeated.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/idle_node.h"
#include "ownership/quick.h"
#include "values/size_estimate.h"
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
    child = static_cast<proto::Message*>(InsertKey(node, place));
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

// A child that is being released. All that can fail is done when this is made.
struct Leaving {
  Leaving(Node& parent, Ref<Node> child, bool copies, Edit& edit) : node(std::move(child)) {
    if (copies) {
      edit.Ends(node.get());
      node = TopNode(*node->type, SharingCopy(*node, nullptr));
      node->tree().Absorb(parent.tree());
    } else if (parent.arena() != nullptr) {
      link = Node::NewLink();
    } else {
      tree = &NewTree();
    }
  }

  // Unless it is a copy, call this as the parent's message gives it up.
  void BecomeTopLevel(Node& parent) {
    if (tree == nullptr) {
      node->LinkTo(parent.Root(), nullptr, std::move(link));
      node->transferable = true;
    } else {
      node->Unlink();
      node->MoveTo(*tree);
      node->SetOwnsMessage(true);
    }
  }

  Ref<Node> node;
  Tree* tree = nullptr;
  Node::Link link;
};

tfn_handle ReleaseChild(Node& node, const Field& field, bool unsafe_arena) {
  const proto::Message* child = FindChild(*node.message, {field, {}});
  if (child == nullptr) return 0;
  const bool copies = node.arena() != nullptr && !unsafe_arena;
  Edit edit("release_%()", &field);
  Leaving leaving(node, node.Child(*field.child, &field, child), copies, edit);
  ReserveHandle();
  edit.Commit();
  if (copies) {
    DiscardChild(node, field);
  } else {
    leaving.BecomeTopLevel(node);
    node.reflection().UnsafeArenaReleaseMessage(node.message, field.descriptor);
  }
  return NewHandle(*leaving.node);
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

// Checks that the child fits the field of `call`. Gives a copy if it has another owner.
MessagePtr CopyIfForeign(Node& parent, Node& child, Edit& edit, const Cause& call,
                         bool unsafe_arena) {
  const bool same_owner = child.SharesOwnerWith(parent);
  if (unsafe_arena && !same_owner) {
    Fail(TFN_BAD_OWNERSHIP, call.Describe(),
         " needs both messages on one arena, or both on the heap");
  }
  RequireFits(child, parent.Depth() + call.field->levels(), call.field->label);
  if (same_owner) return nullptr;
  edit.Replaces(child);
  return SharingCopy(child, parent.arena());
}

// The node stops owning its message, and takes the copy if there is one.
void GiveUp(Node& child, MessagePtr copy) {
  const bool on_heap = child.owns_message;
  child.SetOwnsMessage(false);
  child.transferable = false;
  if (!copy) return;
  on_heap ? DiscardMessage()(child.message) : child.message->Clear();
  child.Unlink();
  child.SetMessage(copy.release());
}

void AddAllocated(const Elements& elements, tfn_handle handle, bool unsafe_arena) {
  const auto& [node, field, size] = elements;
  field.RequireMessages();
  const Cause call{"mutable_%()->AddAllocated()", &field};
  Edit edit(call.call, &field);
  Node& child = Giveable(node, field, handle, call);
  MessagePtr copy = CopyIfForeign(node, child, edit, call, unsafe_arena);
  Node::Link link = Node::NewLink();
  elements.Reserve(elements.GrownSize(1));
  edit.Commit();
  GiveUp(child, std::move(copy));
  node.reflection().UnsafeArenaAddAllocatedMessage(node.message, field.descriptor, child.message);
  child.LinkTo(node, &field, std::move(link));
}

void ReleaseElements(const Elements& elements, int start, int count, bool unsafe_arena,
                     tfn_handle* released) {
  const auto& [node, field, size] = elements;
  const bool copies = node.arena() != nullptr && !unsafe_arena;
  Edit edit("mutable_%()->ExtractSubrange()", &field);
  std::vector<Leaving> leaving;
  leaving.reserve(count);
  int handles = 0;
  try {
    for (; handles < count; ++handles) {
      const proto::Message* child = FindChild(*node.message, {field, {start + handles, {}}});
      leaving.emplace_back(node, node.HeldChild(*field.child, &field, child), copies, edit);
      released[handles] = NewHandle(*leaving.back().node);
    }
    edit.Commit();
  } catch (...) {
    while (handles > 0) ReleaseHandle(released[--handles]);
    throw;
  }
  elements.Rotate(start, start + count, size);
  if (copies) return elements.Truncate(size - count);
  for (Leaving& one : leaving) {
    (void)node.reflection().UnsafeArenaReleaseLast(node.message, field.descriptor);
    one.BecomeTopLevel(node);
  }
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
  edit.Clears(node, field).Selects(node, field);
  MessagePtr copy = CopyIfForeign(node, child, edit, call, unsafe_arena);
  Node::Link link = Node::NewLink();
  if (field.is_extension) PrepareExtension(*node.message, field);
  edit.Commit();

  if (ValueCount(*node.message, field) > 0) {
    DiscardChild(node, field);
  }
  GiveUp(child, std::move(copy));
  node.reflection().UnsafeArenaSetAllocatedMessage(node.message, child.message, field.descriptor);
  child.LinkTo(node, &field, std::move(link));
}

[[gnu::noinline]] TFN_HOT tfn_handle Child(tfn_handle message, int32_t field, const tfn_value* key,
                                           uint32_t flags) {
  const auto body = [&] {
    const bool is_const = (flags & TFN_CONST) != 0;
    Node& node = is_const ? Readable(message) : Writable(message, kMessageOverhead);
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
  };
  return Locked(body, "tfn_child");
}

[[gnu::noinline]] tfn_handle NextChild(tfn_handle message, int32_t field, int64_t index,
                                       uint32_t flags) {
  const auto body = [&]() -> tfn_handle {
    Node& node = (flags & TFN_CONST) != 0 ? Readable(message) : Writable(message, kMessageOverhead);
    const Field& found = node.type->field(field);
    found.RequireMessages();
    found.Require(TFN_REPEATED);
    if (index < 0 || index >= ValueCount(*node.message, found)) return 0;
    const proto::Message* child = FindChild(*node.message, {found, {index, {}}});
    return NewHandle(*node.Child(*found.child, &found, child), flags & kPublicFlags);
  };
  return Locked(body, "tfn_child");
}

const proto::Message* FindElement(const proto::Message& message, const Field& field,
                                  int64_t index) {
  const auto* children = field.FindPointers<proto::Message>(message);
  const bool has_it = children != nullptr && index >= 0 && index < children->size();
  return has_it ? &children->Get(static_cast<int>(index)) : nullptr;
}

// Finds a child quickly. Gives null if the key needs a check, or if the child is not there.
const proto::Message* FindPlainly(const proto::Message& message, const Field& field,
                                  const tfn_value* key) {
  if (key == nullptr)
    return field.cardinality == TFN_SINGULAR ? FindChild(message, {field, {}}) : nullptr;
  if (key->kind == TFN_INT) return FindElement(message, field, key->integer);
  // A map whose keys are all valid text does not have any other.
  if (key->kind != TFN_STRING || !field.key_form.checks_utf8 || key->data == nullptr ||
      key->size >= kLongWork)
    return nullptr;
  return FindChild(message, {field, {0, TextOf(*key)}});
}

// 0 if it declines. A host's classes need more care, in a read of a map and before a write.
template <class Find>
tfn_handle ChildQuickly(tfn_handle message, int32_t number, uint32_t flags, Find&& find) {
  Thread& thread = ThisThread();
  if (!kSeesEveryChange || thread.idle_node == nullptr || !CanMakeHandleQuickly(thread)) return 0;
  const bool writes = (flags & TFN_CONST) == 0;
  tfn_handle handle = 0;
  Quickly(thread, message, number, writes, [&](Node& node, const Field& field) {
    const proto::Message* child = field.child != nullptr ? find(*node.message, field) : nullptr;
    if (child == nullptr || node.facades[0] != nullptr) return false;
    if (writes) node.MarkChanged();
    handle = NewHandle(ChildFromIdle(thread, node, field, *child), flags & kPublicFlags, thread);
    return true;
  });
  return handle;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

TFN_HOT tfn_handle tfn_child(tfn_handle message, int32_t field, const tfn_value* key,
                             uint32_t flags) {
  const tfn_handle child =
      ChildQuickly(message, field, flags, [&](const proto::Message& parent, const Field& found) {
        return FindPlainly(parent, found, key);
      });
  return child != 0 ? child : Child(message, field, key, flags);
}

TFN_HOT tfn_handle tfn_private_next_child(tfn_handle message, int32_t field, int64_t index,
                                          uint32_t flags) {
  const tfn_handle child =
      ChildQuickly(message, field, flags, [&](const proto::Message& parent, const Field& found) {
        return FindElement(parent, found, index);
      });
  return child != 0 ? child : NextChild(message, field, index, flags);
}

tfn_handle tfn_release_child(tfn_handle message, int32_t field, int32_t unsafe_arena) {
  return Locked([&] {
    Node& node = Writable(message);
    return ReleaseChild(node, SingularMessageField(node, field), unsafe_arena != 0);
  });
}

tfn_result tfn_add_allocated(tfn_handle message, int32_t field, tfn_handle child,
                             int32_t unsafe_arena) {
  return Locked([&] {
    AddAllocated(Elements(message, field, TFN_END), child, unsafe_arena != 0);
    return TFN_OK;
  });
}

tfn_result tfn_release_elements(tfn_handle message, int32_t field, int64_t start, int64_t count,
                                int32_t unsafe_arena, tfn_handle* released) {
  return Locked([&] {
    const Elements elements(message, field, start);
    elements.field.RequireMessages();
    elements.RequireRange(start, count);
    if (count > 0) Required(released, "released");
    ReleaseElements(elements, static_cast<int>(start), static_cast<int>(count), unsafe_arena != 0,
                    released);
    return TFN_OK;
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
