// Compiled with -fno-access-control.
#include "schema/dynamic_ops.h"

#include <google/protobuf/extension_set.h>
#include <google/protobuf/generated_enum_util.h>
#include <google/protobuf/generated_message_tctable_impl.h>
#include <google/protobuf/map_field.h>
#include <google/protobuf/runtime_version.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "schema/extensions.h"

static_assert(PROTOBUF_VERSION == 7035001,
              "this file reads libprotobuf's private members: check it against the new version");

namespace tfn {
namespace {

namespace inner = proto::internal;
using ParseTable = inner::TcParseTableBase;

inner::ClassData& ClassOf(const proto::Message& prototype) {
  return const_cast<inner::ClassData&>(*inner::GetClassData(prototype));
}

// What we keep for a type, just before its parse table, where any of its messages finds it at once.
struct Extras {
  const Type* type;
  const proto::Message* blank;
  inner::MessageCreator plain_creator;
};

Extras& ExtrasOf(const proto::Message& message) {
  return const_cast<Extras*>(reinterpret_cast<const Extras*>(ClassOf(message).tc_table))[-1];
}

Cords& MutableCords(proto::Message& message, const Field& field) {
  field.reflection->SetHasBit(&message, field.descriptor);
  return const_cast<Cords&>(*field.FindCords(message));
}

template <class Member>
Member& MemberAt(proto::Message& message, size_t offset) {
  return *reinterpret_cast<Member*>(reinterpret_cast<char*>(&message) + offset);
}

// Reflection's getter asserts that a member of a oneof is the one that is set.
inner::ArenaStringPtr& StringOf(proto::Message& message, const Field& field) {
  const uint32_t offset = field.reflection->schema_.GetFieldOffset(field.descriptor);
  return MemberAt<inner::ArenaStringPtr>(message, offset);
}

// Unlike HasField, it is true of a field with no presence that was set to an empty value.
bool IsMarkedAsSet(const proto::Message& message, const Field& field) {
  const proto::Reflection& use = *field.reflection;
  if (field.oneof != nullptr) return use.HasField(message, field.descriptor);
  const uint32_t bit = use.schema_.HasBitIndex(field.descriptor);
  if (bit == static_cast<uint32_t>(inner::kNoHasbit)) return true;
  return (use.GetHasBits(message)[bit / 32] >> bit % 32 & 1) != 0;
}

// The field's own destructor would ask the ending arena for this thread's block, which may have to
// be allocated. This runs just before it, and leaves it a field with no memory and no arena.
void EmptyCordsWithArena(const Type& type, const proto::Message& message, proto::Arena& arena) {
  for (const Field& field : type.fields) {
    if (field.cords_at == 0) continue;
    arena.OwnCustomDestructor(const_cast<Cords*>(field.FindCords(message)), [](void* cords) {
      static_cast<Cords*>(cords)->Clear();
      new (cords) Cords;
    });
  }
}

// DynamicMessage's constructor looks at each field's descriptor. A generated class copies bytes.
void* CopyBlank(const void* prototype, void* memory, proto::Arena* arena) {
  const auto* message = static_cast<const proto::Message*>(prototype);
  const Extras& extras = ExtrasOf(*message);
  if (arena == nullptr && extras.blank != nullptr)
    return std::memcpy(memory, static_cast<const void*>(extras.blank), extras.type->object_size);
  proto::Message* made = extras.plain_creator.PlacementNew(message, message, memory, arena);
  if (arena != nullptr) EmptyCordsWithArena(*extras.type, *made, *arena);
  return made;
}

class DynamicMap final : public MapOps {
 public:
  explicit DynamicMap(const Field& field) : field_(field), key_type_(field.key->cpp_type()) {}

  size_t size(const proto::Message& message) const override {
    return Read(message).GetMap().size();
  }
  const void* find(const proto::Message& message, const MapKey& key) const override {
    proto::MapValueConstRef value;
    return Read(message).LookupMapValue(Native(key), &value) ? value.data_ : nullptr;
  }
  void* insert(proto::Message& message, const MapKey& key) const override {
    proto::MapValueRef value;
    Write(message).InsertOrLookupMapValue(Native(key), &value);
    return value.data_;
  }
  void erase(proto::Message& message, const MapKey& key) const override {
    Write(message).DeleteMapValue(message.GetArena(), Native(key));
  }
  void for_each(const proto::Message& message, MapVisitor visit) const override {
    const inner::UntypedMapBase& map = Read(message).GetMap();
    for (auto entry = map.begin(); entry.node_ != nullptr; entry.PlusPlus())
      visit(KeyAt(entry.node_->GetVoidKey()), map.GetVoidValue(entry.node_));
  }
  void mark_changed(proto::Message& message) const override { Write(message).SetMapDirty(); }

 private:
  const inner::MapFieldBase& Read(const proto::Message& message) const {
    return *field_.reflection->GetMapData(message, field_.descriptor);
  }
  inner::MapFieldBase& Write(proto::Message& message) const {
    return *field_.reflection->MutableMapData(&message, field_.descriptor);
  }
  proto::MapKey Native(const MapKey& key) const {
    proto::MapKey native;
    if (key_type_ == Descriptor::CPPTYPE_STRING) {
      native.SetStringValue(key.text);
    } else if (key_type_ == Descriptor::CPPTYPE_BOOL) {
      native.SetBoolValue(key.number != 0);
    } else if (key_type_ == Descriptor::CPPTYPE_INT32 || key_type_ == Descriptor::CPPTYPE_UINT32) {
      native.SetUInt32Value(static_cast<uint32_t>(key.number));  // the table ignores signs
    } else {
      native.SetInt64Value(key.number);
    }
    return native;
  }
  MapKey KeyAt(const void* key) const {
    switch (key_type_) {
      case Descriptor::CPPTYPE_STRING:
        return {0, *static_cast<const std::string*>(key)};
      case Descriptor::CPPTYPE_BOOL:
        return {*static_cast<const bool*>(key) ? 1 : 0, {}};
      case Descriptor::CPPTYPE_INT32:
        return {*static_cast<const int32_t*>(key), {}};
      case Descriptor::CPPTYPE_UINT32:
        return {*static_cast<const uint32_t*>(key), {}};
      default:
        return {*static_cast<const int64_t*>(key), {}};
    }
  }

  const Field& field_;
  CppType key_type_;
};

template <class Number>
class DynamicNumbers final : public NumberOps {
 public:
  explicit DynamicNumbers(const Field& field) : NumberOps(sizeof(Number)), field_(field) {}

  int size(const proto::Message& message) const override { return Read(message).size(); }
  const void* data(const proto::Message& message) const override { return Read(message).data(); }
  void* resize(proto::Message& message, int size) const override {
    return ResizeNumbers(
        *field_.reflection->MutableRepeatedField<Number>(&message, field_.descriptor), size);
  }

 private:
  const proto::RepeatedField<Number>& Read(const proto::Message& message) const {
    return field_.reflection->GetRepeatedField<Number>(message, field_.descriptor);
  }

  const Field& field_;
};

std::shared_ptr<NumberOps> NumbersOf(const Field& field) {
  switch (field.value_type) {
    case Descriptor::CPPTYPE_INT32:
    case Descriptor::CPPTYPE_ENUM:
      return std::make_shared<DynamicNumbers<int32_t>>(field);
    case Descriptor::CPPTYPE_INT64:
      return std::make_shared<DynamicNumbers<int64_t>>(field);
    case Descriptor::CPPTYPE_UINT32:
      return std::make_shared<DynamicNumbers<uint32_t>>(field);
    case Descriptor::CPPTYPE_UINT64:
      return std::make_shared<DynamicNumbers<uint64_t>>(field);
    case Descriptor::CPPTYPE_FLOAT:
      return std::make_shared<DynamicNumbers<float>>(field);
    case Descriptor::CPPTYPE_DOUBLE:
      return std::make_shared<DynamicNumbers<double>>(field);
    case Descriptor::CPPTYPE_BOOL:
      return std::make_shared<DynamicNumbers<bool>>(field);
    default:
      return nullptr;
  }
}

void MergeSingular(const Field& field, proto::Message* to, const proto::Message& from) {
  const proto::Reflection& use = *field.reflection;
  const Descriptor* which = field.descriptor;
  switch (field.value_type) {
    case Descriptor::CPPTYPE_INT32:
      return use.SetInt32(to, which, use.GetInt32(from, which));
    case Descriptor::CPPTYPE_INT64:
      return use.SetInt64(to, which, use.GetInt64(from, which));
    case Descriptor::CPPTYPE_UINT32:
      return use.SetUInt32(to, which, use.GetUInt32(from, which));
    case Descriptor::CPPTYPE_UINT64:
      return use.SetUInt64(to, which, use.GetUInt64(from, which));
    case Descriptor::CPPTYPE_FLOAT:
      return use.SetFloat(to, which, use.GetFloat(from, which));
    case Descriptor::CPPTYPE_DOUBLE:
      return use.SetDouble(to, which, use.GetDouble(from, which));
    case Descriptor::CPPTYPE_BOOL:
      return use.SetBool(to, which, use.GetBool(from, which));
    case Descriptor::CPPTYPE_ENUM:
      return use.SetEnumValue(to, which, use.GetEnumValue(from, which));
    case Descriptor::CPPTYPE_STRING:
      return field.is_cord ? use.SetString(to, which, use.GetCord(from, which))
                           : use.SetString(to, which, use.GetString(from, which));
    case Descriptor::CPPTYPE_MESSAGE:
      return use.MutableMessage(to, which)->MergeFrom(use.GetMessage(from, which));
  }
}

void MergeRepeated(const Field& field, proto::Message& to, const proto::Message& from) {
  const proto::Reflection& use = *field.reflection;
  const Descriptor* which = field.descriptor;
  const int count = use.FieldSize(from, which);
  if (count == 0) return;
  if (field.map != nullptr)
    return use.MutableMapData(&to, which)->MergeFrom(to.GetArena(), *use.GetMapData(from, which));
  const int held = use.FieldSize(to, which);
  if (count > INT32_MAX - held) throw std::bad_alloc();
  if (const Cords* cords = field.FindCords(from)) return MutableCords(to, field).MergeFrom(*cords);
  if (const NumberOps* numbers = field.numbers) {
    auto* first = static_cast<char*>(numbers->resize(to, held + count));
    std::memcpy(first + held * numbers->item_size, numbers->data(from), count * numbers->item_size);
    return;
  }
  for (int i = 0; i < count; ++i) {
    field.child != nullptr
        ? use.AddMessage(&to, which)->MergeFrom(use.GetRepeatedMessage(from, which, i))
        : use.AddString(&to, which, use.GetRepeatedString(from, which, i));
  }
}

// libprotobuf's own merge copies each Cord twice, and numbers one by one.
void MergeDynamic(proto::MessageLite& target, const proto::MessageLite& source) {
  auto& to = static_cast<proto::Message&>(target);
  const auto& from = static_cast<const proto::Message&>(source);
  const proto::Reflection& use = *from.GetReflection();
  ForEachField(*ExtrasOf(from).type, from, [&](const Field& field) {
    if (field.cardinality != TFN_SINGULAR) {
      MergeRepeated(field, to, from);
    } else if (use.HasField(from, field.descriptor)) {
      MergeSingular(field, &to, from);
    }
  });
  if (const proto::UnknownFieldSet& unknown = use.GetUnknownFields(from); !unknown.empty())
    use.MutableUnknownFields(&to)->MergeFrom(unknown);
}

// A map's entry in a parse table needs two auxiliary values side by side, and reflection's has one.
// So this copy has room for two more for each map.
std::shared_ptr<void> TableWithRoomForMaps(const Type& type) {
  const ParseTable& plain = *type.reflection->GetTcParseTable();
  const auto* first = reinterpret_cast<const char*>(&plain);
  const size_t head = plain.name_data() - first;
  // Names are only for the log, which is off, so their lengths are all zero.
  const size_t name_lengths = type.fields.size() + 8;
  size_t added = 0;
  for (const Field& field : type.fields) added += field.map != nullptr ? 2 : 0;
  const size_t size = sizeof(Extras) + head + added * sizeof(ParseTable::FieldAux) + name_lengths;
  const auto memory = std::make_shared<std::vector<uint64_t>>(size / sizeof(uint64_t) + 1);
  auto* extras =
      new (memory->data()) Extras{&type, nullptr, ClassOf(*type.prototype).message_creator};
  auto* table = static_cast<ParseTable*>(std::memcpy(static_cast<void*>(extras + 1), first, head));
  table->num_aux_entries += added;
  return {memory, table};
}

std::shared_ptr<std::vector<uint32_t>> ValidatorOf(const proto::EnumDescriptor& type) {
  std::set<int32_t> numbers;
  for (int i = 0; i < type.value_count(); ++i) numbers.insert(type.value(i)->number());
  return std::make_shared<std::vector<uint32_t>>(
      inner::GenerateEnumData(std::vector(numbers.begin(), numbers.end())));
}

// Reflection's table parses a map into a list of entries, from which the next read would make the
// map again, and so free its held values. With this one, entries go straight into the map.
void ParseMapsInPlace(const Type& type, std::vector<std::shared_ptr<void>>& kept) {
  auto& table = const_cast<ParseTable&>(*ClassOf(*type.prototype).tc_table);
  std::map<int, const Field*> by_number;
  for (const Field& field : type.fields) by_number[field.descriptor->number()] = &field;
  ParseTable::FieldEntry* entry = table.field_entries_begin();
  uint16_t free_aux = type.reflection->GetTcParseTable()->num_aux_entries;
  for (const auto& [number, field] : by_number) {
    if (field->map != nullptr) {
      const bool is_closed = field->value->legacy_enum_field_treated_as_closed();
      ParseTable::FieldAux* aux = table.field_aux(entry->aux_idx = free_aux);
      free_aux += 2;
      aux[0] = inner::TcParser::GetMapAuxInfo(
          field->key_form.checks_utf8 || field->value_form.checks_utf8, is_closed,
          field->key->type(), field->value->type(), false);
      if (field->child != nullptr) aux[1] = ClassOf(*field->child->prototype).tc_table;
      if (is_closed) {
        const auto validator = ValidatorOf(*field->value->enum_type());
        kept.push_back(validator);
        aux[1].enum_data = validator->data();
      }
    }
    ++entry;
  }
}

}  // namespace

static_assert((sizeof(inner::MapFieldBase) + sizeof(inner::UntypedMapBase)) * kMostFields < 65000);

void ChooseStringForms(const proto::Descriptor& type) {
  // A Cord would have to allocate for a longer default, also where nothing may fail.
  constexpr size_t kLongestDefault = 15;
  for (int i = 0; i < type.field_count(); ++i) {
    auto& field = const_cast<Descriptor&>(*type.field(i));
    if (field.cpp_type() != Descriptor::CPPTYPE_STRING) continue;
    const bool is_shared = field.type() == Descriptor::TYPE_BYTES && type.map_key() == nullptr &&
                           field.default_value_string().size() <= kLongestDefault;
    field.cpp_string_type_ = static_cast<uint8_t>(is_shared ? Descriptor::CppStringType::kCord
                                                            : Descriptor::CppStringType::kString);
  }
}

void SwapMaps(proto::Message& first, const Field& ours, proto::Message& second,
              const Field& theirs) {
  inner::MapFieldBase& other = *theirs.reflection->MutableMapData(&second, theirs.descriptor);
  ours.reflection->MutableMapData(&first, ours.descriptor)
      ->MutableMap()
      ->InternalSwap(other.MutableMap());
}

size_t OffsetOfCase(const Field& member) {
  return member.reflection->schema_.GetOneofCaseOffset(member.oneof);
}

void EmptyString(proto::Message& message, const Field& field) {
  const proto::Reflection& use = *field.reflection;
  if (!use.HasField(message, field.descriptor)) return;
  const inner::ArenaStringPtr& held = StringOf(message, field);
  const absl::string_view empty = field.descriptor->default_value_string();
  if (held.IsDefault() || empty.size() > held.Get().capacity()) return;
  const_cast<std::string&>(held.Get()).assign(empty);
  use.ClearHasBit(&message, field.descriptor);
}

std::string* ReleaseString(proto::Message& message, const Field& field) {
  if (!IsMarkedAsSet(message, field)) return nullptr;
  std::string* released = StringOf(message, field).Release();
  field.reflection->ClearField(&message, field.descriptor);
  return released;
}

void AdoptString(proto::Message& message, const Field& field, std::string* text) {
  const proto::Reflection& use = *field.reflection;
  inner::ArenaStringPtr& held = StringOf(message, field);
  if (field.oneof != nullptr) {
    use.ClearOneof(&message, field.oneof);
    MemberAt<int32_t>(message, OffsetOfCase(field)) = field.descriptor->number();
  } else {
    held.Destroy();
    use.SetHasBit(&message, field.descriptor);
  }
  message.GetArena() != nullptr ? held.tagged_ptr_.SetMutableArena(text)
                                : held.tagged_ptr_.SetAllocated(text);
}

// libprotobuf finds a child's prototype in its own table, without the virtual call.
DynamicFactory::DynamicFactory(const std::vector<const proto::Descriptor*>& types) {
  SetDelegateToGeneratedFactory(true);
  for (const proto::Descriptor* type : types) {
    for (int i = 0; i < type->field_count(); ++i) {
      const proto::Descriptor* child = type->field(i)->message_type();
      const Unit* home = child != nullptr ? UnitOf(*child->file()) : nullptr;
      if (home == nullptr || !home->factory) continue;  // it is generated, or one of these
      borrowed_.push_back(child);
      prototypes_[child] = static_cast<DynamicFactory&>(*home->factory).prototypes_.at(child);
    }
  }
}

DynamicFactory::~DynamicFactory() {
  for (const proto::Descriptor* type : borrowed_) prototypes_.erase(type);
}

// An extension may hold a type of any unit.
const proto::Message* DynamicFactory::GetPrototype(const proto::Descriptor* type) {
  const Unit* home = UnitOf(*type->file());
  if (home == nullptr) return &TypedClasses()[BuiltInTypeId(type->full_name())].prototype();
  const auto& known = static_cast<DynamicFactory&>(*home->factory).known_;
  if (const auto found = known.find(type); found != known.end()) return found->second;
  const proto::Message* prototype = DynamicMessageFactory::GetPrototype(type);
  if (!frozen_) known_[type] = prototype;
  return prototype;
}

void DynamicFactory::Equip(Field& field) {
  if (field.cardinality == TFN_MAP) {
    const auto map = std::make_shared<DynamicMap>(field);
    kept_.push_back(map);
    field.map = map.get();
  } else if (field.cardinality == TFN_REPEATED && field.is_cord) {
    field.cords_at = field.reflection->schema_.GetFieldOffset(field.descriptor);
    field.mutable_cords = MutableCords;
  } else if (field.cardinality == TFN_REPEATED) {
    const std::shared_ptr<NumberOps> numbers = NumbersOf(field);
    kept_.push_back(numbers);
    field.numbers = numbers.get();
  }
}

void DynamicFactory::Equip(Type& type) {
  types_.push_back(&type);
  for (Field& field : type.fields) Equip(field);
  kept_.push_back(TableWithRoomForMaps(type));
  ClassOf(*type.prototype).tc_table = static_cast<ParseTable*>(kept_.back().get());
  ClassOf(*type.prototype).merge_to_from = MergeDynamic;
}

void DynamicFactory::Freeze() {
  for (const Type* type : types_) {
    ParseMapsInPlace(*type, kept_);
    inner::MessageCreator& creator = ClassOf(*type->prototype).message_creator;
    creator = {CopyBlank, creator.allocation_size(), creator.alignment()};
    const auto is_cord = [](const Field& field) { return field.is_cord && field.cords_at == 0; };
    if (std::any_of(type->fields.begin(), type->fields.end(), is_cord)) continue;  // not mere bytes
    const std::shared_ptr<proto::Message> blank(type->prototype->New());
    kept_.push_back(blank);
    ExtrasOf(*blank).blank = blank.get();
  }
  frozen_ = true;
}

void ForEachExtension(const Type& type, const proto::Message& message,
                      absl::FunctionRef<void(const Field&)> visit) {
  type.reflection->GetExtensionSet(message).ForEachNoPrefetch([&](int number, const auto& value) {
    if (value.IsSet()) visit(*FindByNumber(*type.extensions(), number));
  });
}

void PrepareExtension(proto::Message& message, const Field& extension) {
  const Descriptor& field = *extension.descriptor;
  const bool is_pointer = field.is_repeated() || extension.child != nullptr ||
                          extension.value_type == Descriptor::CPPTYPE_STRING;
  inner::ExtensionSet& set = *extension.reflection->MutableExtensionSet(&message);
  const int number = field.number();
  if (set.FindOrNull(number) != nullptr) return;
  proto::Arena* arena = message.GetArena();
  const auto type = static_cast<inner::FieldType>(field.type());
  try {
    if (!is_pointer) {
      set.FindOrCreate(arena, number, type, false, false, &field, nullptr);
    } else if (field.is_repeated()) {
      std::ignore = set.MutableRawRepeatedField(arena, number, type, field.is_packed(), &field);
    } else if (extension.child != nullptr) {
      set.MutableMessage(arena, number, type, *extension.child->prototype, &field);
    } else {
      set.MutableString(arena, number, type, &field);
    }
  } catch (const std::bad_alloc&) {
    set.Erase(number);
    throw;
  }
  set.ClearExtension(number);
}

size_t DynamicSize(const proto::Message& prototype) { return ClassOf(prototype).allocation_size(); }

proto::Message* ConstructDynamic(const proto::Message& prototype, void* address) {
  return static_cast<proto::Message*>(ClassOf(prototype).PlacementNew(address, nullptr));
}

}  // namespace tfn
