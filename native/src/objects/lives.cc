// Making, moving, assigning and destroying C++ objects.
#include "objects/lives.h"

#include "objects/swap.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/lent_text.h"
#include "values/size_estimate.h"

namespace tfn {
namespace {

// What an object has when its move constructor, which may not throw, could give it nothing else.
Facade failed_move;

void FreeOwned(Facade& facade) {
  (void)SlotOf(facade.Anchor().handle);
  if (!facade.is_kept) return facade.Free();
  // The program has destroyed an object of its own that it had lent to a parent.
  facade.has_other_object = false;
}

Facade& SwappedOut(Facade& source, tfn_object* object) {
  const Type& type = *source.type;
  Facade& made = OwnedFacade(
      *TopNode(type, MessagePtr(type.prototype->New()), nullptr, kMessageOverhead), object);
  made.node->NoteFits(kMaxDepth);  // it is empty
  try {
    *object = &made;
    SwapObjects(made, source, "a move");
  } catch (...) {
    *object = &failed_move;
    made.Free();
    throw;
  }
  return Behind(*object);
}

Facade& Moved(Facade& from, tfn_object* object, tfn_object* source) {
  const bool is_programs = !from.is_kept && from.has_other_object;
  if (!CanChangeObject(from) || from.fields != nullptr) {
    try {
      if (from.Hold().GetArena() == nullptr) return SwappedOut(from, object);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a pinned or const one is copied
    } catch (const std::bad_alloc&) {
      if (!is_programs) throw;
    }
  }
  if (!is_programs) {
    const Node& node = Readable(from.Raised());
    return OwnedFacade(
        *TopNode(*node.type, IndependentCopy(node, nullptr), nullptr, KnownSizeEstimate(node)),
        object);
  }
  *source = nullptr;
  from.SetObject(object);
  return from;
}

void Assign(tfn_handle message, tfn_handle source) {
  Node& node = Writable(message);
  const Node& from = Readable(source);
  RequireType(from, *node.type, "CopyFrom()");
  if (&from == &node) return;
  RequireFits(from, node.Depth(), "CopyFrom()");
  Edit edit("CopyFrom()");
  edit.Replaces(node);
  const bool must_copy = node.Contains(from) || from.Contains(node) || HasMutablePayload(from);
  const MessagePtr copy = must_copy ? IndependentCopy(from, nullptr) : nullptr;
  const proto::Message& contents = copy ? *copy : *from.message;
  node.MarkExtensionsSeen(from.extensions_seen);
  edit.Commit();
  Refill(node, contents);
}

}  // namespace

void RequireStringLayout(int32_t layout) {
  if (layout == TFN_STRING_LAYOUT) return;
  Fail(TFN_ABI_MISMATCH,
       "message values and references share std::strings with libtfnative, which was built with "
       "another standard library: build with the same one, or use only tfnative::Ptr");
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_object_make(tfn_object* object, tfn_handle handle, int32_t string_layout) {
  return Locked([&] {
    RequireStringLayout(string_layout);
    Facade& made = OwnedFacade(Writable(handle, 0), &Required(object, "object"));
    tfn_facade* first = nullptr;
    if (__atomic_compare_exchange_n(object, &first, &made, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      return AddressOf(&made);
    made.Free();
    return AddressOf(first);
  });
}

void tfn_object_drop(tfn_object* object) {
  if (*object == nullptr || *object == &failed_move) return;
  Facade& facade = Behind(*object);
  Locked([&] { return FreeOwned(facade), TFN_OK; });
  if (object == &facade.cell) ThisThread().destroyed_cell = static_cast<void*>(object);
}

tfn_result tfn_object_delete(void* object) {
  return std::exchange(ThisThread().destroyed_cell, nullptr) != object ? 1 : 0;
}

tfn_handle tfn_object_handle(tfn_facade* facade) {
  return Locked([&] {
    const tfn_handle handle = Behind(facade).Raised();
    NoteHandleShown(Behind(facade));
    return handle;
  });
}

void tfn_object_move(tfn_object* object, tfn_object* source) {
  *object = *source == nullptr ? nullptr : &failed_move;
  if (*source == *object) return;
  Locked([&] { return *object = &Moved(Behind(*source), object, source), TFN_OK; });
}

tfn_result tfn_object_of(tfn_handle message, uint32_t flags, int32_t string_layout) {
  return Guarded([&] {
    RequireStringLayout(string_layout);
    const Type* type = nullptr;
    Facade* facade = WithLock([&]() -> Facade* {
      Node& node = Readable(message);
      type = node.type;
      if (node.is_default) return nullptr;
      return &FacadeOf(node, (FlagsOf(message) & ~flags & TFN_CONST) != 0);
    });
    return AddressOf((facade != nullptr ? *facade : DefaultFacade(*type)).object());
  });
}

tfn_result tfn_object_default(int32_t type, int32_t string_layout) {
  return Guarded([&] {
    RequireStringLayout(string_layout);
    return AddressOf(DefaultFacade(TypeById(type)).object());
  });
}

tfn_result tfn_object_take(tfn_handle message) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    Facade& facade = FacadeOf(node, false);
    if (node.owns_message) facade.SetKept(false);
    return AddressOf(facade.object());
  });
}

tfn_result tfn_object_keep(tfn_facade* facade) {
  return Locked([&] {
    if (!Readable(Behind(facade).Raised()).parent) Fail(TFN_BAD_OWNERSHIP, "it has no parent");
    Behind(facade).SetKept(true);
    return TFN_OK;
  });
}

tfn_result tfn_object_assign(tfn_handle message, tfn_handle source) {
  return Locked([&] { return Assign(message, source), TFN_OK; });
}

tfn_result tfn_object_swap(tfn_facade* first, tfn_facade* second) {
  return Locked([&] { return SwapObjects(Behind(first), Behind(second), "Swap()"), TFN_OK; });
}

tfn_result tfn_object_move_assign(tfn_facade* facade, tfn_facade* source) {
  return Locked([&] {
    if (SwapLightly(Behind(facade), Behind(source))) return TFN_OK;
    const tfn_handle to = Behind(facade).Raised(), from = Behind(source).Raised();
    const Node &ours = Readable(to), &theirs = Readable(from);
    const bool can_swap = ours.arena() == theirs.arena() && !Behind(source).read_only &&
                          !ours.Contains(theirs) && !theirs.Contains(ours);
    can_swap ? SwapMessages(to, from, "a move", AcrossOwners::kRefills) : Assign(to, from);
    return TFN_OK;
  });
}

tfn_result tfn_field_new(int32_t type, int32_t field, int32_t string_layout) {
  return Locked([&] {
    RequireStringLayout(string_layout);
    const Type& found = TypeById(type);
    const Field& wanted = found.field(field);
    Facade& made = OwnedFacade(*TopNode(found, MessagePtr(found.prototype->New())), nullptr);
    made.node->tree().lends_text = true;
    try {
      return AddressOf(static_cast<tfn_field*>(&made.FieldFor(wanted)));
    } catch (...) {
      made.Free();
      throw;
    }
  });
}

tfn_result tfn_field_move_assign(tfn_field* field, tfn_field* source) {
  tfn_handle to = 0, from = 0;
  const tfn_result can_swap = Locked([&] {
    to = Behind(field->owner).Raised();
    from = Behind(source->owner).Raised();
    return Readable(to).arena() == Readable(from).arena() ? 1 : 0;
  });
  if (can_swap < 0) return can_swap;
  return (can_swap != 0 ? tfn_swap_fields : tfn_copy_field)(to, field->number, from,
                                                            source->number);
}

void tfn_field_drop(tfn_field* field) {
  Locked([&] { return FreeOwned(Behind(field->owner)), TFN_OK; });
}
