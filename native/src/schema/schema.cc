#include "schema/schema.h"

#include <absl/base/no_destructor.h>
#include <absl/container/flat_hash_set.h>
#include <absl/log/globals.h>
#include <absl/strings/strip.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <unordered_set>

#include "base/mutex.h"

namespace tfn {
namespace {

constexpr int kDirectlyIndexedNumbers = 128;

template <class Row>
int32_t IndexByName(absl::Span<const Row> rows, absl::string_view name) {
  const auto found = std::partition_point(rows.begin(), rows.end(),
                                          [&](const Row& row) { return row.name < name; });
  return found != rows.end() && found->name == name ? static_cast<int32_t>(found - rows.begin())
                                                    : -1;
}

template <class Row>
const Row* RowAt(absl::Span<const Row> rows, int32_t id) {
  return id >= 0 && static_cast<size_t>(id) < rows.size() ? &rows[id] : nullptr;
}

WireForm FormOf(const Descriptor& field) {
  using proto::internal::WireFormatLite;
  const auto type = static_cast<WireFormatLite::FieldType>(field.type());
  return {static_cast<WireType>(WireFormatLite::WireTypeForFieldType(type)),
          field.requires_utf8_validation()};
}

const Type& DescribedType(int32_t id);

int32_t TypeIdOf(absl::string_view full_name) {
  const int32_t id = IndexByName(TypedClasses(), full_name);
  if (id < 0) Fail(TFN_BAD_KEY, "no message type is named ", full_name);
  return id;
}

void AllowQuickCalls(Field& field, const ScalarOps& ops) {
  field.quick = ops;
  const auto allow = [&](tfn_value_kind kind, int64_t least, int64_t most) {
    field.quick_kind = kind;
    field.least = least;
    field.most = most;
  };
  if (field.value_type == Descriptor::CPPTYPE_BOOL) allow(TFN_BOOL, 0, 1);
  if (field.value_type == Descriptor::CPPTYPE_INT32) allow(TFN_INT, INT32_MIN, INT32_MAX);
  if (field.value_type == Descriptor::CPPTYPE_INT64) allow(TFN_INT, INT64_MIN, INT64_MAX);
  if (field.value_type == Descriptor::CPPTYPE_UINT32) allow(TFN_UINT, 0, UINT32_MAX);
  if (field.value_type == Descriptor::CPPTYPE_UINT64) allow(TFN_UINT, 0, INT64_MAX);
}

void DescribeField(const Type& type, const Descriptor& descriptor, Field& field) {
  field.descriptor = field.value = &descriptor;
  field.reflection = type.reflection;
  field.name = descriptor.name();
  field.json_name = descriptor.json_name();
  field.label = absl::StrCat(type.name, ".", field.name);
  field.oneof = descriptor.real_containing_oneof();
  if (field.oneof != nullptr) field.oneof_name = field.oneof->name();
  if (descriptor.is_map()) {
    field.cardinality = TFN_MAP;
    field.key = descriptor.message_type()->map_key();
    field.value = descriptor.message_type()->map_value();
  } else if (descriptor.is_repeated()) {
    field.cardinality = TFN_REPEATED;
  }
  field.value_type = field.value->cpp_type();
  field.value_form = FormOf(*field.value);
  if (field.key != nullptr) field.key_form = FormOf(*field.key);
  field.is_cord = descriptor.cpp_type() == Descriptor::CPPTYPE_STRING &&
                  descriptor.cpp_string_type() == Descriptor::CppStringType::kCord;
  field.is_payload =
      field.is_cord || descriptor.full_name() == "tensorflow.TensorProto.tensor_content";
  for (const TypedField* typed = type.typed->fields; typed->number != 0; ++typed) {
    if (typed->number == descriptor.number()) {
      field.map = typed->map;
      field.numbers = typed->numbers;
      field.add_child = typed->add_child;
      if (typed->scalar != nullptr && !descriptor.has_presence())
        AllowQuickCalls(field, *typed->scalar);
    }
  }
  if (const auto* child = field.value->message_type())
    field.child = &DescribedType(TypeIdOf(child->full_name()));
}

#ifdef TFN_HOST_PROTOBUF
// The host's classes may come from a newer schema than the typed table did.
void RequireInTable(const proto::Descriptor& message,
                    absl::flat_hash_set<const proto::Descriptor*>& checked) {
  if (!checked.insert(&message).second) return;
  const auto refuse = [](absl::string_view name) {
    Fail(
        TFN_ABI_MISMATCH, "the host's classes have ", name,
        ", which the .proto files that tfnative was built from lack: set TFNATIVE_HOST_PROTO_ROOT");
  };
  const TypedClass* row = RowAt(TypedClasses(), IndexByName(TypedClasses(), message.full_name()));
  if (row == nullptr) refuse(message.full_name());
  for (int i = 0; i < message.field_count(); ++i) {
    const Descriptor& field = *message.field(i);
    const TypedField* typed = row->fields;
    while (typed->number != 0 && typed->number != field.number()) ++typed;
    if (field.is_repeated() && typed->number == 0) refuse(field.full_name());
    const Descriptor& value = field.is_map() ? *field.message_type()->map_value() : field;
    if (value.message_type() != nullptr) RequireInTable(*value.message_type(), checked);
    if (value.enum_type() != nullptr &&
        IndexByName(TypedEnums(), value.enum_type()->full_name()) < 0)
      refuse(value.enum_type()->full_name());
  }
}
#endif

void DescribeType(int32_t id, Type& type) {
#ifdef TFN_HOST_PROTOBUF
  absl::flat_hash_set<const proto::Descriptor*> checked;
  RequireInTable(*TypedClasses()[id].prototype().GetDescriptor(), checked);
#else
  // Our private libprotobuf would print to stderr what we report as errors.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#endif
  type.id = id;
  type.typed = &TypedClasses()[id];
  type.prototype = &type.typed->prototype();
  type.reflection = type.prototype->GetReflection();
  const proto::Descriptor& descriptor = *type.prototype->GetDescriptor();
  type.package = descriptor.file()->package();
  type.file = descriptor.file()->name();
  type.name = absl::StripPrefix(descriptor.full_name(), type.package + ".");
  type.is_picky = descriptor.extension_range_count() > 0;
  type.fields.resize(descriptor.field_count());
  for (int i = 0; i < descriptor.field_count(); ++i) {
    DescribeField(type, *descriptor.field(i), type.fields[i]);
    type.is_picky = type.is_picky || type.fields[i].value->legacy_enum_field_treated_as_closed();
    const int number = descriptor.field(i)->number();
    if (number >= kDirectlyIndexedNumbers) continue;
    type.by_number.resize(std::max<size_t>(type.by_number.size(), number + 1));
    type.by_number[number] = &type.fields[i];
  }
}

// Guarded by the schema's lock. Types refer to each other, so they stand or fall together.
absl::NoDestructor<std::vector<Type*>> unfinished;
absl::NoDestructor<std::vector<std::atomic<const Type*>>> finished(TypedClasses().size());

const Type& DescribedType(int32_t id) {
  static absl::NoDestructor<std::vector<Type>> types(TypedClasses().size());
  Type& type = (*types)[id];
  if (type.typed != nullptr) return type;
  unfinished->push_back(&type);
  DescribeType(id, type);
  return type;
}

void MarkPathsToPayloads(const std::vector<Type*>& types) {
  const auto leads_on = [](const Field& field) {
    return field.is_payload || (field.child != nullptr && field.child->reaches_payload);
  };
  for (bool marked = true; std::exchange(marked, false);) {
    for (Type* type : types) {
      if (type->reaches_payload || std::none_of(type->fields.begin(), type->fields.end(), leads_on))
        continue;
      marked = type->reaches_payload = true;
    }
  }
}

[[gnu::noinline]] const Type& FinishedType(int32_t id) {
  const TableLock lock(schema_mutex);
  RequireRoomForDescriptors();
  try {
    DescribedType(id);
  } catch (...) {
    for (Type* begun : std::exchange(*unfinished, {})) *begun = {};
    throw;
  }
  MarkPathsToPayloads(*unfinished);
  for (const Type* type : std::exchange(*unfinished, {})) (*finished)[type->id] = type;
  return *(*finished)[id];
}

// Generated code numbers a file's messages with the nested ones first, map entries included.
bool CountUntil(const proto::Descriptor& message, const proto::Descriptor& wanted, int32_t& count) {
  for (int i = 0; i < message.nested_type_count(); ++i) {
    if (CountUntil(*message.nested_type(i), wanted, count)) return true;
  }
  if (&message == &wanted) return true;
  ++count;
  return false;
}

int32_t IndexInFile(const proto::Descriptor& wanted) {
  int32_t count = 0;
  int top_level = 0;
  while (!CountUntil(*wanted.file()->message_type(top_level), wanted, count)) ++top_level;
  return count;
}

int32_t ValueId(const Field& field) {
  if (field.child != nullptr) return field.child->id;
  const proto::EnumDescriptor* type = field.value->enum_type();
  return type != nullptr ? IndexByName(TypedEnums(), type->full_name()) : -1;
}

}  // namespace

void Field::FailCardinality(tfn_cardinality wanted) const {
  static constexpr const char* kNames[] = {"a singular field", "a repeated field", "a map"};
  Fail(TFN_BAD_TYPE, label, " is ", kNames[cardinality], ", not ", kNames[wanted]);
}

void Field::RequireMessages() const {
  if (child == nullptr) Fail(TFN_BAD_TYPE, label, " holds ", value->type_name(), ", not messages");
}

const Field* Type::SearchFields(int32_t number) const {
  for (const Field& field : fields) {
    if (field.descriptor->number() == number) return &field;
  }
  return nullptr;
}

void RequireRoomForDescriptors() {
  constexpr size_t kAmple = 2 << 20;
  void* volatile room = std::malloc(kAmple);
  if (room == nullptr) throw std::bad_alloc();
  std::free(room);
}

const Type& TypeById(int32_t id) {
  if (RowAt(TypedClasses(), id) == nullptr) Fail(TFN_BAD_VALUE, "no message type has id ", id);
  const Type* type = (*finished)[id].load(std::memory_order_acquire);
  return type != nullptr ? *type : FinishedType(id);
}

const char* Interned(absl::string_view text) {
  static absl::NoDestructor<std::unordered_set<std::string>> texts;
  return texts->emplace(text).first->c_str();
}

const Type& TypeByName(absl::string_view full_name) { return TypeById(TypeIdOf(full_name)); }

}  // namespace tfn

using namespace tfn;

tfn_result tfn_type_count(void) { return static_cast<tfn_result>(TypedClasses().size()); }
tfn_result tfn_enum_count(void) { return static_cast<tfn_result>(TypedEnums().size()); }

const char* tfn_type_name(int32_t type) {
  const TypedClass* row = RowAt(TypedClasses(), type);
  return row != nullptr ? row->name : nullptr;
}

const char* tfn_enum_name(int32_t id) {
  const TypedEnum* row = RowAt(TypedEnums(), id);
  return row != nullptr ? row->name : nullptr;
}

tfn_result tfn_type_find(const char* full_name) {
  return Guarded([&] { return TypeByName(&Required(full_name, "full_name")).id; });
}

tfn_result tfn_field_find(int32_t type, const char* name) {
  return Guarded([&] {
    const absl::string_view wanted = &Required(name, "name");
    for (const Field& field : TypeById(type).fields) {
      if (field.name == wanted) return field.descriptor->number();
    }
    Fail(TFN_BAD_KEY, TypeById(type).name, " has no field named ", wanted);
  });
}

tfn_result tfn_type_describe(int32_t type, tfn_type_info* info) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    Required(info, "info") = {found.package.c_str(), found.file.c_str(),
                              IndexInFile(*found.prototype->GetDescriptor()),
                              static_cast<int32_t>(found.fields.size()), found.typed->size};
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
  return WithSchema([&] {
    const TypedEnum* row = RowAt(TypedEnums(), id);
    if (row == nullptr) Fail(TFN_BAD_VALUE, "no enum has id ", id);
    if (index == 0) RequireRoomForDescriptors();
    const proto::EnumDescriptor& type = *row->descriptor();
    if (index < 0 || index >= type.value_count()) {
      Fail(TFN_BAD_INDEX, row->name, " has no value at index ", index);
    }
    Required(name, "name") = Interned(type.value(index)->name());
    Required(number, "number") = type.value(index)->number();
    return type.value_count();
  });
}
