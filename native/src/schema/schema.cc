#include "schema/schema.h"

#include <absl/base/no_destructor.h>
#include <absl/container/flat_hash_set.h>
#include <absl/log/globals.h>
#include <absl/strings/strip.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <unordered_set>

#include "base/mutex.h"
#include "schema/pool.h"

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

WireForm FormOf(const Descriptor& field) {
  using proto::internal::WireFormatLite;
  const auto type = static_cast<WireFormatLite::FieldType>(field.type());
  return {static_cast<WireType>(WireFormatLite::WireTypeForFieldType(type)),
          field.requires_utf8_validation(), field.legacy_enum_field_treated_as_closed()};
}

Content ContentOfValue(const Field& field) {
  const WireForm& form = field.value_form;
  if (form.type == kVarint) return form.is_closed_enum ? Content::kClosedEnum : Content::kVarint;
  if (form.type == kFixed32) return Content::kFixed32;
  if (form.type == kFixed64) return Content::kFixed64;
  if (form.type == kStartGroup) return Content::kGroup;
  if (field.child != nullptr) return Content::kMessage;
  return form.checks_utf8 ? Content::kUtf8 : Content::kBytes;
}

void DescribeContents(Field& field) {
  field.value_content = ContentOfValue(field);
  if (field.key != nullptr) {
    field.contents[kDelimited] = Content::kEntry;
    return;
  }
  if (field.descriptor->is_packable()) field.contents[kDelimited] = Content::kPacked;
  field.contents[field.value_form.type] = field.value_content;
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

// Reflection checks its arguments on each call, which takes longer than the read itself.
size_t OffsetOfPointers(const Type& type, const Field& field) {
  if (field.cardinality != TFN_REPEATED || field.is_cord || field.is_extension) return 0;
  const proto::Reflection& reflection = *type.reflection;
  const void* pointers = nullptr;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (field.value_type == Descriptor::CPPTYPE_MESSAGE)
    pointers = &reflection.GetRepeatedPtrField<proto::Message>(*type.prototype, field.descriptor);
  if (field.value_type == Descriptor::CPPTYPE_STRING)
    pointers = &reflection.GetRepeatedPtrField<std::string>(*type.prototype, field.descriptor);
#pragma GCC diagnostic pop
  const size_t offset =
      reinterpret_cast<uintptr_t>(pointers) - reinterpret_cast<uintptr_t>(type.prototype);
  return offset < type.object_size ? offset : 0;  // a host may keep a rare field elsewhere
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

const Type& DescribedType(int32_t id);

void DescribeBuiltIn(int32_t id, Type& type) {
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
  type.object_size = type.typed->size;
  type.construct = type.typed->construct;
  DescribeType(type, [](const proto::Descriptor& child) -> const Type& {
    return DescribedType(BuiltInTypeId(child.full_name()));
  });
}

// Guarded by the schema's lock. Types refer to each other, so they stand or fall together.
absl::NoDestructor<std::vector<Type*>> unfinished;
absl::NoDestructor<std::vector<std::atomic<const Type*>>> finished(TypedClasses().size());

const Type& DescribedType(int32_t id) {
  static absl::NoDestructor<std::vector<Type>> types(TypedClasses().size());
  Type& type = (*types)[id];
  if (type.typed != nullptr) return type;
  unfinished->push_back(&type);
  DescribeBuiltIn(id, type);
  return type;
}

// Sets `mark` on each of the types that has a field with `has_it`, or leads to a marked type. Some
// may be marked already.
void MarkPaths(const std::vector<Type*>& types, bool Type::* mark, bool (*has_it)(const Field&)) {
  std::multimap<const Type*, Type*> parents;
  std::vector<Type*> marked;
  const auto reach = [&](Type* type) {
    if (!std::exchange(type->*mark, true)) marked.push_back(type);
  };
  for (Type* type : types) {
    for (const Field& field : type->fields) {
      if (field.child != nullptr) parents.emplace(field.child, type);
      if (has_it(field) || (field.child != nullptr && field.child->*mark)) reach(type);
    }
  }
  while (!marked.empty()) {
    const auto [first, last] = parents.equal_range(marked.back());
    marked.pop_back();
    std::for_each(first, last, [&](const auto& link) { reach(link.second); });
  }
}

const Type& FinishedType(int32_t id) {
  if (const Type* type = (*finished)[id]) return *type;
  RequireRoomForDescriptors();
  try {
    DescribedType(id);
    MarkWhatTypesReach(*unfinished);
  } catch (...) {
    for (Type* begun : std::exchange(*unfinished, {})) {
      std::destroy_at(begun);
      new (begun) Type;
    }
    throw;
  }
  for (const Type* type : std::exchange(*unfinished, {})) (*finished)[type->id] = type;
  return *(*finished)[id];
}

[[gnu::noinline]] const Type& LoadedOrUnusedType(int32_t id) {
  if (const Type* loaded = LoadedType(id)) return *loaded;
  if (RowAt(TypedClasses(), id) == nullptr) Fail(TFN_BAD_VALUE, "no message type has id ", id);
  const TableLock lock(schema_mutex);
  return FinishedType(id);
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
  if (const Field* extension = FindExtension(number)) return extension;
  if (number >= 0 && number < kDirectlyIndexedNumbers) return nullptr;
  const Descriptor* found = prototype->GetDescriptor()->FindFieldByNumber(number);
  return found != nullptr ? &fields[found->index()] : nullptr;
}

std::string NameBeside(const Type& type, const Type& other) {
  if (type.name != other.name) return type.name;
  const bool has_package = !type.package.empty();
  std::string name = absl::StrCat(type.package, has_package ? "." : "", type.name);
  if (has_package && type.package != other.package) return name;
  if (type.unit == nullptr) return absl::StrCat(name, " (built in)");
  return absl::StrCat(name, " (from ", type.file, ", in loaded schema ", type.unit->id, ")");
}

void RequireRoomForDescriptors(size_t more) {
  constexpr size_t kAmple = 2 << 20;
  void* volatile room = std::malloc(kAmple + more);
  if (room == nullptr) throw std::bad_alloc();
  std::free(room);
}

const Type& TypeById(int32_t id) {
  const bool is_built_in = static_cast<size_t>(id) < finished->size();
  const Type* type = is_built_in ? (*finished)[id].load(std::memory_order_acquire) : nullptr;
  return type != nullptr ? *type : LoadedOrUnusedType(id);
}

int32_t BuiltInTypeId(absl::string_view full_name) {
  return IndexByName(TypedClasses(), full_name);
}

const Type& BuiltInType(absl::string_view full_name) {
  const int32_t id = BuiltInTypeId(full_name);
  if (id < 0) Fail(TFN_DECODE_FAILED, "a field cannot hold a ", full_name);
  return FinishedType(id);
}

int32_t EnumId(const proto::EnumDescriptor& type) {
  if (const Unit* unit = UnitOf(*type.file())) return unit->enums.at(&type);
  return IndexByName(TypedEnums(), type.full_name());
}

void DescribeField(const Type& type, const Descriptor& descriptor, Field& field,
                   TypeFinder child_of) {
  field.descriptor = field.value = &descriptor;
  field.reflection = type.reflection;
  field.unit = type.unit;
  field.name = descriptor.name();
  field.json_name = descriptor.json_name();
  field.is_extension = descriptor.is_extension();
  field.is_set_item = type.is_message_set;
  if (field.is_extension)
    field.json_name = field.name = absl::StrCat("[", descriptor.full_name(), "]");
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
  if (const auto* child = field.value->message_type()) field.child = &child_of(*child);
  field.value_form = FormOf(*field.value);
  if (field.key != nullptr) field.key_form = FormOf(*field.key);
  DescribeContents(field);
  field.is_cord = descriptor.cpp_type() == Descriptor::CPPTYPE_STRING &&
                  descriptor.cpp_string_type() == Descriptor::CppStringType::kCord;
  field.is_payload =
      field.is_cord || descriptor.full_name() == "tensorflow.TensorProto.tensor_content";
  if (field.oneof != nullptr) field.case_at = OffsetOfCase(field);
  field.pointers_at = OffsetOfPointers(type, field);
  if (type.typed == nullptr) return;
  for (const TypedField* typed = type.typed->fields; typed->number != 0; ++typed) {
    if (typed->number == descriptor.number()) {
      field.map = typed->map;
      field.numbers = typed->numbers;
      field.add_child = typed->add_child;
      if (typed->scalar != nullptr && !descriptor.has_presence())
        AllowQuickCalls(field, *typed->scalar);
    }
  }
}

void DescribeType(Type& type, TypeFinder child_of) {
  type.reflection = type.prototype->GetReflection();
  const proto::Descriptor& descriptor = *type.prototype->GetDescriptor();
  type.package = descriptor.file()->package();
  type.file = descriptor.file()->name();
  type.name = absl::StripPrefix(descriptor.full_name(), type.package + ".");
  type.needs_full_parser = descriptor.extension_range_count() > 0;
  type.is_message_set = descriptor.options().message_set_wire_format();
  type.reaches_any = descriptor.full_name() == "google.protobuf.Any";
  type.reaches_extendable = type.is_extendable =
      type.unit != nullptr && descriptor.extension_range_count() > 0;
  type.fields.resize(descriptor.field_count());
  for (int i = 0; i < descriptor.field_count(); ++i) {
    Field& field = type.fields[i];
    DescribeField(type, *descriptor.field(i), field, child_of);
    type.needs_full_parser = type.needs_full_parser || field.value_form.is_closed_enum;
    type.required_count += field.descriptor->is_required() ? 1 : 0;
    const int number = field.descriptor->number();
    if (number >= kDirectlyIndexedNumbers) continue;
    type.by_number.resize(std::max<size_t>(type.by_number.size(), number + 1));
    type.by_number[number] = &field;
  }
}

void MarkWhatTypesReach(const std::vector<Type*>& types) {
  MarkPaths(types, &Type::reaches_payload, [](const Field& field) { return field.is_payload; });
  MarkPaths(types, &Type::declares_required,
            [](const Field& field) { return field.descriptor->is_required(); });
  for (const auto mark : {&Type::reaches_any, &Type::reaches_extendable})
    MarkPaths(types, mark, [](const Field&) { return false; });
  for (Type* type : types) {
    type->needs_full_parser = type->needs_full_parser || type->declares_required;
    type->reaches_required = type->declares_required || type->reaches_extendable;
    type->reaches_payload = type->reaches_payload || type->reaches_extendable;
  }
}

const char* Interned(const Unit* unit, absl::string_view text) {
  static absl::NoDestructor<std::unordered_set<std::string>> texts;
  return (unit != nullptr ? unit->texts : *texts).emplace(text).first->c_str();
}

const Type& TypeByName(absl::string_view full_name) {
  const Type* type = FindType(full_name).type;
  if (type == nullptr) Fail(TFN_BAD_KEY, "no message type is named ", full_name);
  return *type;
}

}  // namespace tfn
