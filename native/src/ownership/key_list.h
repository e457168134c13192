// A map's entries in the order of their keys, which C++ iterators read with no lock.
#pragma once

#include <atomic>
#include <map>

#include "values/walk.h"

namespace tfn {

struct Facade;

// libprotobuf lays each entry out as a std::pair of its key and its value.
const void* EntryOfValue(const Field& map, const void* value);
MapKey KeyOfEntry(const Field& map, const void* entry);

class KeyList {
 public:
  struct Item {
    const void* value = nullptr;
    std::atomic<Facade*> facade{nullptr};
  };

  KeyList(const proto::Message& message, const Field& map);

  // Call the first after the map has the value, and the second before it loses the key.
  void Insert(const void* value);
  void Erase(const MapKey& key);
  // The item with the next greater key, or with the least after null. Null is the end.
  Item* After(const MapKey* key);

 private:
  using Order = std::pair<uint64_t, absl::string_view>;
  // The text is the map's own.
  using Items = std::map<Order, Item>;

  Order OrderOf(const MapKey& key) const { return {key.number ^ SignBitOfKeys(map_), key.text}; }

  const Field& map_;
  Items items_;
  // What After gave last, which saves a loop its searches.
  std::atomic<Items::iterator> last_{items_.end()};
};

}  // namespace tfn
