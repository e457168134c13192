#include "ownership/facade.h"

#include <algorithm>

#include "base/pool.h"
#include "ownership/handle.h"
#include "values/value.h"

namespace tfn {
namespace {

Pool<Facade> facade_pool([] { return new Facade[Pool<Facade>::kBatch]; });

Pool<FieldFacade> field_pool([] { return new FieldFacade[Pool<FieldFacade>::kBatch]; });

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

// A light facade that is in no list yet. `field` is null for a top-level message.
Facade& NewFacade(const Type& type, const proto::Message& message, const Field* field) {
  Thread& thread = ThisThread();
  facade_pool.Reserve(thread.free_facades);
  Facade& facade = *thread.free_facades.first;
  facade.key_kind = Facade::kNoKey;
  if (field != nullptr && field->map != nullptr) {
    const MapKey key = KeyOfEntry(*field, EntryOfValue(*field, &message));
    const bool is_text = field->key->cpp_type() == Descriptor::CPPTYPE_STRING;
    if (is_text) {
      new (facade.key) std::string(key.text);  // the last step that can fail
    } else {
      new (facade.key + sizeof facade.key - sizeof(int64_t)) int64_t(key.number);
    }
    facade.key_kind = is_text ? Facade::kTextKey : Facade::kNumberKey;
  }
  facade_pool.Take(thread.free_facades);
  facade.cell = &facade;
  facade.has_other_object = false;
  facade.type = &type;
  facade.field = field;
  facade.read_only = false;
  facade.is_kept = true;
  return facade;
}

// A handle must have been reserved.
void Attach(Facade& facade, Node& node) {
  const uint32_t flags =
      kOfObject | (facade.is_kept ? kKeptByTree : 0) | (facade.read_only ? TFN_CONST : 0);
  facade.node = Ref<Node>(&node);
  facade.message.store(node.message, std::memory_order_release);
  node.facades[facade.read_only ? 1 : 0] = &facade;
  node.tree().is_exposed = true;
  if (facade.is_kept) AddLive(node.tree().facades, facade);
  __atomic_store_n(&facade.handle, NewHandle(node, flags), __ATOMIC_RELEASE);
}

Facade& NewLight(Facade& parent, const Field& field, const proto::Message& child) {
  Facade& light = NewFacade(*field.child, child, &field);
  light.parent = &parent;
  light.message.store(&child, std::memory_order_release);
  return light;
}

void Raise(Facade& light) {
  Facade& parent = *light.parent;
  const Ref<Node> node = parent.node->HeldChild(*light.type, light.field, light.message);
  node->StopCounting();  // no handle of the program's holds it
  ReserveHandle();
  TrimEnded(node->tree().facades);
  if (light.field->cardinality == TFN_REPEATED) {
    FieldFacade& elements = parent.FieldFor(*light.field);
    elements.seen()->Put(light.last_index, &light);
    --elements.light_count;
  } else {
    std::atomic<Facade*>* link = &parent.lights;
    while (*link != &light) link = &link->load()->sibling;
    link->store(light.sibling, std::memory_order_release);
  }
  Attach(light, *node);
}

// The facade of a child that may not be light, or null if it may.
Facade* UnlessLight(Facade& parent, const Field& field, const proto::Message& child, bool may_be) {
  if (may_be && !parent.read_only && (!parent.node || !parent.node->FindChild(&field, &child)))
    return nullptr;
  Node& above = Readable(parent.Raised());
  Node* held = above.FindChild(&field, &child);
  const Ref<Node> node =
      held != nullptr ? Ref<Node>(held) : above.Child(*field.child, &field, &child);
  if (node->references() == 1) node->StopCounting();
  return &FacadeOf(*node, parent.read_only);
}

template <class Visit>
void ForEachLight(const Facade& facade, Visit&& visit) {
  for (Facade* light = facade.lights.load(std::memory_order_relaxed); light != nullptr;)
    visit(*std::exchange(light, light->sibling.load(std::memory_order_relaxed)));
  for (const FieldFacade* one = facade.fields.load(std::memory_order_relaxed); one != nullptr;
       one = one->next) {
    const FieldFacade::Seen* seen = one->seen();
    for (size_t index = 0; one->light_count > 0 && index < seen->count; ++index) {
      if (Facade* light = seen->LightAt(index)) visit(*light);
    }
  }
}

FieldFacade::Seen& RoomFor(FieldFacade& elements, size_t count) {
  FieldFacade::Seen* seen = elements.seen();
  if (seen != nullptr && seen->count >= count) return *seen;
  auto larger = std::make_unique<FieldFacade::Seen>();
  larger->count = std::max(count, seen != nullptr ? 2 * seen->count : 0);
  larger->memory = std::make_unique<uintptr_t[]>(larger->count);
  larger->slots = larger->memory.get();
  const Facade& any = elements.facade();
  larger->to_object = reinterpret_cast<uintptr_t>(&any.cell) - reinterpret_cast<uintptr_t>(&any) -
                      FieldFacade::Seen::kIsLight;
  if (seen != nullptr) std::copy_n(seen->slots, seen->count, larger->slots);
  larger->older.reset(seen);
  elements.set_seen(larger.get());
  return *larger.release();
}

}  // namespace

const Facade& Facade::Anchor() const {
  const Facade* anchor = this;
  while (anchor->known_handle() == 0 && anchor->parent != nullptr) anchor = anchor->parent;
  if (anchor->known_handle() != 0) return *anchor;
  Fail(TFN_STALE,
       "this message has gone with its last owner, or was moved from one that could not be read");
}

const proto::Message& Facade::Hold() const {
  Readable(Anchor().handle);
  return *message.load(std::memory_order_relaxed);
}

tfn_handle Facade::Raised() {
  if (const tfn_handle known = known_handle()) return known;
  Hold();
  if (handle != 0) return handle;  // another thread was first
  parent->Raised();
  Raise(*this);
  return handle;
}

FieldFacade& Facade::FieldFor(const Field& wanted) {
  if (FieldFacade* found = FindField(wanted.descriptor->number())) return *found;
  FieldFacade& made = field_pool.Take(ThisThread().free_fields);
  static_cast<tfn_field&>(made) = {&made, this, wanted.descriptor->number(), made.swaps, nullptr};
  made.field = &wanted;
  made.light_count = 0;
  made.was_raised = false;
  made.next = fields.load(std::memory_order_relaxed);
  fields.store(&made, std::memory_order_release);
  return made;
}

[[gnu::noinline]] void Facade::RaiseChildren(const Field* only, int first) {
  for (Facade* light = lights.load(std::memory_order_relaxed); light != nullptr;) {
    Facade& one = *std::exchange(light, light->sibling.load(std::memory_order_relaxed));
    if (only == nullptr || only == one.field) Raise(one);
  }
  for (FieldFacade* one = fields.load(std::memory_order_relaxed); one != nullptr; one = one->next) {
    if (one->light_count == 0 || (only != nullptr && only != one->field)) continue;
    const FieldFacade::Seen& seen = *one->seen();
    const size_t end = std::min<size_t>(seen.count, ValueCount(*message.load(), *one->field));
    for (size_t index = first; index < end; ++index) {
      if (Facade* light = seen.LightAt(index)) Raise(*light);
    }
    if (first == 0) one->was_raised = true;
  }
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

[[gnu::noinline]] void Facade::End() {
  message.store(nullptr, std::memory_order_relaxed);
  ForgetKeys(nullptr);
  ForEachLight(*this, [](Facade& light) { light.End(); });
  if (!is_kept || !node) return;
  RemoveLive(node->tree().facades, *this);
  AddEnded(node->tree().facades, *this);
}

void Facade::NoteKey(const Field& map, const MapKey& changed, bool present) {
  const FieldFacade* found = FindField(map.descriptor->number());
  KeyList* keys = found != nullptr ? found->keys.load(std::memory_order_relaxed) : nullptr;
  if (keys == nullptr) return;
  try {
    present ? keys->Insert(map.map->find(*message.load(), changed)) : keys->Erase(changed);
  } catch (const std::bad_alloc&) {
    ForgetKeys(&map);
  }
}

void Facade::ForgetKeys(const Field* map) {
  for (FieldFacade* one = fields.load(std::memory_order_relaxed); one != nullptr; one = one->next) {
    KeyList* keys = one->keys.load(std::memory_order_relaxed);
    if (keys == nullptr || (map != nullptr && map != one->field)) continue;
    one->keys.store(nullptr, std::memory_order_relaxed);
    delete keys;
  }
}

void Facade::Free() {
  Thread& thread = ThisThread();
  message.store(nullptr, std::memory_order_relaxed);
  ForEachLight(*this, [](Facade& light) { light.Free(); });
  lights.store(nullptr, std::memory_order_relaxed);
  for (FieldFacade* next_one = fields.load(std::memory_order_relaxed); next_one != nullptr;) {
    FieldFacade& one = *std::exchange(next_one, next_one->next);
    delete one.seen();
    delete one.keys.load(std::memory_order_relaxed);
    one.set_seen(nullptr);
    one.keys.store(nullptr, std::memory_order_relaxed);
    one.payloads.reset();
    ++one.swaps;
    field_pool.Give(thread.free_fields, one);
  }
  fields.store(nullptr, std::memory_order_relaxed);
  if (is_kept && has_other_object) delete other_object;
  if (key_kind == kTextKey) std::destroy_at(reinterpret_cast<std::string*>(key));
  parent = nullptr;
  const bool rests = is_kept && node && node->field == nullptr && !node->stale();
  if (node) {
    if (Facade*& known = node->facades[read_only ? 1 : 0]; known == this) known = nullptr;
    if (!is_kept && Watching(TFN_WATCH_LEAKS)) listener->released(handle);
    FreeSlot(thread, *FindSlot(std::exchange(handle, 0)));
    node->ReleaseOneOfSeveral();
    node = {};
  }
  // A reference may have outlived the temporary Ptr that it came from. Until its facade is reused,
  // it throws.
  Facade* freed = this;
  if (rests) std::swap(freed, thread.resting_facades[thread.rested++ % Thread::kResting]);
  if (freed != nullptr) facade_pool.Give(thread.free_facades, *freed);
}

void Facade::FailEnded() const {
  WithLock([&] { Readable(Anchor().handle); });
  Fail(TFN_STALE, "this message has ended");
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
  ReserveHandle();
  Facade& facade = NewFacade(*node.type, *node.message, node.field);
  facade.read_only = read_only;
  Attach(facade, node);
  return facade;
}

Facade& FacadeOf(Facade& parent, const Field& field, const proto::Message& child) {
  const proto::Message& message = parent.Hold();
  if (Facade* light = parent.FindLight(&child)) return *light;
  const bool is_short = field.map == nullptr || field.map->size(message) <= kSmallMap;
  if (Facade* held = UnlessLight(parent, field, child, is_short)) return *held;
  Facade& light = NewLight(parent, field, child);
  light.sibling.store(parent.lights.load(std::memory_order_relaxed), std::memory_order_relaxed);
  parent.lights.store(&light, std::memory_order_release);
  return light;
}

Facade& FacadeOf(FieldFacade& elements, int64_t position) {
  const Field& field = *elements.field;
  const proto::Message& message = elements.facade().Hold();
  const int count = ValueCount(message, field);
  RequireIndex(field, position, count, count);
  const auto index = static_cast<int>(position);
  const FieldFacade::Seen& seen = RoomFor(elements, count);
  if (Facade* light = seen.LightAt(index)) return *light;
  const proto::Message& child = *FindChild(message, {field, {index, {}}});
  Facade* held = UnlessLight(elements.facade(), field, child, !elements.was_raised);
  Facade& facade = held != nullptr ? *held : NewLight(elements.facade(), field, child);
  facade.last_index = index;
  seen.Put(index, &facade, held == nullptr);
  if (held == nullptr) ++elements.light_count;
  return facade;
}

Facade& OwnedFacade(Node& node, tfn_object* object) {
  if (node.facades[0] != nullptr || !node.owns_message)
    Fail(TFN_BAD_OWNERSHIP, "a new object needs a new top-level message on the heap");
  ReserveHandle();
  Facade& facade = NewFacade(*node.type, *node.message, nullptr);
  facade.is_kept = false;
  facade.SetObject(object);
  Attach(facade, node);
  return facade;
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

}  // namespace tfn
