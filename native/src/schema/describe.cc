// The C functions of private/descriptors.h.
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <google/protobuf/descriptor.h>

#include "descriptors.h"
#include "schema/kept.h"
#include "schema/pool.h"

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
    pool = UnitById(absl::SimpleAtoi(name.substr(0, dot), &id) ? id : -1).pool.get();
    name = name.substr(dot + 1);
  }
  const Described* described = (pool->*find)(name);
  if (described == nullptr) Fail(TFN_BAD_KEY, "the schema has nothing named ", name);
  return *described;
}

// Describes one thing. Its strings last as long as its unit.
class Describer {
 public:
  explicit Describer(const proto::FileDescriptor& file) : unit_(UnitOf(file)) {}

  const char* Text(absl::string_view text) const { return Interned(unit_, text); }

  template <class Described>
  const char* KeyOf(const Described* described) const {
    if (described == nullptr) return "";
    return Text(KeyIn(UnitOf(*described->file()), described->full_name()));
  }

  template <class Parent, class Child>
  const char* Names(const Parent& parent, const Child* (Parent::*at)(int) const, int count) const {
    std::string names;
    for (int i = 0; i < count; ++i) absl::StrAppend(&names, (parent.*at)(i)->name(), "\n");
    return Text(names);
  }

  const char* Dependencies(const proto::FileDescriptor& file) const {
    std::string keys;
    for (int i = 0; i < file.dependency_count(); ++i)
      absl::StrAppend(&keys, KeyIn(UnitOf(*file.dependency(i)), file.dependency(i)->name()), "\n");
    return Text(keys);
  }

  const char* Extensions() const {
    if (unit_ == nullptr) return "";
    std::string keys;
    for (const Field& field : unit_->extensions)
      absl::StrAppend(&keys, KeyIn(unit_, field.descriptor->full_name()), "\n");
    return Text(keys);
  }

  template <class Described>
  tfn_private_place PlaceOf(const Described& described, int32_t id) const {
    return {Text(KeyIn(unit_, described.file()->name())), KeyOf(described.containing_type()),
            described.index(), id};
  }

 private:
  const Unit* unit_;
};

const Type* LoadedTypeFor(const proto::Descriptor& type) {
  const Unit* unit = UnitOf(*type.file());
  return unit != nullptr ? unit->FindOwn(type.full_name()) : nullptr;
}

int32_t IdOf(const proto::Descriptor& type) {
  if (UnitOf(*type.file()) == nullptr) return BuiltInTypeId(type.full_name());
  const Type* own = LoadedTypeFor(type);
  return own != nullptr ? own->id : -1;
}

tfn_private_field RowOf(const Descriptor& field) {
  const Describer with(*field.file());
  const proto::EnumDescriptor* enumeration = field.enum_type();
  const proto::Descriptor* message = field.message_type();
  return {with.Text(field.name()),
          with.Text(field.json_name()),
          with.Text(field.type_name()),
          with.Text(field.cpp_type_name()),
          enumeration != nullptr ? with.KeyOf(enumeration) : with.KeyOf(message),
          enumeration != nullptr ? EnumId(*enumeration)
          : message != nullptr   ? IdOf(*message)
                                 : -1,
          field.number(),
          field.type(),
          field.cpp_type(),
          field.is_required(),
          field.is_repeated(),
          field.is_map(),
          field.is_packed(),
          field.has_presence(),
          field.cpp_type() == Descriptor::CPPTYPE_STRING &&
              field.cpp_string_type() == Descriptor::CppStringType::kCord,
          field.has_default_value(),
          field.containing_oneof() != nullptr ? field.containing_oneof()->index() : -1};
}

}  // namespace
}  // namespace tfn

using namespace tfn;
using proto::DescriptorPool;

tfn_result tfn_private_describe_file(const char* name, tfn_private_file* file) {
  return WithSchema([&] {
    using File = proto::FileDescriptor;
    const File& found = Found(&DescriptorPool::FindFileByName, name);
    const Describer with(found);
    *file = {with.Text(found.package()), with.Dependencies(found),
             with.Names(found, &File::message_type, found.message_type_count()),
             with.Names(found, &File::enum_type, found.enum_type_count()), with.Extensions()};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_type(const char* name, tfn_private_type* type) {
  return WithSchema([&] {
    using Message = proto::Descriptor;
    const Message& found = Found(&DescriptorPool::FindMessageTypeByName, name);
    const Describer with(*found.file());
    const Type* loaded = LoadedTypeFor(found);
    *type = {with.PlaceOf(found, IdOf(found)),
             found.map_key() != nullptr,
             loaded != nullptr && loaded->reaches_required,
             loaded != nullptr && loaded->is_extendable,
             found.field_count(),
             found.real_oneof_decl_count(),
             with.Names(found, &Message::oneof_decl, found.oneof_decl_count()),
             with.Names(found, &Message::nested_type, found.nested_type_count()),
             with.Names(found, &Message::enum_type, found.enum_type_count())};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_field(const char* type, int32_t index, tfn_private_field* field) {
  return WithSchema([&] {
    const proto::Descriptor& owner = Found(&DescriptorPool::FindMessageTypeByName, type);
    if (index < 0 || index >= owner.field_count()) {
      Fail(TFN_BAD_INDEX, type, " has no field at index ", index);
    }
    *field = RowOf(*owner.field(index));
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_extension(const char* name, tfn_private_field* field,
                                          tfn_private_place* place) {
  return WithSchema([&] {
    const Descriptor& found = Found(&DescriptorPool::FindExtensionByName, name);
    if (UnitOf(*found.file()) == nullptr) Fail(TFN_BAD_KEY, name, " is an option");
    *field = RowOf(found);
    *place = Describer(*found.file()).PlaceOf(found, IdOf(*found.containing_type()));
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_enum(const char* name, tfn_private_place* place) {
  return WithSchema([&] {
    const proto::EnumDescriptor& found = Found(&DescriptorPool::FindEnumTypeByName, name);
    *place = Describer(*found.file()).PlaceOf(found, EnumId(found));
    return TFN_OK;
  });
}

tfn_result tfn_private_built_in_types(void) { return BuiltInTypeCount(); }

tfn_result tfn_private_built_in_enums(void) { return BuiltInEnumCount(); }

tfn_result tfn_private_loaded_key(int32_t id, int32_t of_enum, const char** key) {
  const auto give = [&](const auto* described) {
    if (described == nullptr) Fail(TFN_BAD_KEY, "nothing that is loaded has id ", id);
    const TableLock lock(schema_mutex);
    *key = Describer(*described->file()).KeyOf(described);
    return TFN_OK;
  };
  return Guarded([&] {
    return of_enum != 0 ? give(LoadedEnum(id)) : give(TypeById(id).prototype->GetDescriptor());
  });
}
