// A large map's keys in ascending order, kept between calls that ask for one by its position.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "schema/schema.h"

namespace tfn {

class KeyOrder {
 public:
  KeyOrder(const proto::Message& message, const Field& field);

  const Field& field() const { return field_; }
  // Gives the key at an index. Its text is valid until the next change.
  MapKey At(size_t index);
  void Insert(const MapKey& key);
  void Erase(const MapKey& key);

 private:
  using Key = std::pair<uint64_t, std::string>;

  Key Sortable(const MapKey& key) const;

  const Field& field_;
  std::set<Key> keys_;
  std::vector<const Key*> by_index_;  // empty after a change
};

}  // namespace tfn
