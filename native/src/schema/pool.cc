#include "schema/pool.h"

#include <absl/base/no_destructor.h>

#include <atomic>

namespace tfn {
namespace {

// Grows under the schema's lock, and is read under none.
template <class Item>
class Published {
 public:
  static constexpr size_t kCapacity = 1 << 17;

  int32_t count() const { return count_.load(std::memory_order_acquire); }
  const Item* At(int32_t index) const {
    return index >= 0 && index < count() ? items_[index] : nullptr;
  }
  bool HasRoomFor(size_t more) const { return more <= kCapacity - count(); }
  void Add(const Item& item) {
    items_[count()] = &item;
    count_.fetch_add(1, std::memory_order_release);
  }

 private:
  std::atomic<int32_t> count_{0};
  const Item* items_[kCapacity]{};
};

Published<Schema> loaded_schemas;
Published<Type> loaded_types;
Published<proto::EnumDescriptor> loaded_enums;

struct SchemaIndexes {
  std::map<absl::string_view, const Schema*> by_descriptor_set;
  std::map<const proto::DescriptorPool*, const Schema*> by_pool;
  std::map<const proto::EnumDescriptor*, int32_t> enums;
};
absl::NoDestructor<SchemaIndexes> schema_indexes;

template <class Map, class Key>
const Schema* SchemaAt(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : nullptr;
}

}  // namespace

const Type* Schema::FindOwn(absl::string_view full_name) const {
  const auto found = types.find(full_name);
  return found != types.end() ? &found->second : nullptr;
}

int32_t SchemaCount() { return loaded_schemas.count(); }
int32_t LoadedTypeCount() { return loaded_types.count(); }
int32_t LoadedEnumCount() { return loaded_enums.count(); }
const Type* LoadedType(int32_t id) {
  return id >= 0 ? loaded_types.At(id - BuiltInTypeCount()) : nullptr;
}
const proto::EnumDescriptor* LoadedEnum(int32_t id) {
  return id >= 0 ? loaded_enums.At(id - BuiltInEnumCount()) : nullptr;
}
int32_t LoadedEnumId(const proto::EnumDescriptor& type) { return schema_indexes->enums.at(&type); }

const Type* FindType(absl::string_view full_name, const Schema* context) {
  if (const Type* own = context != nullptr ? context->FindOwn(full_name) : nullptr) return own;
  if (const int32_t id = BuiltInTypeId(full_name); id >= 0) return &TypeById(id);
  for (int32_t id = 0; const Schema* schema = loaded_schemas.At(id); ++id) {
    if (const Type* type = schema->FindOwn(full_name)) return type;
  }
  return nullptr;
}

const Schema& SchemaById(int32_t id) {
  const Schema* schema = loaded_schemas.At(id);
  if (schema == nullptr) Fail(TFN_BAD_KEY, "no schema has id ", id);
  return *schema;
}

const Schema* SchemaOf(const proto::FileDescriptor& file) {
  return SchemaAt(schema_indexes->by_pool, file.pool());
}

const Schema* EqualSchema(absl::string_view descriptor_set) {
  return SchemaAt(schema_indexes->by_descriptor_set, descriptor_set);
}

const Schema& Register(std::unique_ptr<Schema>& schema) {
  if (!loaded_schemas.HasRoomFor(1) || !loaded_types.HasRoomFor(schema->types.size()) ||
      !loaded_enums.HasRoomFor(schema->enums.size())) {
    Fail(TFN_OVERFLOW, "a process can load at most ", loaded_types.kCapacity,
         " schemas, message types or enums");
  }
  SchemaIndexes added;
  added.by_descriptor_set[schema->descriptor_set] = added.by_pool[schema->pool.get()] =
      schema.get();
  int32_t enum_id = BuiltInEnumCount() + loaded_enums.count();
  for (const proto::EnumDescriptor* type : schema->enums) added.enums[type] = enum_id++;

  // Nothing fails from here on. A reader may go from any type to another, so all get ids first.
  schema_indexes->by_descriptor_set.merge(added.by_descriptor_set);
  schema_indexes->by_pool.merge(added.by_pool);
  schema_indexes->enums.merge(added.enums);
  schema->id = loaded_schemas.count();
  int32_t type_id = BuiltInTypeCount() + loaded_types.count();
  for (auto& [name, type] : schema->types) type.id = type_id++;
  for (const proto::EnumDescriptor* type : schema->enums) loaded_enums.Add(*type);
  for (const auto& [name, type] : schema->types) loaded_types.Add(type);
  loaded_schemas.Add(*schema);
  return *schema.release();
}

}  // namespace tfn
