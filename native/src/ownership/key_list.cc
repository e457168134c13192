#include "ownership/key_list.h"

#include <algorithm>
#include <cstring>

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

KeyList::KeyList(const proto::Message& message, const Field& map) : map_(map) {
  map.map->for_each(
      message, [&](const MapKey& key, const void* value) { items_[OrderOf(key)].value = value; });
}

void KeyList::Insert(const void* value) {
  items_[OrderOf(KeyOfEntry(map_, EntryOfValue(map_, value)))].value = value;
}

void KeyList::Erase(const MapKey& key) {
  last_.store(items_.end(), std::memory_order_relaxed);
  items_.erase(OrderOf(key));
}

KeyList::Item* KeyList::After(const MapKey* key) {
  auto found = items_.begin();
  if (key != nullptr) {
    found = last_.load(std::memory_order_relaxed);
    const bool follows = found != items_.end() && found->first == OrderOf(*key);
    found = follows ? std::next(found) : items_.upper_bound(OrderOf(*key));
  }
  last_.store(found, std::memory_order_relaxed);
  return found != items_.end() ? &found->second : nullptr;
}

}  // namespace tfn
