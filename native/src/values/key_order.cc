#include "values/key_order.h"

#include "values/walk.h"

namespace tfn {

KeyOrder::KeyOrder(const proto::Message& message, const Field& field) : field_(field) {
  for (const MapKey& key : SortedKeys(message, field)) keys_.insert(keys_.end(), Sortable(key));
}

MapKey KeyOrder::At(size_t index) {
  if (index > 0 && by_index_.empty()) {
    by_index_.reserve(keys_.size());
    for (const Key& key : keys_) by_index_.push_back(&key);
  }
  const Key& key = index > 0 ? *by_index_[index] : *keys_.begin();
  return {static_cast<int64_t>(key.first ^ SignBitOfKeys(field_)), key.second};
}

void KeyOrder::Insert(const MapKey& key) {
  if (keys_.insert(Sortable(key)).second) by_index_.clear();
}

void KeyOrder::Erase(const MapKey& key) {
  if (keys_.erase(Sortable(key)) > 0) by_index_.clear();
}

KeyOrder::Key KeyOrder::Sortable(const MapKey& key) const {
  return {static_cast<uint64_t>(key.number) ^ SignBitOfKeys(field_), std::string(key.text)};
}

}  // namespace tfn
