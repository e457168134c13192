#include "schema/extensions.h"

#include <absl/strings/strip.h>

#include <algorithm>

namespace tfn {
namespace {

thread_local std::optional<uint32_t> known_loads;

int NumberOf(const Field* field) { return field->descriptor->number(); }
absl::string_view FullNameOf(const Field* field) { return field->descriptor->full_name(); }
bool HoldsRequired(const Field* field) {
  return field->child != nullptr && field->child->declares_required;
}

template <class Key>
void SortBy(std::vector<const Field*>& fields, Key (*key_of)(const Field*)) {
  std::sort(fields.begin(), fields.end(),
            [&](const Field* a, const Field* b) { return key_of(a) < key_of(b); });
}

template <class Key>
const Field* FindSorted(const std::vector<const Field*>& fields, Key (*key_of)(const Field*),
                        Key key) {
  const auto found = std::partition_point(fields.begin(), fields.end(),
                                          [&](const Field* field) { return key_of(field) < key; });
  return found != fields.end() && key_of(*found) == key ? *found : nullptr;
}

template <class Item>
void ReserveMore(std::vector<Item>& items, size_t more) {
  if (items.capacity() - items.size() < more) items.reserve(items.size() * 2 + more);
}

}  // namespace

std::optional<uint32_t> KnownExtensions::InScope() { return known_loads; }

void KnownExtensions::Open(std::optional<uint32_t> loads) {
  outer_ = known_loads;
  known_loads = loads.value_or(outer_.value_or(late_extension_loads));
  is_open_ = true;
}

void KnownExtensions::Close() { known_loads = outer_; }

const Field* FindByNumber(const ExtensionTable& table, int32_t number) {
  return FindSorted(table.by_number, NumberOf, number);
}

const Field* Type::FindExtension(int32_t number) const {
  const ExtensionTable* table = extensions();
  const Field* found = table != nullptr ? FindByNumber(*table, number) : nullptr;
  if (found == nullptr || found->late_load == 0) return found;
  return found->late_load <= known_loads.value_or(UINT32_MAX) ? found : nullptr;
}

const Field* Type::FindExtensionNamed(absl::string_view full_name) const {
  const ExtensionTable* table = extensions();
  if (table == nullptr) return nullptr;
  const Field* found = FindSorted(table->by_name, FullNameOf, full_name);
  if (found != nullptr || !is_message_set) return found;
  // An item of a MessageSet also goes by the name of the type in which it is declared.
  for (const Field* item : table->by_number) {
    const proto::Descriptor* scope = item->descriptor->extension_scope();
    if (scope == item->descriptor->message_type() && scope->full_name() == full_name) return item;
  }
  return nullptr;
}

const Field* Type::FindExtensionInBrackets(absl::string_view name) const {
  const bool has_brackets = absl::ConsumePrefix(&name, "[") && absl::ConsumeSuffix(&name, "]");
  return has_brackets ? FindExtensionNamed(name) : nullptr;
}

const Type* ExtendableType(const proto::Descriptor& type) {
  const Unit* unit = UnitOf(*type.file());
  if (unit == nullptr) return nullptr;
  const auto found = unit->extendable.find(&type);
  return found != unit->extendable.end() ? found->second : nullptr;
}

NewExtensions::NewExtensions(const std::vector<std::unique_ptr<Unit>>& made,
                             int32_t first_new_unit) {
  for (const auto& unit : made) {
    for (Field& field : unit->extensions) {
      const Type& extended = *ExtendableType(*field.descriptor->containing_type());
      Additions& additions = by_unit_[UnitOf(*field.descriptor->containing_type()->file())];
      additions.extenders.insert(unit.get());
      if (extended.unit->id < first_new_unit) field.late_load = late_extension_loads + 1;
      is_late_ = is_late_ || field.late_load > 0;
      std::unique_ptr<ExtensionTable>& table = additions.tables[&extended];
      if (!table) {
        table = std::make_unique<ExtensionTable>();
        if (const ExtensionTable* old = extended.extensions()) table->by_number = old->by_number;
      }
      table->by_number.push_back(&field);
    }
  }
  for (auto& [unit, additions] : by_unit_) {
    for (auto& [type, table] : additions.tables) {
      SortBy(table->by_number, NumberOf);
      SortBy(table->by_name = table->by_number, FullNameOf);
    }
    ReserveMore(unit->tables, additions.tables.size());
    ReserveMore(unit->extenders, additions.extenders.size());
  }
}

void NewExtensions::Publish() noexcept {
  for (auto& [unit, additions] : by_unit_) {
    unit->extenders.insert(unit->extenders.end(), additions.extenders.begin(),
                           additions.extenders.end());
    for (auto& [type, table] : additions.tables) {
      if (std::any_of(table->by_number.begin(), table->by_number.end(), HoldsRequired))
        extensions_declare_required = true;
      type->extension_table.store(table.get(), std::memory_order_release);
      unit->tables.push_back(std::move(table));
    }
  }
  if (is_late_) ++late_extension_loads;
}

}  // namespace tfn
