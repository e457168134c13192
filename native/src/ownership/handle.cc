#include "ownership/handle.h"

#include <absl/base/no_destructor.h>

#include <algorithm>
#include <vector>

#include "ownership/address.h"
#include "ownership/loan.h"

namespace tfn {
namespace {

constexpr uint32_t kNoSlot = UINT32_MAX;
constexpr uint32_t kLastGeneration = INT32_MAX;

struct Slot {
  Object* object = nullptr;
  uint32_t generation = 1;
  uint32_t flags_or_next_free = 0;
};

absl::NoDestructor<std::vector<Slot>> slots;
uint32_t first_free = kNoSlot;

Slot& SlotOf(tfn_handle handle) {
  const auto index = static_cast<uint32_t>(handle);
  if (index < slots->size()) {
    Slot& slot = (*slots)[index];
    if (slot.generation == handle >> 32 && slot.object != nullptr) return slot;
  }
  if (handle == 0) Fail(TFN_BAD_HANDLE, "the pointer is null");
  Fail(TFN_BAD_HANDLE, "handle ", handle, " was released, or never came from this library");
}

Node* AsNode(Object& object) {
  return object.family() == Object::kNode ? static_cast<Node*>(&object) : nullptr;
}

Node& NodeOf(tfn_handle handle) {
  Node* node = AsNode(ObjectOf(handle));
  if (node == nullptr) Fail(TFN_BAD_TYPE, "the handle names neither a message nor an arena");
  return *node;
}

void RequireLive(const Node& node) {
  if (node.stale()) {
    Fail(TFN_STALE, "this ", node.name(), " pointer is stale: ", node.ended_by.Describe(),
         " ended it");
  }
}

void Attach(tfn_handle handle, uint32_t flags, Object& object) {
  if ((flags & TFN_BUILDER) != 0) static_cast<Node&>(object).builders.push_back(handle);
  object.Retain();
}

void Detach(tfn_handle handle, uint32_t flags, Object& object) {
  if ((flags & TFN_BUILDER) != 0) {
    auto& builders = static_cast<Node&>(object).builders;
    *std::find(builders.rbegin(), builders.rend(), handle) = builders.back();
    builders.pop_back();
  }
  object.Release();
}

// What closing the handle frees, if anything.
Node* OwnedBy(Node& node, uint32_t flags) {
  if ((flags & (kOwnsArray | kEndsLoan)) != 0) return node.parent.get();
  const bool top = node.kind != Node::kMessage || node.owns_message || node.transferable;
  return top && (flags & TFN_CONST) == 0 ? &node : nullptr;
}

void MakeStaleAlone(tfn_handle handle, const Node& node, const char* call) {
  const auto ended = MakeRef<Node>(node.kind, nullptr);
  ended->type = node.type;
  ended->End({call});
  Rebind(handle, *ended);
}

}  // namespace

void ReserveHandle() {
  if (first_free != kNoSlot) return;
  if (slots->size() == kNoSlot) Fail(TFN_NO_MEMORY, "too many handles");
  slots->push_back({nullptr, 1, kNoSlot});
  first_free = static_cast<uint32_t>(slots->size() - 1);
}

tfn_handle NewHandle(Object& object, uint32_t flags) {
  ReserveHandle();
  Slot& slot = (*slots)[first_free];
  const tfn_handle handle = static_cast<tfn_handle>(slot.generation) << 32 | first_free;
  Attach(handle, flags, object);
  first_free = std::exchange(slot.flags_or_next_free, flags);
  slot.object = &object;
  return handle;
}

void Rebind(tfn_handle handle, Object& object) {
  Slot& slot = SlotOf(handle);
  Attach(handle, slot.flags_or_next_free, object);
  Detach(handle, slot.flags_or_next_free, *std::exchange(slot.object, &object));
}

uint32_t FlagsOf(tfn_handle handle) { return SlotOf(handle).flags_or_next_free; }
Object& ObjectOf(tfn_handle handle) { return *SlotOf(handle).object; }

Node& LiveNode(tfn_handle handle, Node::Kind kind) {
  Node& node = NodeOf(handle);
  if (node.kind != kind) {
    Fail(TFN_BAD_TYPE, "expected ", kind == Node::kArena ? "an Arena" : "a message", ", not ",
         node.name());
  }
  RequireLive(node);
  if (open_lendings > 0 && kind == Node::kMessage) RequireNotLent(node, Access::kRead);
  return node;
}

const Node& Assignable(tfn_handle message) {
  const Node& node = NodeOf(message);
  return node.remains ? *node.remains : Readable(message);
}

void RequireNoReaders(Node& node) {
  if (node.Root().readers > 0) throw Busy{};
}

Node& Writable(tfn_handle message) {
  Node& node = Readable(message);
  if ((FlagsOf(message) & TFN_CONST) != 0) {
    Fail(TFN_READ_ONLY, "this ", node.name(),
         " is const: get it with a mutable_ accessor, or change a copy");
  }
  if (open_lendings > 0) RequireNotLent(node, Access::kWrite);
  RequireNoReaders(node);
#ifdef TFN_HOST_PROTOBUF
  // A host's reflection keeps a second copy of a map, which a write through a held value would
  // leave out of date.
  for (const Node* above = &node; above->field != nullptr; above = above->parent.get()) {
    if (above->field->map != nullptr) above->field->map->mark_changed(*above->parent->message);
  }
#endif
  ++Node::change_count;
  return node;
}

void RequireType(const Node& node, const Type& type, absl::string_view user) {
  if (node.type != &type) Fail(TFN_BAD_TYPE, user, " takes ", type.name, ", not ", node.name());
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_release(tfn_handle handle) {
  return Locked([&] {
    Slot& slot = SlotOf(handle);
    Object& object = *std::exchange(slot.object, nullptr);
    const uint32_t flags = slot.flags_or_next_free;
    // A slot retires with its last generation, so no handle is ever issued twice.
    if (slot.generation < kLastGeneration) {
      ++slot.generation;
      slot.flags_or_next_free = std::exchange(first_free, static_cast<uint32_t>(handle));
    }
    Detach(handle, flags, object);
    return TFN_OK;
  });
}

tfn_handle tfn_share(tfn_handle handle, uint32_t flags) {
  return Locked([&] {
    Node* node = AsNode(ObjectOf(handle));
    if (node == nullptr) return NewHandle(ObjectOf(handle));
    RequireLive(*node);
    if ((flags & TFN_CONST) != 0) return NewHandle(*node, flags & kPublicFlags);
    if ((FlagsOf(handle) & TFN_CONST) != 0) {
      Fail(TFN_READ_ONLY, "this ", node->name(), " is const, so it gives no mutable pointer");
    }
    if ((flags & TFN_BUILDER) != 0) return NewHandle(Readable(handle), TFN_BUILDER);
    return NewHandle(*node, FlagsOf(handle) & kOwnsArray);
  });
}

tfn_result tfn_flags(tfn_handle handle) {
  return Locked([&] { return FlagsOf(handle) & kPublicFlags; });
}

tfn_result tfn_close(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    if (node.remains) MakeStaleAlone(handle, node, "close()");
    if (NodeOf(handle).stale()) return TFN_OK;
    if (Node* owned = OwnedBy(node, FlagsOf(handle))) {
      RequireNoReaders(*owned);
      if (owned->kind == Node::kLoan) {
        EndLoan(*owned);
      } else if (!IsLent(*owned, Access::kRead)) {  // else it goes with its last handle
        owned->End({owned->kind == Node::kArena ? "Arena.close()" : "close()"});
      }
    }
    // A builder has just moved to a copy, and other handles have nothing to free.
    if (!NodeOf(handle).stale()) MakeStaleAlone(handle, NodeOf(handle), "close()");
    return TFN_OK;
  });
}

tfn_result tfn_set_null(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    // No other handle could end a scoped loan afterwards.
    if (!node.stale() && (FlagsOf(handle) & kEndsLoan) != 0 && ViewTermsOf(node) != Terms::kPins) {
      RequireNoReaders(node);
      EndLoan(*node.parent);
    }
    if (!node.stale() || node.remains) MakeStaleAlone(handle, node, "setNull()");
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

tfn_result tfn_address(tfn_handle handle) {
  return Locked([&] {
    Node& node = NodeOf(handle);
    RequireLive(node);
    if (node.kind == Node::kMessage) PublishAddress(node);
    const void* address = node.kind == Node::kMessage ? node.message : node.storage->address();
    return static_cast<tfn_result>(reinterpret_cast<uintptr_t>(address));
  });
}

tfn_result tfn_live_objects(void) {
  return Locked([] { return Object::live_count; });
}
