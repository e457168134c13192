// Swapping and copying whole repeated fields and maps, which may belong to different types.
#include <utf8_validity.h>

#include <cstring>

#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/lent_text.h"
#include "ownership/reordering.h"
#include "values/elements.h"
#include "values/value.h"

namespace tfn {
namespace {

struct Container {
  Container(Node& node, int32_t number) : node(node), field(node.type->field(number)) {
    if (field.map == nullptr) field.Require(TFN_REPEATED);
  }
  proto::Message& message() const { return *node.message; }
  // Whether `other` lies in one of its messages.
  bool Contains(const Node& other) const {
    const Node* inner = &other;
    while (inner->parent && inner->parent.get() != &node) inner = inner->parent.get();
    return inner->parent && inner->field == &field;
  }

  Node& node;
  const Field& field;
};

CppType StorageOf(const Descriptor* field) {
  if (field == nullptr) return Descriptor::CPPTYPE_MESSAGE;
  return field->cpp_type() == Descriptor::CPPTYPE_ENUM ? Descriptor::CPPTYPE_INT32
                                                       : field->cpp_type();
}

// Fails unless `to` can hold every value that `from` has.
void RequireRoom(const Container& to, const Container& from, const char* call) {
  const Field &ours = to.field, &theirs = from.field;
  if (ours.cardinality != theirs.cardinality || StorageOf(ours.key) != StorageOf(theirs.key) ||
      StorageOf(ours.value) != StorageOf(theirs.value) || ours.child != theirs.child ||
      ours.is_cord != theirs.is_cord)
    Fail(TFN_BAD_TYPE, call, ": ", ours.label, " and ", theirs.label, " hold different types");
  const int depth = to.node.Depth() + ours.levels();
  const bool is_deeper = depth > from.node.Depth() + theirs.levels();
  const bool is_stricter =
      &ours != &theirs &&
      (ours.value_form.checks_utf8 || ours.key_form.checks_utf8 || ours.value_form.is_closed_enum);
  if (!is_deeper && !is_stricter) return;
  NoteContents(from.node, theirs);
  std::string scratch;
  const auto check = [&](const Place& place) {
    const proto::Message* child =
        ours.child != nullptr ? FindChild(from.message(), place) : nullptr;
    if (is_deeper)
      RequireDepth(depth + (child != nullptr ? Height(*ours.child, *child) : 0), ours.label);
    if (ours.key_form.checks_utf8 && !utf8_range::IsStructurallyValid(place.key.text))
      Fail(TFN_BAD_VALUE, ours.label, ": a key is invalid UTF-8");
    if (child != nullptr || !is_stricter) return;
    const tfn_value value = ReadValue(from.message(), place, scratch);
    CheckedValue(ours, &value);
  };
  if (theirs.map != nullptr) {
    theirs.map->for_each(from.message(), [&](const MapKey& key, auto) { check({theirs, key}); });
  } else {
    for (int index = 0, count = ValueCount(from.message(), theirs); index < count; ++index)
      check({theirs, {index, {}}});
  }
}

// `cleared` is how many elements the field has just lost, and so keeps for reuse.
void Fill(proto::Message& empty, const Field& field, const proto::Message& source,
          const Field& theirs, int cleared = 0) {
  const int count = ValueCount(source, theirs);
  if (field.is_extension) PrepareExtension(empty, field);
  if (field.map != nullptr) {
    theirs.map->for_each(source, [&](const MapKey& key, const void* value) {
      void* copy = field.map->insert(empty, key);
      if (field.child == nullptr) return StoreValue(field, copy, LoadValue(theirs, value));
      static_cast<proto::Message*>(copy)->MergeFrom(*static_cast<const proto::Message*>(value));
    });
  } else if (field.is_cord) {
    field.mutable_cords(empty, field).MergeFrom(*theirs.FindCords(source));
  } else if (field.numbers != nullptr) {
    if (count == 0) return;
    std::memcpy(field.numbers->resize(empty, count), theirs.numbers->data(source),
                count * field.numbers->item_size);
  } else if (field.child == nullptr) {
    PointersOf<std::string>(empty, field).MergeFrom(StringsOf(source, theirs));
  } else {
    for (int index = 0; index < count; ++index) {
      const proto::Message& child = *FindChild(source, {theirs, {index, {}}});
      if (index < cleared) {
        field.reflection->AddMessage(&empty, field.descriptor)->MergeFrom(child);
      } else {  // AddMessage would fill a global table, which a refusal of memory breaks
        PointersOf<proto::Message>(empty, field)
            .UnsafeArenaAddAllocated(SharingCopy(child, empty.GetArena()).release());
      }
    }
  }
}

// A message like `to`'s, with nothing but a copy of `from` in that field. Payloads are shared.
MessagePtr CopyFor(const Container& to, const Container& from) {
  NoteContents(from.node, from.field);
  MessagePtr copy(to.message().New(to.node.arena()));
  GrowOrAbandon(copy, [&] { Fill(*copy, to.field, from.message(), from.field); });
  if (to.field.is_extension) PrepareExtension(to.message(), to.field);
  return copy;
}

template <class Number>
void SwapNumbers(proto::Message& first, const Field& ours, proto::Message& second,
                 const Field& theirs) {
  NumbersOf<Number>(first, ours).Swap(&NumbersOf<Number>(second, theirs));
}

// Swaps two fields of messages with the same owner, so no element moves.
void SwapStorage(proto::Message& first, const Field& ours, proto::Message& second,
                 const Field& theirs) {
  if (ours.map != nullptr) return SwapMaps(first, ours, second, theirs);
  if (ours.is_cord)
    return ours.mutable_cords(first, ours).Swap(&theirs.mutable_cords(second, theirs));
  switch (StorageOf(ours.value)) {
    case Descriptor::CPPTYPE_MESSAGE:
      return PointersOf<proto::Message>(first, ours)
          .Swap(&PointersOf<proto::Message>(second, theirs));
    case Descriptor::CPPTYPE_STRING:
      return PointersOf<std::string>(first, ours).Swap(&PointersOf<std::string>(second, theirs));
    case Descriptor::CPPTYPE_INT64:
      return SwapNumbers<int64_t>(first, ours, second, theirs);
    case Descriptor::CPPTYPE_UINT32:
      return SwapNumbers<uint32_t>(first, ours, second, theirs);
    case Descriptor::CPPTYPE_UINT64:
      return SwapNumbers<uint64_t>(first, ours, second, theirs);
    case Descriptor::CPPTYPE_FLOAT:
      return SwapNumbers<float>(first, ours, second, theirs);
    case Descriptor::CPPTYPE_DOUBLE:
      return SwapNumbers<double>(first, ours, second, theirs);
    case Descriptor::CPPTYPE_BOOL:
      return SwapNumbers<bool>(first, ours, second, theirs);
    default:
      return SwapNumbers<int32_t>(first, ours, second, theirs);
  }
}

Node::Children TakeChildren(const Container& from) {
  Node::Children taken;
  Node::Children& children = from.node.children;
  for (auto next = from.node.ChildrenFrom(&from.field);
       next != children.end() && next->first.first == &from.field;)
    taken.insert(taken.end(), children.extract(next++));
  return taken;
}

void GiveChildren(Node::Children taken, const Container& to) {
  while (!taken.empty()) {
    Node::Link link = taken.extract(taken.begin());
    Node& child = *link.mapped();
    link.key().first = child.field = &to.field;
    child.parent = Ref<Node>(&to.node);
    child.MoveTo(to.node.tree());
    to.node.children.insert(std::move(link));
  }
}

// As in generated code, references to these elements stay valid when the field is given others.
int ReusedCount(const Container& to) {
  return to.node.tree().is_exposed && to.field.map == nullptr ? ValueCount(to.message(), to.field)
                                                              : 0;
}

void RefillField(const Container& to, const proto::Message& source, const Field& theirs) {
  const int reused = ReusedCount(to);
  to.field.reflection->ClearField(&to.message(), to.field.descriptor);
  GrowOrAbandon(to.node, [&] { Fill(to.message(), to.field, source, theirs, reused); });
}

void SwapFields(const Container& first, const Container& second) {
  constexpr const char* kCall = "mutable_%()->Swap()";
  if (&first.node == &second.node && &first.field == &second.field) return;
  if (first.Contains(second.node) || second.Contains(first.node))
    Fail(TFN_BAD_OWNERSHIP, "Swap() cannot exchange a field with one that it contains");
  RequireRoom(first, second, "Swap()");
  RequireRoom(second, first, "Swap()");
  Edit ours(kCall, &first.field), theirs(kCall, &second.field);
  ours.Resizes(first.node, first.field);
  theirs.Resizes(second.node, second.field);
  for (const auto& [one, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    one->node.MarkExtensionsSeen(other->node.extensions_seen);
    one->node.tree().Absorb(other->node.tree());
    one->node.RaiseChildren(&one->field);
    one->node.ForgetKeys(&one->field);
    if (one->field.is_extension) PrepareExtension(one->message(), one->field);
  }
  const bool can_move =
      kSwapsAnyMaps || first.field.map == nullptr || &first.field == &second.field;
  if (can_move && first.node.SharesOwnerWith(second.node)) {
    NoteSwap(first.node, first.field, second.node, second.field);
    SwapStorage(first.message(), first.field, second.message(), second.field);
    Node::Children for_second = TakeChildren(first);
    GiveChildren(TakeChildren(second), first);
    return GiveChildren(std::move(for_second), second);
  }
  ours.Clears(first.node, first.field);
  theirs.Clears(second.node, second.field);
  const MessagePtr for_first = ReusedCount(first) == 0 ? CopyFor(first, second) : nullptr;
  MessagePtr for_second = CopyFor(second, first);
  NoteCopyingSwap(first.node, first.field, second.node, second.field);
  ours.Commit();
  theirs.Commit();
  for_first ? SwapStorage(first.message(), first.field, *for_first, first.field)
            : RefillField(first, second.message(), second.field);
  SwapStorage(second.message(), second.field, *for_second, second.field);
  DiscardSwapped(second.node, std::move(for_second));
}

void CopyField(const Container& to, const Container& from) {
  if (&to.node == &from.node && &to.field == &from.field) return;
  RequireRoom(to, from, "CopyFrom()");
  Edit edit("mutable_%()->CopyFrom()", &to.field);
  edit.Resizes(to.node, to.field).Clears(to.node, to.field);
  const int reused = ReusedCount(to);
  const bool has_writers = from.node.tree().has_writers;
  const bool must_copy =
      reused == 0 || has_writers || to.Contains(from.node) || from.Contains(to.node);
  if (!must_copy) NoteContents(from.node, from.field);
  const MessagePtr copy = must_copy ? CopyFor(to, from) : nullptr;
  if (has_writers) CopyMutablePayloads(*to.node.type, *copy);
  to.node.MarkExtensionsSeen(from.node.extensions_seen);
  edit.Commit();
  if (reused == 0) return SwapStorage(to.message(), to.field, *copy, to.field);
  RefillField(to, copy ? *copy : from.message(), copy ? to.field : from.field);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_swap_fields(tfn_handle first, int32_t first_field, tfn_handle second,
                           int32_t second_field) {
  return Locked([&] {
    const Container ours(Writable(first), first_field);
    SwapFields(ours, {Writable(second), second_field});
    return TFN_OK;
  });
}

tfn_result tfn_copy_field(tfn_handle message, int32_t field, tfn_handle source,
                          int32_t source_field) {
  return Locked([&] {
    const Container to(Writable(message), field);
    CopyField(to, {Readable(source), source_field});
    return TFN_OK;
  });
}
