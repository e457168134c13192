#include "schema/pool.h"

#include <absl/base/no_destructor.h>

#include <algorithm>
#include <atomic>

#include "base/lock.h"
#include "schema/alike.h"
#include "schema/extensions.h"

namespace tfn {
namespace {

// Changes under the schema's lock, and is read under none.
template <class Item>
class IdTable {
 public:
  static constexpr size_t kCapacity = 1 << 17;

  int32_t count() const { return count_.load(std::memory_order_acquire); }
  const Item* At(int32_t index) const {
    return index >= 0 && index < count() ? items_[index].load(std::memory_order_acquire) : nullptr;
  }
  // Only Python is known to hold the item, so for any other caller it may be freed at any moment.
  template <class UnitOfItem>
  const Item* ForCaller(int32_t index, UnitOfItem&& unit_of) {
    if (index < 0 || index >= count()) return nullptr;
    if (ThisThread().caller != nullptr || is_permanent_[index].load(std::memory_order_acquire))
      return At(index);
    const TableLock lock(schema_mutex);
    const Item* item = At(index);
    if (item == nullptr) return nullptr;
    KeepForGood(*unit_of(*item));
    is_permanent_[index].store(true, std::memory_order_release);
    return item;
  }

  bool HasRoomFor(size_t more) const { return more <= kCapacity - count() + free_count_; }
  int32_t Take() { return free_count_ > 0 ? free_[--free_count_] : count_++; }
  void Publish(int32_t index, const Item& item) { items_[index] = &item; }
  void Free(int32_t index) {
    items_[index] = nullptr;
    free_[free_count_++] = index;
  }

 private:
  std::atomic<int32_t> count_{0};
  int32_t free_count_ = 0;
  std::atomic<const Item*> items_[kCapacity]{};
  std::atomic<bool> is_permanent_[kCapacity]{};
  int32_t free_[kCapacity]{};
};

IdTable<Type> loaded_types;
IdTable<proto::EnumDescriptor> loaded_enums;
std::atomic<const Unit*> google_unit{nullptr};
thread_local NamedTypes* named_types = nullptr;

using UnitsByName = std::multimap<absl::string_view, Unit*>;

// A load fills one of its own first, from which the entries move with no allocation.
struct Registry {
  void Merge(Registry& added) {
    units.merge(added.units);
    schemas.merge(added.schemas);
    by_descriptor_set.merge(added.by_descriptor_set);
    by_file.merge(added.by_file);
    by_symbol.merge(added.by_symbol);
  }

  std::map<int32_t, Unit*> units;
  std::map<int32_t, Schema*> schemas;
  std::map<absl::string_view, Schema*> by_descriptor_set;
  UnitsByName by_file, by_symbol;
};
absl::NoDestructor<Registry> registry;
int32_t next_unit_id = 0, next_schema_id = 0;
size_t loaded_bytes = 0, releases_since_collection = 0;
int64_t schema_changes = 0;

void ForEachNamed(const UnitsByName& index, absl::string_view name,
                  absl::FunctionRef<void(Unit&)> visit) {
  const auto [first, last] = index.equal_range(name);
  std::for_each(first, last, [&](const auto& entry) { visit(*entry.second); });
}

void EraseNamed(UnitsByName& index, absl::string_view name, const Unit& unit) {
  const auto [first, last] = index.equal_range(name);
  index.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == &unit; }));
}

template <class Item>
void MakeRoomForOne(std::vector<Item>& items) {
  if (items.size() == items.capacity()) items.reserve(items.size() * 2 + 1);
}

void RequireIds(const std::vector<std::unique_ptr<Unit>>& made) {
  size_t types = 0, enums = 0;
  for (const auto& unit : made) {
    types += unit->types.size();
    enums += unit->enums.size();
  }
  if (!loaded_types.HasRoomFor(types) || !loaded_enums.HasRoomFor(enums)) {
    Fail(TFN_OVERFLOW, "a process can load at most ", loaded_types.kCapacity,
         " message types, and as many enums, at once");
  }
  if (made.size() >= static_cast<size_t>(INT32_MAX - std::max(next_unit_id, next_schema_id)))
    Fail(TFN_OVERFLOW, "a process can load at most ", INT32_MAX, " files");
}

// A reader may go from any type to another, so all get their ids before any is found by one.
void GiveIds(const std::vector<std::unique_ptr<Unit>>& made) {
  for (const auto& unit : made) {
    for (auto& [name, type] : unit->types) type.id = BuiltInTypeCount() + loaded_types.Take();
    for (auto& [type, id] : unit->enums) id = BuiltInEnumCount() + loaded_enums.Take();
  }
  for (const auto& unit : made) {
    for (auto& [name, type] : unit->types) loaded_types.Publish(type.id - BuiltInTypeCount(), type);
    for (auto& [type, id] : unit->enums) loaded_enums.Publish(id - BuiltInEnumCount(), *type);
  }
}

// Marks what is held, and all that it leads to. This runs in destructors, so it allocates nothing.
class Reach {
 public:
  // Gives false if a hold moved meanwhile, from a unit that had been counted to one that had not.
  bool MarkAll() {
    const uint64_t before = first_holds;
    for (const auto& [id, unit] : registry->units) unit->is_reached = false;
    for (const auto& [id, schema] : registry->schemas) schema->is_reached = false;
    for (const auto& [id, unit] : registry->units) {
      if (unit->holds > 0) Mark(*unit);
    }
    for (const auto& [id, schema] : registry->schemas) {
      if (schema->holds > 0) Mark(*schema);
    }
    while (Unit* unit = waiting_) {
      waiting_ = unit->next_reached;
      for (Unit* other : unit->imports) Mark(*other);
      for (Unit* other : unit->extenders) Mark(*other);
      for (const Schema* schema : unit->kept_schemas) Mark(*schema);
    }
    return first_holds == before;
  }

 private:
  void Mark(Unit& unit) {
    if (!std::exchange(unit.is_reached, true)) unit.next_reached = std::exchange(waiting_, &unit);
  }
  void Mark(const Schema& schema) {
    if (std::exchange(schema.is_reached, true)) return;
    for (Unit* unit : schema.units) Mark(*unit);
  }

  Unit* waiting_ = nullptr;
};

void Free(Schema* schema) {
  for (Unit* unit : schema->units)
    unit->schemas.erase(std::find(unit->schemas.begin(), unit->schemas.end(), schema));
  registry->by_descriptor_set.erase(schema->descriptor_set);
  delete schema;
}

void Free(Unit* unit) {
  for (const auto& [name, type] : unit->types) loaded_types.Free(type.id - BuiltInTypeCount());
  for (const auto& [type, id] : unit->enums) loaded_enums.Free(id - BuiltInEnumCount());
  EraseNamed(registry->by_file, unit->name, *unit);
  ForEachSymbol(*unit,
                [&](absl::string_view name) { EraseNamed(registry->by_symbol, name, *unit); });
  loaded_bytes -= unit->contents.size();
  delete unit;
}

// The latest goes first, so that nothing outlives what it imports.
template <class Item>
void FreeUnmarked(std::map<int32_t, Item*>& items) {
  for (auto next = items.end(); next != items.begin();) {
    if ((--next)->second->is_reached) continue;
    Free(next->second);
    next = items.erase(next);
  }
}

bool ShareSchema(const Unit& first, const Unit& second) {
  return &first == &second ||
         std::find_first_of(first.schemas.begin(), first.schemas.end(), second.schemas.begin(),
                            second.schemas.end()) != first.schemas.end();
}

NamedType FindLoadedType(absl::string_view full_name, const Unit* context, bool or_any_other) {
  const TableLock lock(schema_mutex);
  NamedType earliest, near;
  ForEachUnitOfSymbol(full_name, [&](const Unit& unit) {
    const Type* type = unit.FindOwn(full_name);
    if (type == nullptr) return;
    NamedType& found = context != nullptr && ShareSchema(*context, unit) ? near : earliest;
    if (found.type == nullptr) found.type = type;
    if (&found == &near || near.type == nullptr)
      found.is_doubtful = found.is_doubtful || !AreAlike(*found.type, *type);
  });
  const NamedType found = near.type != nullptr || !or_any_other ? near : earliest;
  if (found.type != nullptr) {
    const Unit& unit = *found.type->unit;
    named_types != nullptr ? named_types->Keep(unit) : KeepForGood(unit);
  }
  return found;
}

}  // namespace

// A message may be waiting to be deleted once the call ends, and needs its type until then.
void UnitHold::Release() {
  const auto release = [](void* unit) {
    if (--static_cast<Unit*>(unit)->holds > 0) return;
    const TableLock lock(schema_mutex);
    FreeUnreachedSoon();
  };
  RunUnlocked(release, const_cast<Unit*>(unit_));
}

int32_t LoadedTypeCount() { return loaded_types.count(); }
int32_t LoadedEnumCount() { return loaded_enums.count(); }
const Unit* GoogleUnit() { return google_unit.load(std::memory_order_acquire); }

const Type* LoadedType(int32_t id) {
  if (id < 0) return nullptr;
  return loaded_types.ForCaller(id - BuiltInTypeCount(),
                                [](const Type& type) { return type.unit; });
}

const proto::EnumDescriptor* LoadedEnum(int32_t id) {
  if (id < 0) return nullptr;
  return loaded_enums.ForCaller(id - BuiltInEnumCount(),
                                [](const auto& type) { return UnitOf(*type.file()); });
}

NamedTypes::NamedTypes(const Unit* context) : context(context) {
  if (named_types == nullptr) named_types = this;
}

NamedTypes::~NamedTypes() {
  if (named_types == this) named_types = nullptr;
}

void NamedTypes::Keep(const Unit& unit) { holds_.try_emplace(&unit, &unit); }

NamedType FindType(absl::string_view full_name, const Unit* context) {
  if (context == nullptr && named_types != nullptr) context = named_types->context;
  if (const Type* own = context != nullptr ? context->FindOwn(full_name) : nullptr) return {own};
  const int32_t built_in = BuiltInTypeId(full_name);
  if (context != nullptr || built_in < 0) {
    const NamedType loaded = FindLoadedType(full_name, context, built_in < 0);
    if (loaded.type != nullptr) return loaded;
  }
  return {built_in >= 0 ? &TypeById(built_in) : nullptr};
}

Unit& UnitById(int32_t id) {
  const auto found = registry->units.find(id);
  if (found == registry->units.end()) Fail(TFN_BAD_KEY, "no loaded file has id ", id);
  return *found->second;
}

Schema& SchemaById(int32_t id) {
  const auto found = registry->schemas.find(id);
  if (found == registry->schemas.end()) Fail(TFN_BAD_KEY, "no schema has id ", id);
  return *found->second;
}

Schema* EqualSchema(absl::string_view descriptor_set) {
  const auto found = registry->by_descriptor_set.find(descriptor_set);
  return found != registry->by_descriptor_set.end() ? found->second : nullptr;
}

void ForEachUnitOfFile(absl::string_view file_name, absl::FunctionRef<void(Unit&)> visit) {
  ForEachNamed(registry->by_file, file_name, visit);
}

void ForEachUnitOfSymbol(absl::string_view full_name, absl::FunctionRef<void(Unit&)> visit) {
  ForEachNamed(registry->by_symbol, full_name, visit);
}

size_t LoadedBytes() { return loaded_bytes; }
int64_t SchemaChanges() { return schema_changes; }

Schema& Register(std::unique_ptr<Schema>& schema, std::vector<std::unique_ptr<Unit>>& made) {
  RequireIds(made);
  Registry added;
  schema->id = next_schema_id;
  added.schemas[schema->id] = added.by_descriptor_set[schema->descriptor_set] = schema.get();
  int32_t unit_id = next_unit_id;
  for (const auto& unit : made) {
    added.units[unit->id = unit_id++] = unit.get();
    added.by_file.emplace(unit->name, unit.get());
    ForEachSymbol(*unit,
                  [&](absl::string_view name) { added.by_symbol.emplace(name, unit.get()); });
    if (schema->GivesMeaningTo(*unit)) unit->kept_schemas.push_back(schema.get());
  }
  for (Unit* unit : schema->units) MakeRoomForOne(unit->schemas);
  NewExtensions extensions(made, next_unit_id);

  // Nothing fails from here on.
  GiveIds(made);
  extensions.Publish();
  registry->Merge(added);
  for (Unit* unit : schema->units) unit->schemas.push_back(schema.get());
  if (next_unit_id == 0) {
    AddHold(*schema);
    KeepForGood(*made.front());
    google_unit = made.front().get();
  }
  for (auto& unit : made) loaded_bytes += unit.release()->contents.size();
  next_unit_id = unit_id;
  ++next_schema_id;
  ++schema_changes;
  return *schema.release();
}

void KeepSchemaFor(Unit& unit, Schema& schema) {
  std::vector<Schema*>& kept = unit.kept_schemas;
  if (!schema.GivesMeaningTo(unit) || std::count(kept.begin(), kept.end(), &schema) > 0) return;
  kept.push_back(&schema);
  ++schema_changes;
}

void FreeUnreached() {
  if (!Reach().MarkAll()) return;
  releases_since_collection = 0;
  FreeUnmarked(registry->schemas);
  FreeUnmarked(registry->units);
}

void FreeUnreachedSoon() {
  constexpr size_t kUnitsPerRelease = 1024;
  if (++releases_since_collection * kUnitsPerRelease >= registry->units.size()) FreeUnreached();
}

}  // namespace tfn
