// A map's entries in the order of their keys, which C++ iterators read with no lock.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "schema/schema.h"

namespace tfn {

struct Facade;

// libprotobuf lays each entry out as a std::pair of its key and its value.
const void* EntryOfValue(const Field& map, const void* value);
MapKey KeyOfEntry(const Field& map, const void* entry);

class KeyList {
 public:
  struct Item {
    // The key is a copy, so that an erased item still has its place in the order.
    std::string text;
    uint64_t rank = 0;
    const void* value = nullptr;  // null once it is erased
    std::atomic<Facade*> facade{nullptr};
  };

  KeyList(const proto::Message& message, const Field& map);

  size_t size() const { return items_.size(); }
  Item& operator[](size_t index) { return items_[index]; }
  // The first item from `index` on that is not erased, or size().
  size_t NextFrom(size_t index) const;
  size_t IndexAfter(const MapKey& key) const;
  // False if so few items are left that the list should be made again.
  bool Erase(const MapKey& key);

 private:
  uint64_t sign_;
  std::vector<Item> items_;
  size_t first_ = 0, erased_ = 0;
};

}  // namespace tfn
