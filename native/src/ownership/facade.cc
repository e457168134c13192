#include "ownership/facade.h"

#include <utf8_validity.h>

#include <algorithm>

#include "base/pool.h"
#include "ownership/handle.h"
#include "values/elements.h"
#include "values/value.h"

namespace tfn {
namespace {

using NumberEntry = std::pair<int64_t, tfn_object>;
using TextEntry = std::pair<std::string, tfn_object>;

Pool<Facade> facade_pool([] { return new Facade[Pool<Facade>::kBatch]; });

void AddLive(Facades& list, Facade& facade) {
  facade.previous = nullptr;
  facade.next = std::exchange(list.live, &facade);
  if (facade.next != nullptr) facade.next->previous = &facade;
  list.most_live = std::max(list.most_live, ++list.live_count);
}

void RemoveLive(Facades& list, const Facade& facade) {
  (facade.previous != nullptr ? facade.previous->next : list.live) = facade.next;
  if (facade.next != nullptr) facade.next->previous = facade.previous;
  --list.live_count;
}

void AddEnded(Facades& list, Facade& facade) {
  facade.next = nullptr;
  (list.ended != nullptr ? list.last_ended->next : list.ended) = &facade;
  list.last_ended = &facade;
  ++list.ended_count;
}

void FreeOldestEnded(Facades& list) {
  --list.ended_count;
  std::exchange(list.ended, list.ended->next)->Free();
}

// A generated class keeps cleared children for reuse, so ported code may still point at one. Ended
// objects stay, and throw, for at least as many messages as such a class could have kept.
void TrimEnded(Facades& list) {
  constexpr uint32_t kAlwaysKept = 256;
  while (list.ended_count > uint64_t{2} * list.most_live + kAlwaysKept) FreeOldestEnded(list);
}

void GiveObject(Facade& facade, const Node& node) {
  const Field* field = node.field;
  if (field == nullptr || field->map == nullptr) {
    facade.housing = Facade::kAlone;
    facade.object = new tfn_object(&facade);
    return;
  }
  const MapKey key = KeyOfEntry(*field, EntryOfValue(*field, node.message));
  const bool is_text = field->key->cpp_type() == Descriptor::CPPTYPE_STRING;
  facade.housing = is_text ? Facade::kAfterText : Facade::kAfterNumber;
  facade.object = is_text ? &(new TextEntry(key.text, &facade))->second
                          : &(new NumberEntry(key.number, &facade))->second;
}

void DeleteObject(const Facade& facade) {
  switch (facade.housing) {
    case Facade::kAlone:
      return delete facade.object;
    case Facade::kAfterNumber:
      return delete static_cast<NumberEntry*>(facade.entry());
    case Facade::kAfterText:
      return delete static_cast<TextEntry*>(facade.entry());
  }
}

Facade& NewFacade(Node& node, bool read_only, bool is_kept, tfn_object* object) {
  Thread& thread = ThisThread();
  Tree& tree = node.tree();
  ReserveHandle();
  facade_pool.Reserve(thread.free_facades);
  if (Facade& next = *thread.free_facades.first; is_kept) {
    GiveObject(next, node);  // the last step that can fail
  } else {
    next.housing = Facade::kAlone;
    next.object = object;
  }
  Facade& facade = facade_pool.Take(thread.free_facades);
  facade.handle =
      NewHandle(node, kOfObject | (is_kept ? kKeptByTree : 0) | (read_only ? TFN_CONST : 0), thread);
  facade.type = node.type;
  facade.read_only = read_only;
  facade.is_kept = is_kept;
  facade.node = Ref<Node>(&node);
  facade.message.store(node.message, std::memory_order_release);
  node.facades[read_only ? 1 : 0] = &facade;
  tree.is_exposed = true;
  if (is_kept) AddLive(tree.facades, facade);
  return facade;
}

void RequireValid(const Field& field, const std::string& text) {
  if (!utf8_range::IsStructurallyValid(text))
    Fail(TFN_ENCODE_FAILED, field.label, ": invalid UTF-8 was written through a std::string*");
}

}  // namespace

FieldFacade::FieldFacade(Facade& facade, const Field& field, FieldFacade* next)
    : tfn_field{this, &facade, field.descriptor->number()}, field(field), next(next) {}

FieldFacade::~FieldFacade() {
  delete seen.load();
  delete keys.load();
}

FieldFacade& Facade::FieldFor(const Field& field) {
  if (FieldFacade* found = FindField(field.descriptor->number())) return *found;
  auto* made = new FieldFacade(*this, field, fields.load(std::memory_order_relaxed));
  fields.store(made, std::memory_order_release);
  return *made;
}

void* Facade::entry() const {
  return reinterpret_cast<char*>(object) -
         (housing == kAfterText ? sizeof(std::string) : sizeof(int64_t));
}

void Facade::SetKept(bool kept) {
  if (kept == is_kept) return;
  kept ? AddLive(node->tree().facades, *this) : RemoveLive(node->tree().facades, *this);
  is_kept = kept;
  SetKeptByTree(SlotOf(handle), kept);
}

void Facade::MoveTo(Tree& from, Tree& to) {
  if (!is_kept) return;
  RemoveLive(from.facades, *this);
  AddLive(to.facades, *this);
}

void Facade::End() {
  message.store(nullptr, std::memory_order_relaxed);
  ForgetKeys(nullptr);
  if (!is_kept) return;
  RemoveLive(node->tree().facades, *this);
  AddEnded(node->tree().facades, *this);
}

void Facade::NoteKey(const Field& map, const MapKey& key, bool present) {
  const FieldFacade* field = FindField(map.descriptor->number());
  KeyList* keys = field != nullptr ? field->keys.load(std::memory_order_relaxed) : nullptr;
  if (keys != nullptr && (present || !keys->Erase(key))) ForgetKeys(&map);
}

void Facade::ForgetKeys(const Field* map) {
  for (FieldFacade* one = fields.load(std::memory_order_relaxed); one != nullptr; one = one->next) {
    KeyList* keys = one->keys.load(std::memory_order_relaxed);
    if (keys == nullptr || (map != nullptr && map != &one->field)) continue;
    one->keys.store(nullptr, std::memory_order_relaxed);
    delete keys;
  }
}

void Facade::Free() {
  Thread& thread = ThisThread();
  if (Facade*& known = node->facades[read_only ? 1 : 0]; known == this) known = nullptr;
  message.store(nullptr, std::memory_order_relaxed);
  for (FieldFacade* one = fields.load(std::memory_order_relaxed); one != nullptr;)
    delete std::exchange(one, one->next);
  fields.store(nullptr, std::memory_order_relaxed);
  if (is_kept) DeleteObject(*this);
  if (!is_kept && Watching(TFN_WATCH_LEAKS)) listener->released(handle);
  Slot& slot = *FindSlot(std::exchange(handle, 0));
  Object& held = *slot.object;
  FreeSlot(thread, slot);
  held.Release();
  node = {};
  facade_pool.Give(thread.free_facades, *this);
}

void Facade::FailEnded() const {
  if (handle != 0) WithLock([&] { Readable(handle); });
  Fail(TFN_STALE, "this message has no contents: it was moved from one that could not be read");
}

[[gnu::noinline]] void DropFacades(Tree& tree) {
  Facades& list = tree.facades;
  while (list.ended != nullptr) FreeOldestEnded(list);
  while (Facade* facade = list.live) {
    RemoveLive(list, *facade);
    facade->Free();
  }
  list = {};
}

Facade& FacadeOf(Node& node, bool read_only) {
  if (Facade* known = node.facades[read_only ? 1 : 0]) return *known;
  TrimEnded(node.tree().facades);
  return NewFacade(node, read_only, true, nullptr);
}

Facade& FacadeOf(const Facade& parent, const Field& field, const proto::Message& child) {
  const Ref<Node> node = Readable(parent.handle).Child(*field.child, &field, &child);
  if (node->references() == 1) node->StopCounting();  // no handle of the program's holds it
  return FacadeOf(*node, parent.read_only);
}

Facade& OwnedFacade(Node& node, tfn_object* object) {
  if (node.facades[0] != nullptr || !node.owns_message)
    Fail(TFN_BAD_OWNERSHIP, "a new object needs a new top-level message on the heap");
  return NewFacade(node, false, false, object);
}

Facade& DefaultFacade(const Type& type) {
  if (Facade* known = type.default_facade.load(std::memory_order_acquire)) return *known;
  if (type.unit != nullptr) KeepForGood(*type.unit);
  return *WithLock([&] {
    Tree& tree = NewTree(0);
    Facade* made = &FacadeOf(*DefaultNode(tree, type), true);
    Facade* first = nullptr;
    if (!type.default_facade.compare_exchange_strong(first, made)) return first;
    ++tree.handles;  // so that the tree keeps it for good
    return made;
  });
}

void RequireValidText(const Node& node) {
  std::string unused;
  for (const Field& field : node.type->fields) {
    if (!field.value_form.checks_utf8) continue;
    if (field.map != nullptr) {
      field.map->for_each(*node.message, [&](const MapKey&, const void* value) {
        RequireValid(field, *static_cast<const std::string*>(value));
      });
    } else if (field.cardinality == TFN_REPEATED && !field.is_cord) {
      for (const std::string& text : StringsOf(*node.message, field)) RequireValid(field, text);
    } else if (!field.is_cord) {
      RequireValid(field,
                   node.reflection().GetStringReference(*node.message, field.descriptor, &unused));
    }
  }
  for (const auto& [place, child] : node.children) RequireValidText(*child);
}

void KeepStrings(const Node& node, const Field* field) {
  if (!node.tree().is_exposed) return;
  for (const Field& one : node.type->fields) {
    if ((field == nullptr || field == &one) && one.value_type == Descriptor::CPPTYPE_STRING &&
        one.cardinality == TFN_SINGULAR && one.oneof == nullptr && !one.is_cord)
      EmptyString(*node.message, one);
  }
}

}  // namespace tfn
