#include "ownership/key_list.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "values/walk.h"

namespace tfn {
namespace {

// Both the size and the alignment of a number. A string and a message are aligned as a pointer.
size_t WidthOf(CppType type) {
  switch (type) {
    case Descriptor::CPPTYPE_BOOL:
      return sizeof(bool);
    case Descriptor::CPPTYPE_INT32:
    case Descriptor::CPPTYPE_UINT32:
    case Descriptor::CPPTYPE_FLOAT:
    case Descriptor::CPPTYPE_ENUM:
      return sizeof(int32_t);
    default:
      return sizeof(int64_t);
  }
}

}  // namespace

const void* EntryOfValue(const Field& map, const void* value) {
  const CppType key = map.key->cpp_type();
  return static_cast<const char*>(value) - (key == Descriptor::CPPTYPE_STRING
                                                ? sizeof(std::string)
                                                : std::max(WidthOf(key), WidthOf(map.value_type)));
}

MapKey KeyOfEntry(const Field& map, const void* entry) {
  const CppType key = map.key->cpp_type();
  if (key == Descriptor::CPPTYPE_STRING) return {0, *static_cast<const std::string*>(entry)};
  int64_t number = 0;
  std::memcpy(&number, entry, WidthOf(key));
  return {key == Descriptor::CPPTYPE_INT32 ? static_cast<int32_t>(number) : number, {}};
}

KeyList::KeyList(const proto::Message& message, const Field& map)
    : sign_(SignBitOfKeys(map)), items_(map.map->size(message)) {
  absl::InlinedVector<std::tuple<uint64_t, absl::string_view, const void*>, 16> sorted;
  sorted.reserve(items_.size());
  map.map->for_each(message, [&](const MapKey& key, const void* value) {
    sorted.emplace_back(key.number ^ sign_, key.text, value);
  });
  std::sort(sorted.begin(), sorted.end());
  for (size_t index = 0; index < items_.size(); ++index) {
    Item& item = items_[index];
    std::tie(item.rank, item.text, item.value) = sorted[index];
  }
}

size_t KeyList::NextFrom(size_t index) const {
  index = std::max(index, first_);
  while (index < items_.size() && items_[index].value == nullptr) ++index;
  return index;
}

size_t KeyList::IndexAfter(const MapKey& key) const {
  using Order = std::pair<uint64_t, absl::string_view>;
  const auto is_before = [](const Order& wanted, const Item& item) {
    return wanted < Order(item.rank, item.text);
  };
  return std::upper_bound(items_.begin(), items_.end(), Order(key.number ^ sign_, key.text),
                          is_before) -
         items_.begin();
}

bool KeyList::Erase(const MapKey& key) {
  const size_t after = IndexAfter(key);
  if (after == 0) return false;
  items_[after - 1].value = nullptr;
  first_ = NextFrom(0);
  return 2 * ++erased_ <= items_.size();
}

}  // namespace tfn
