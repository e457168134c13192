// The C functions of private/descriptors.h, and those that describe a loaded schema.
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <google/protobuf/descriptor.h>

#include "descriptors.h"
#include "schema/pool.h"
#include "schemas.h"

namespace tfn {
namespace {

template <class Described>
using Finder = const Described* (proto::DescriptorPool::*)(absl::string_view) const;

template <class Described>
const Described& Found(Finder<Described> find, const char* key) {
  RequireRoomForDescriptors();
  const proto::DescriptorPool* pool = proto::DescriptorPool::generated_pool();
  absl::string_view name = key;
  if (int32_t id = 0; absl::ConsumePrefix(&name, "@")) {
    const size_t dot = name.find('.');
    pool = SchemaById(absl::SimpleAtoi(name.substr(0, dot), &id) ? id : -1).pool.get();
    name = name.substr(dot + 1);
  }
  const Described* described = (pool->*find)(name);
  if (described == nullptr) Fail(TFN_BAD_KEY, "the schema has nothing named ", name);
  return *described;
}

std::string KeyIn(const proto::FileDescriptor& file, absl::string_view name) {
  const Schema* schema = SchemaOf(file);
  return schema != nullptr ? absl::StrCat("@", schema->id, ".", name) : std::string(name);
}

template <class Described>
const char* KeyOf(const Described* described) {
  return described != nullptr ? Interned(KeyIn(*described->file(), described->full_name())) : "";
}

const char* Dependencies(const proto::FileDescriptor& file) {
  std::string keys;
  for (int i = 0; i < file.dependency_count(); ++i)
    absl::StrAppend(&keys, KeyIn(*file.dependency(i), file.dependency(i)->name()), "\n");
  return Interned(keys);
}

int32_t IdOf(const proto::Descriptor& type) {
  const Schema* schema = SchemaOf(*type.file());
  if (schema == nullptr) return BuiltInTypeId(type.full_name());
  const Type* own = schema->FindOwn(type.full_name());
  return own != nullptr ? own->id : -1;
}

template <class Parent, class Child>
const char* Names(const Parent& parent, const Child* (Parent::*at)(int) const, int count) {
  std::string names;
  for (int i = 0; i < count; ++i) absl::StrAppend(&names, (parent.*at)(i)->name(), "\n");
  return Interned(names);
}

template <class Described>
tfn_private_place PlaceOf(const Described& described, int32_t id) {
  const proto::FileDescriptor& file = *described.file();
  return {Interned(KeyIn(file, file.name())), KeyOf(described.containing_type()), described.index(),
          id};
}

}  // namespace
}  // namespace tfn

using namespace tfn;
using proto::DescriptorPool;

tfn_result tfn_private_describe_file(const char* name, tfn_private_file* file) {
  return WithSchema([&] {
    using File = proto::FileDescriptor;
    const File& found = Found(&DescriptorPool::FindFileByName, name);
    *file = {Interned(found.package()), Dependencies(found),
             Names(found, &File::message_type, found.message_type_count()),
             Names(found, &File::enum_type, found.enum_type_count())};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_type(const char* name, tfn_private_type* type) {
  return WithSchema([&] {
    using Message = proto::Descriptor;
    const Message& found = Found(&DescriptorPool::FindMessageTypeByName, name);
    const int32_t id = IdOf(found);
    const Type* loaded = id >= 0 && SchemaOf(*found.file()) != nullptr ? &TypeById(id) : nullptr;
    *type = {PlaceOf(found, id),
             found.map_key() != nullptr,
             loaded != nullptr && loaded->reaches_required,
             found.field_count(),
             found.real_oneof_decl_count(),
             Names(found, &Message::oneof_decl, found.oneof_decl_count()),
             Names(found, &Message::nested_type, found.nested_type_count()),
             Names(found, &Message::enum_type, found.enum_type_count())};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_field(const char* type, int32_t index, tfn_private_field* field) {
  return WithSchema([&] {
    const proto::Descriptor& owner = Found(&DescriptorPool::FindMessageTypeByName, type);
    if (index < 0 || index >= owner.field_count()) {
      Fail(TFN_BAD_INDEX, type, " has no field at index ", index);
    }
    const Descriptor& found = *owner.field(index);
    *field = {Interned(found.name()),
              Interned(found.json_name()),
              Interned(found.type_name()),
              Interned(found.cpp_type_name()),
              found.enum_type() != nullptr ? KeyOf(found.enum_type()) : KeyOf(found.message_type()),
              found.enum_type() != nullptr      ? EnumId(*found.enum_type())
              : found.message_type() != nullptr ? IdOf(*found.message_type())
                                                : -1,
              found.number(),
              found.type(),
              found.cpp_type(),
              found.is_required(),
              found.is_repeated(),
              found.is_map(),
              found.is_packed(),
              found.has_presence(),
              found.cpp_type() == Descriptor::CPPTYPE_STRING &&
                  found.cpp_string_type() == Descriptor::CppStringType::kCord,
              found.has_default_value(),
              found.containing_oneof() != nullptr ? found.containing_oneof()->index() : -1};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_enum(const char* name, tfn_private_place* place) {
  return WithSchema([&] {
    const proto::EnumDescriptor& found = Found(&DescriptorPool::FindEnumTypeByName, name);
    *place = PlaceOf(found, EnumId(found));
    return TFN_OK;
  });
}

tfn_result tfn_private_built_in_types(void) { return BuiltInTypeCount(); }

tfn_result tfn_private_built_in_enums(void) { return BuiltInEnumCount(); }

tfn_result tfn_private_loaded_key(int32_t id, int32_t of_enum, const char** key) {
  return WithSchema([&] {
    const Type* type = LoadedType(id);
    *key = of_enum != 0 ? KeyOf(LoadedEnum(id))
                        : KeyOf(type != nullptr ? type->prototype->GetDescriptor() : nullptr);
    return TFN_OK;
  });
}

tfn_result tfn_private_schema_describe(int32_t schema, const char** set, const char** files) {
  return WithSchema([&] {
    const Schema& found = SchemaById(schema);
    *set = found.descriptor_set.data();
    *files = found.file_names.c_str();
    return static_cast<tfn_result>(found.descriptor_set.size());
  });
}

tfn_result tfn_private_schema_type(int32_t schema, const char* full_name) {
  return Guarded([&] {
    const Type* type = schema >= 0 ? SchemaById(schema).FindOwn(full_name) : nullptr;
    return (type != nullptr ? *type : TypeByName(full_name)).id;
  });
}
