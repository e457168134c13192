// The functions of tfnative.h that describe types, fields and enums.
#include <algorithm>

#include "schema/pool.h"

namespace tfn {
namespace {

// Generated code numbers a file's messages with the nested ones first, map entries included.
bool CountUntil(const proto::Descriptor& message, const proto::Descriptor& wanted, int32_t& count) {
  for (int i = 0; i < message.nested_type_count(); ++i) {
    if (CountUntil(*message.nested_type(i), wanted, count)) return true;
  }
  if (&message == &wanted) return true;
  ++count;
  return false;
}

int32_t IndexInFile(const Type& type) {
  if (type.unit != nullptr) return type.index_in_file;
  const proto::Descriptor& wanted = *type.prototype->GetDescriptor();
  int32_t count = 0;
  int top_level = 0;
  while (!CountUntil(*wanted.file()->message_type(top_level), wanted, count)) ++top_level;
  return count;
}

int32_t ValueId(const Field& field) {
  if (field.child != nullptr) return field.child->id;
  const proto::EnumDescriptor* type = field.value->enum_type();
  if (type == nullptr) return -1;
  const TableLock lock(schema_mutex);
  return EnumId(*type);
}

// The unit that declares a name for a schema: its own, or Google's. It stays for good.
const Unit* UnitDeclaring(int32_t schema_id, absl::string_view full_name) {
  const Schema& schema = SchemaById(schema_id);
  const Unit* found = nullptr;
  ForEachUnitOfSymbol(full_name, [&](const Unit& unit) {
    if (&unit == GoogleUnit() || std::count(unit.schemas.begin(), unit.schemas.end(), &schema) > 0)
      found = &unit;
  });
  if (found != nullptr) KeepForGood(*found);
  return found;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_type_count(void) { return BuiltInTypeCount() + LoadedTypeCount(); }
tfn_result tfn_enum_count(void) { return BuiltInEnumCount() + LoadedEnumCount(); }

// The bundled libprotobuf, which alone loads types, ends a full name with NUL.
const char* tfn_type_name(int32_t type) {
  if (const TypedClass* row = RowAt(TypedClasses(), type)) return row->name;
  const Type* loaded = LoadedType(type);
  if (loaded != nullptr) return loaded->prototype->GetDescriptor()->full_name().data();
  return type >= 0 && type < tfn_type_count() ? "" : nullptr;
}

const char* tfn_enum_name(int32_t id) {
  if (const TypedEnum* row = RowAt(TypedEnums(), id)) return row->name;
  const proto::EnumDescriptor* loaded = LoadedEnum(id);
  if (loaded != nullptr) return loaded->full_name().data();
  return id >= 0 && id < tfn_enum_count() ? "" : nullptr;
}

tfn_result tfn_type_find(const char* full_name) {
  return Guarded([&] { return TypeByName(&Required(full_name, "full_name")).id; });
}

tfn_result tfn_schema_find_type(int32_t schema, const char* full_name) {
  return WithSchema([&] {
    const absl::string_view name = &Required(full_name, "full_name");
    const Unit* unit = UnitDeclaring(schema, name);
    const Type* own = unit != nullptr ? unit->FindOwn(name) : nullptr;
    const int32_t id = own != nullptr ? own->id : BuiltInTypeId(name);
    if (id < 0) Fail(TFN_BAD_KEY, "the schema has no message type named ", name);
    return id;
  });
}

tfn_result tfn_schema_find_enum(int32_t schema, const char* full_name) {
  return WithSchema([&] {
    const absl::string_view name = &Required(full_name, "full_name");
    if (const Unit* unit = UnitDeclaring(schema, name)) {
      for (const auto& [type, id] : unit->enums) {
        if (type->full_name() == name) return id;
      }
    }
    for (int32_t id = 0; id < BuiltInEnumCount(); ++id) {
      if (TypedEnums()[id].name == name) return id;
    }
    Fail(TFN_BAD_KEY, "the schema has no enum named ", name);
  });
}

tfn_result tfn_field_find(int32_t type, const char* name) {
  return Guarded([&] {
    const absl::string_view wanted = &Required(name, "name");
    for (const Field& field : TypeById(type).fields) {
      if (field.name == wanted) return field.descriptor->number();
    }
    if (const Field* extension = TypeById(type).FindExtensionInBrackets(wanted))
      return extension->descriptor->number();
    Fail(TFN_BAD_KEY, TypeById(type).name, " has no field named ", wanted);
  });
}

tfn_result tfn_type_describe(int32_t type, tfn_type_info* info) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    Required(info, "info") = {found.package.c_str(), found.file.c_str(), IndexInFile(found),
                              static_cast<int32_t>(found.fields.size()), found.object_size};
    return TFN_OK;
  });
}

tfn_result tfn_field_describe(int32_t type, int32_t index, tfn_field_info* info) {
  return Guarded([&] {
    const Type& owner = TypeById(type);
    const Field* field = RowAt(absl::MakeConstSpan(owner.fields), index);
    if (field == nullptr) Fail(TFN_BAD_INDEX, owner.name, " has no field at index ", index);
    Required(info, "info") = {field->name.c_str(),
                              field->json_name.c_str(),
                              field->oneof != nullptr ? field->oneof_name.c_str() : nullptr,
                              field->descriptor->number(),
                              field->cardinality,
                              field->descriptor->has_presence() ? 1 : 0,
                              field->value->type(),
                              field->key != nullptr ? field->key->type() : 0,
                              ValueId(*field)};
    return TFN_OK;
  });
}

tfn_result tfn_enum_describe(int32_t id, int32_t index, const char** name, int32_t* number) {
  const proto::EnumDescriptor* loaded = LoadedEnum(id);
  return WithSchema([&] {
    const TypedEnum* row = RowAt(TypedEnums(), id);
    if (row == nullptr && loaded == nullptr) Fail(TFN_BAD_VALUE, "no enum has id ", id);
    if (index == 0) RequireRoomForDescriptors();
    const proto::EnumDescriptor& type = row != nullptr ? *row->descriptor() : *loaded;
    if (index < 0 || index >= type.value_count()) {
      Fail(TFN_BAD_INDEX, type.full_name(), " has no value at index ", index);
    }
    Required(name, "name") = Interned(UnitOf(*type.file()), type.value(index)->name());
    Required(number, "number") = type.value(index)->number();
    return type.value_count();
  });
}
