// The C functions of private/descriptors.h.
#include <google/protobuf/descriptor.h>

#include "descriptors.h"
#include "schema/schema.h"

namespace tfn {
namespace {

const proto::DescriptorPool& Descriptors() {
  RequireRoomForDescriptors();
  return *proto::DescriptorPool::generated_pool();
}

template <class Described>
const Described& Found(const Described* described, const char* name) {
  if (described == nullptr) Fail(TFN_BAD_KEY, "the schema has nothing named ", name);
  return *described;
}

template <class Described>
const char* FullName(const Described* described) {
  return described != nullptr ? Interned(described->full_name()) : "";
}

template <class Parent, class Child>
const char* Names(const Parent& parent, const Child* (Parent::*at)(int) const, int count) {
  std::string names;
  for (int i = 0; i < count; ++i) absl::StrAppend(&names, (parent.*at)(i)->name(), "\n");
  return Interned(names);
}

template <class Described>
tfn_private_place PlaceOf(const Described& described) {
  return {Interned(described.file()->name()), FullName(described.containing_type()),
          described.index()};
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_describe_file(const char* name, tfn_private_file* file) {
  return WithSchema([&] {
    using File = proto::FileDescriptor;
    const File& found = Found(Descriptors().FindFileByName(name), name);
    *file = {Interned(found.package()), Names(found, &File::dependency, found.dependency_count()),
             Names(found, &File::message_type, found.message_type_count()),
             Names(found, &File::enum_type, found.enum_type_count())};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_type(const char* name, tfn_private_type* type) {
  return WithSchema([&] {
    using Message = proto::Descriptor;
    const Message& found = Found(Descriptors().FindMessageTypeByName(name), name);
    *type = {PlaceOf(found),
             found.map_key() != nullptr,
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
    const proto::Descriptor& owner = Found(Descriptors().FindMessageTypeByName(type), type);
    if (index < 0 || index >= owner.field_count()) {
      Fail(TFN_BAD_INDEX, type, " has no field at index ", index);
    }
    const Descriptor& found = *owner.field(index);
    *field = {
        Interned(found.name()),
        Interned(found.json_name()),
        Interned(found.type_name()),
        Interned(found.cpp_type_name()),
        found.enum_type() != nullptr ? FullName(found.enum_type()) : FullName(found.message_type()),
        found.number(),
        found.type(),
        found.cpp_type(),
        found.is_required(),
        found.is_repeated(),
        found.is_map(),
        found.is_packed(),
        found.has_presence(),
        found.containing_oneof() != nullptr ? found.containing_oneof()->index() : -1};
    return TFN_OK;
  });
}

tfn_result tfn_private_describe_enum(const char* name, tfn_private_place* place) {
  return WithSchema([&] {
    *place = PlaceOf(Found(Descriptors().FindEnumTypeByName(name), name));
    return TFN_OK;
  });
}
