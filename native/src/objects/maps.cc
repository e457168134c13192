// Finding and visiting a map's entries as std::pairs.
#include "objects/lives.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/bulk.h"
#include "values/value.h"

namespace tfn {
namespace {

const void* Insert(tfn_handle message, const Place& place) {
  const Field& field = place.field;
  Node& node = Writable(message, kMessageBulk + place.key.text.size());
  RequireDepth(node.Depth() + field.levels(), field.label);
  const void* value = nullptr;
  RunInsertion(node, field, [&] { value = field.map->insert(*node.message, place.key); });
  node.NoteKey(field, place.key, true);
  return value;
}

[[gnu::noinline]] KeyList& ListKeys(FieldFacade& map) {
  return *WithLock([&] {
    const Node& node = Readable(map.owner->handle);
    map.field.Require(TFN_MAP);
    if (map.keys == nullptr) map.keys.store(new KeyList(*node.message, map.field));
    return map.keys.load();
  });
}

const void* EntryOf(const FieldFacade& map, KeyList::Item& item) {
  if (map.field.child == nullptr) return EntryOfValue(map.field, item.value);
  Facade* facade = item.facade.load(std::memory_order_acquire);
  if (facade == nullptr || !facade->StandsFor(item.value, map.facade())) {
    const auto& value = *static_cast<const proto::Message*>(item.value);
    facade = WithLock([&] { return &FacadeOf(map.facade(), map.field, value); });
    item.facade.store(facade, std::memory_order_release);
  }
  return facade->entry();
}

bool IsAt(const FieldFacade& map, KeyList& keys, size_t index, const void* entry) {
  return index < keys.size() && keys[index].value != nullptr && EntryOf(map, keys[index]) == entry;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

TFN_HOT tfn_result tfn_field_entry(tfn_field* field, const tfn_value* key, uint32_t flags) {
  return Locked([&]() -> tfn_result {
    const FieldFacade& map = Behind(field);
    const proto::Message& message = *Readable(field->owner->handle).message;
    map.field.Require(TFN_MAP);
    const Place place = CheckedPlace(message, map.field, key);
    const void* value = map.field.map->find(message, place.key);
    if (value == nullptr && (flags & TFN_CREATE) == 0) return 0;
    if (value == nullptr) value = Insert(field->owner->handle, place);
    if (map.field.child == nullptr) return AddressOf(EntryOfValue(map.field, value));
    return AddressOf(
        FacadeOf(map.facade(), map.field, *static_cast<const proto::Message*>(value)).entry());
  });
}

TFN_HOT tfn_result tfn_field_next(tfn_field* field, const void* entry, size_t* hint) {
  return Guarded([&]() -> tfn_result {
    FieldFacade& map = Behind(field);
    KeyList* known = map.keys.load(std::memory_order_acquire);
    KeyList& keys = known != nullptr ? *known : ListKeys(map);
    const size_t start = entry == nullptr               ? 0
                         : IsAt(map, keys, *hint, entry) ? *hint + 1
                                                         : keys.IndexAfter(KeyOfEntry(map.field, entry));
    *hint = keys.NextFrom(start);
    return *hint < keys.size() ? AddressOf(EntryOf(map, keys[*hint])) : 0;
  });
}
