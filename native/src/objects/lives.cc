// Making, moving, assigning and destroying C++ objects.
#include "objects/lives.h"

#include "messages/swap.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/bulk.h"

namespace tfn {
namespace {

// What an object has when its move constructor, which may not throw, could give it nothing else.
Facade failed_move;

void FreeOwned(Facade& facade) {
  (void)SlotOf(facade.handle);
  if (!facade.is_kept) return facade.Free();
  // The program has destroyed an object that it had given away, as unsafe_arena_ calls allow.
  facade.object = nullptr;
  if (facade.message != nullptr) {
    facade.SetKept(false);
    facade.Free();
  }
}

// Whether nothing else would notice if the message went with its facade to another object.
bool CanChangeObject(const Facade& facade) {
  const Slot& slot = SlotOf(facade.handle);
  return !facade.is_kept && slot.next == &slot && facade.fields == nullptr;
}

Facade& SwappedOut(const Facade& source, tfn_object* object) {
  const Type& type = *Readable(source.handle).type;
  RequireNoReaders(source.node->tree());
  Facade& made = OwnedFacade(
      *TopNode(type, MessagePtr(type.prototype->New()), nullptr, kMessageBulk), object);
  try {
    SwapMessages(made.handle, source.handle, "a move");
  } catch (...) {
    made.Free();
    throw;
  }
  return made;
}

Facade& Moved(Facade& from, tfn_object* object, tfn_object* source) {
  if (!CanChangeObject(from)) {
    try {
      if (Readable(from.handle).arena() == nullptr) return SwappedOut(from, object);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a pinned or const one is copied
    } catch (const std::bad_alloc&) {
      if (from.is_kept) throw;
    }
  }
  if (from.is_kept) {
    const Node& node = Readable(from.handle);
    return OwnedFacade(
        *TopNode(*node.type, IndependentCopy(node, nullptr), nullptr, KnownBulk(node)), object);
  }
  *source = nullptr;
  from.object = object;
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
  KeepStrings(node, nullptr);
  node.message->Clear();
  GrowOrAbandon(node, [&] { node.message->MergeFrom(contents); });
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
  Locked([&] { return FreeOwned(Behind(*object)), TFN_OK; });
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
    const Facade* facade = WithLock([&]() -> const Facade* {
      Node& node = Readable(message);
      type = node.type;
      if (node.is_default) return nullptr;
      return &FacadeOf(node, (FlagsOf(message) & ~flags & TFN_CONST) != 0);
    });
    return AddressOf((facade != nullptr ? *facade : DefaultFacade(*type)).object);
  });
}

tfn_result tfn_object_default(int32_t type, int32_t string_layout) {
  return Guarded([&] {
    RequireStringLayout(string_layout);
    return AddressOf(DefaultFacade(TypeById(type)).object);
  });
}

tfn_result tfn_object_take(tfn_handle message) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    Facade& facade = FacadeOf(node, false);
    if (node.owns_message) facade.SetKept(false);
    return AddressOf(facade.object);
  });
}

tfn_result tfn_object_keep(tfn_facade* facade) {
  return Locked([&] {
    if (!Readable(Behind(facade).handle).parent) Fail(TFN_BAD_OWNERSHIP, "it has no parent");
    Behind(facade).SetKept(true);
    return TFN_OK;
  });
}

tfn_result tfn_object_assign(tfn_handle message, tfn_handle source) {
  return Locked([&] { return Assign(message, source), TFN_OK; });
}

TFN_HOT tfn_result tfn_object_move_assign(tfn_handle message, tfn_handle source) {
  return Locked([&] {
    const Node& node = Readable(message);
    const Node& from = Readable(source);
    const bool can_swap = node.arena() == from.arena() && (FlagsOf(source) & TFN_CONST) == 0 &&
                          !node.Contains(from) && !from.Contains(node);
    can_swap ? SwapMessages(message, source, "a move") : Assign(message, source);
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

void tfn_field_drop(tfn_field* field) {
  Locked([&] { return FreeOwned(Behind(field->owner)), TFN_OK; });
}
