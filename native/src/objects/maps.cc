// Finding and visiting a map's entries as std::pairs.
#include "messages/replacement.h"
#include "objects/lives.h"
#include "ownership/handle.h"
#include "values/size_estimate.h"
#include "values/value.h"

namespace tfn {
namespace {

constexpr size_t kAtLast = SIZE_MAX;

[[gnu::noinline]] KeyList& ListKeys(FieldFacade& map) {
  return *WithLock([&] {
    const proto::Message& message = map.facade().Hold();
    if (map.keys == nullptr) map.keys.store(new KeyList(message, *map.field));
    return map.keys.load();
  });
}

const void* EntryOf(const FieldFacade& map, const void* value) {
  if (value == nullptr) return nullptr;
  if (map.field->child == nullptr) return EntryOfValue(*map.field, value);
  return ChildFacade(map.facade(), *map.field, *static_cast<const proto::Message*>(value)).entry();
}

const void* EntryOf(const FieldFacade& map, KeyList::Item& item) {
  if (map.field->child == nullptr) return EntryOfValue(*map.field, item.value);
  Facade* facade = item.facade.load(std::memory_order_acquire);
  if (facade == nullptr || !facade->StandsFor(item.value, map.facade())) {
    facade =
        &ChildFacade(map.facade(), *map.field, *static_cast<const proto::Message*>(item.value));
    item.facade.store(facade, std::memory_order_release);
  }
  return facade->entry();
}

const void* NextInList(FieldFacade& map, const void* entry) {
  KeyList* known = map.keys.load(std::memory_order_acquire);
  const MapKey key = entry != nullptr ? KeyOfEntry(*map.field, entry) : MapKey();
  KeyList::Item* item =
      (known != nullptr ? *known : ListKeys(map)).After(entry != nullptr ? &key : nullptr);
  return item != nullptr ? EntryOf(map, *item) : nullptr;
}

// The value of the least key after the entry's, by a look at each. `hint` says if it is the last.
const void* NextValue(const proto::Message& message, const Field& field, const void* entry,
                      size_t& hint) {
  const uint64_t sign = SignBitOfKeys(field);
  const auto is_less = [&](const MapKey& left, const MapKey& right) {
    return left.number != right.number ? (left.number ^ sign) < (right.number ^ sign)
                                       : left.text < right.text;
  };
  const MapKey after = entry != nullptr ? KeyOfEntry(field, entry) : MapKey();
  MapKey least;
  const void* found = nullptr;
  size_t left = 0;
  field.map->for_each(message, [&](const MapKey& key, const void* value) {
    if (entry != nullptr && !is_less(after, key)) return;
    if (left++ > 0 && !is_less(key, least)) return;
    least = key;
    found = value;
  });
  hint = left == 1 ? kAtLast : 0;
  return found;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_field_entry(tfn_field* field, const tfn_value* key, uint32_t flags) {
  const FieldFacade& map = Behind(field);
  const Field& found = *map.field;
  if ((flags & TFN_CREATE) == 0) {
    return Guarded([&] {
      const proto::Message& message = map.facade().contents();
      found.Require(TFN_MAP);
      return AddressOf(
          EntryOf(map, found.map->find(message, CheckedPlace(message, found, key).key)));
    });
  }
  return Locked([&] {
    const proto::Message& message = map.facade().Hold();
    found.Require(TFN_MAP);
    const Place place = CheckedPlace(message, found, key);
    const void* value = found.map->find(message, place.key);
    if (value == nullptr) {
      Node& node = Writable(map.facade().Raised(), kMessageOverhead + place.key.text.size());
      RequireDepth(node.Depth() + found.levels(), found.label);
      value = InsertKey(node, place);
    }
    if (found.child == nullptr) return AddressOf(EntryOfValue(found, value));
    return AddressOf(
        FacadeOf(map.facade(), found, *static_cast<const proto::Message*>(value)).entry());
  });
}

tfn_result tfn_field_next(tfn_field* field, const void* entry, size_t* hint) {
  return Guarded([&] {
    FieldFacade& map = Behind(field);
    const proto::Message& message = map.facade().contents();
    map.field->Require(TFN_MAP);
    const size_t size = map.field->map->size(message);
    if (size > kSmallMap) return *hint = 0, AddressOf(NextInList(map, entry));
    if (size == 0 || (entry != nullptr && *hint == kAtLast)) return AddressOf(nullptr);
    return AddressOf(EntryOf(map, NextValue(message, *map.field, entry, *hint)));
  });
}
