// Loading a schema: making a unit of each file that no other schema has.
#include <absl/base/no_destructor.h>
#include <absl/log/globals.h>
#include <google/protobuf/api.pb.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <map>
#include <set>

#include "base/stack.h"
#include "schema/dynamic_ops.h"
#include "schema/extensions.h"
#include "schema/kept.h"
#include "schema/pool.h"
#include "schema/prune.h"
#include "schema/sharing.h"

namespace tfn {

// The text of google/protobuf/compiler/plugin.proto, which the build takes from protobuf's sources.
extern const char* const kPluginProto;

namespace {

using FileList = std::list<ProtoFile>;

// libprotobuf recurses once for each type in a chain of fields, and each file in one of imports.
// Its builder is not written to be unwound, so the heap must have room before it starts.
void RunWithRoom(size_t input_size, absl::FunctionRef<void()> work) {
  constexpr size_t kLeastStack = 1 << 20;
  constexpr size_t kStackPerByte = 64;
  constexpr size_t kHeapPerByte = 256;
  if (input_size > TFN_PRIVATE_MOST_SCHEMA_BYTES) {
    Fail(TFN_DECODE_FAILED, "the schema has ", input_size, " bytes; the limit is ",
         TFN_PRIVATE_MOST_SCHEMA_BYTES);
  }
  RequireRoomForDescriptors(input_size * kHeapPerByte);
  RunWithStack(kLeastStack + input_size * kStackPerByte, input_size * kHeapPerByte, work);
}

// While it is built, it finds its imports through the draft.
class UnitPool final : public proto::DescriptorPool, public proto::DescriptorPool::Neighbours {
 public:
  UnitPool(Unit& unit, const proto::DescriptorPool& underlay, const SchemaDraft* draft)
      : DescriptorPool(&underlay), unit(unit), draft(draft) {
    set_neighbours(this);
  }

  const proto::FileDescriptor* FindFile(absl::string_view name) const override {
    const DescriptorPool* home = draft != nullptr ? PoolOf(draft->FileNamed(name)) : nullptr;
    return home != nullptr ? home->FindFileByName(name) : nullptr;
  }
  const DescriptorPool* PoolOfSymbol(absl::string_view name) const override {
    return draft != nullptr ? PoolOf(draft->FileOfSymbol(name)) : nullptr;
  }
  const Descriptor* FindExtension(const proto::Descriptor* extended, int number) const override {
    const Type* type = ExtendableType(*extended);
    if (type == nullptr) return generated_pool()->FindExtensionByNumber(extended, number);
    const Field* field = type->FindExtension(number);
    return field != nullptr ? field->descriptor : nullptr;
  }

  Unit& unit;
  const SchemaDraft* draft;

 private:
  static const DescriptorPool* PoolOf(const DraftFile* file) {
    return file != nullptr && file->unit != nullptr ? file->unit->pool.get() : nullptr;
  }
};

const Type& TypeOf(const proto::Descriptor& type) {
  const Unit* home = UnitOf(*type.file());
  return home != nullptr ? home->types.at(type.full_name()) : BuiltInType(type.full_name());
}

void DescribeTypes(Unit& unit, DynamicFactory& factory, const Declarations& declared) {
  std::vector<Type*> types;
  std::map<const proto::FileDescriptor*, int32_t> counts;
  for (const proto::Descriptor* descriptor : declared.types) {
    const int32_t index_in_file = counts[descriptor->file()]++;
    if (descriptor->options().map_entry()) continue;
    Type& type = *types.emplace_back(&unit.types[descriptor->full_name()]);
    type.unit = &unit;
    type.index_in_file = index_in_file;
    type.prototype = factory.GetPrototype(descriptor);
    type.object_size = DynamicSize(*type.prototype);
    type.construct = ConstructDynamic;
    if (descriptor->extension_range_count() > 0) unit.extendable[descriptor] = &type;
  }
  for (Type* type : types) {
    DescribeType(*type, TypeOf);
    factory.Equip(*type);
  }
  MarkWhatTypesReach(types);
  for (const Type* type : types) {
    unit.reaches_any = unit.reaches_any || type->reaches_any;
    unit.reaches_extendable = unit.reaches_extendable || type->reaches_extendable;
  }
}

// The unit's pool has its files.
void Describe(Unit& unit, const Declarations& declared) {
  for (const proto::Descriptor* type : declared.types) ChooseStringForms(*type);
  for (const proto::EnumDescriptor* type : declared.enums) unit.enums[type] = -1;
  unit.factory = std::make_unique<DynamicFactory>(declared.types);
  auto& factory = static_cast<DynamicFactory&>(*unit.factory);
  DescribeTypes(unit, factory, declared);
  unit.extensions.reserve(declared.extensions.size());
  for (const Descriptor* descriptor : declared.extensions) {
    Field& field = unit.extensions.emplace_back();
    DescribeField(TypeOf(*descriptor->containing_type()), *descriptor, field, TypeOf);
    field.unit = &unit;
    factory.Equip(field);
  }
  factory.Freeze();
}

// Units that are not registered yet. The latest goes first, as it may import the others.
struct NewUnits {
  NewUnits() = default;
  NewUnits(const NewUnits&) = delete;
  NewUnits& operator=(const NewUnits&) = delete;
  ~NewUnits() {
    while (!list.empty()) list.pop_back();
  }

  UnitPool& Add(const proto::DescriptorPool& underlay, const SchemaDraft* draft) {
    Unit& unit = *list.emplace_back(std::make_unique<Unit>());
    const auto pool = std::make_shared<UnitPool>(unit, underlay, draft);
    unit.pool = pool;
    return *pool;
  }

  std::vector<std::unique_ptr<Unit>> list;
};

void MakeUnit(const SchemaDraft& draft, DraftFile& file, NewUnits& made) {
  UnitPool& pool = made.Add(*GoogleUnit()->pool, &draft);
  Unit& unit = pool.unit;
  unit.name = file.descriptor->name();
  unit.contents = std::move(file.contents);
  for (const DraftFile* imported : file.imports) unit.imports.push_back(imported->unit);
  Declarations declared;
  GrowOrAbandon(std::make_unique<ProtoFile>(), [&](ProtoFile& copy) {
    copy.path = unit.name;
    if (!copy.contents.ParseFromString(unit.contents))
      Fail(TFN_DECODE_FAILED, copy.path, ": its types nest too deep");
    declared.Add(copy.BuildInto(pool));
  });
  pool.draft = nullptr;
  Describe(unit, declared);
  file.unit = &unit;
}

Schema& MakeSchema(SchemaDraft& draft) {
  FreeUnreached();
  if (Schema* equal = EqualSchema(draft.schema.descriptor_set)) return *equal;
  ChooseSharedUnits(draft);
  auto schema = std::make_unique<Schema>();
  schema->descriptor_set = std::move(draft.schema.descriptor_set);
  schema->imports_any = draft.schema.imports_any;
  return *GrowOrAbandon(std::make_unique<NewUnits>(), [&](NewUnits& made) {
    for (DraftFile& file : draft.files) {
      if (file.unit == nullptr) MakeUnit(draft, file, made);
      schema->units.push_back(file.unit);
    }
    return &Register(schema, made.list);
  });
}

// Lists Google's files. They stand in for the generated ones, which have no table. Each is after
// those that it imports.
void ListGoogleFiles(FileList& files) {
  for (const proto::Descriptor* type :
       {proto::SourceContext::descriptor(), proto::Type::descriptor(), proto::Api::descriptor(),
        proto::Duration::descriptor(), proto::Empty::descriptor(), proto::FieldMask::descriptor(),
        proto::FileDescriptorSet::descriptor(), proto::Struct::descriptor(),
        proto::Timestamp::descriptor()}) {
    if (BuiltInTypeId(type->full_name()) >= 0) continue;
    ProtoFile& file = files.emplace_back();
    file.path = type->file()->name();
    type->file()->CopyTo(&file.contents);
    Prune(file.contents);
    DropExtensions(file.contents);  // they are custom options
  }
  const char* plugin = "google/protobuf/compiler/plugin.proto";
  ReadSource({plugin, plugin, kPluginProto, std::char_traits<char>::length(kPluginProto), 0},
             files);
}

// Unit 0, over which every other lies.
const proto::DescriptorPool& GooglePool() {
  if (const Unit* google = GoogleUnit()) return *google->pool;
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  GrowOrAbandon(std::make_unique<std::pair<FileList, NewUnits>>(), [](auto& work) {
    auto& [files, made] = work;
    ListGoogleFiles(files);
    UnitPool& pool = made.Add(*proto::DescriptorPool::generated_pool(), nullptr);
    Declarations declared;
    for (const ProtoFile& file : files) declared.Add(file.BuildInto(pool));
    Describe(pool.unit, declared);
    auto schema = std::make_unique<Schema>();
    schema->descriptor_set = "Google's";  // no set has these bytes
    schema->units.push_back(&pool.unit);
    Register(schema, made.list);
  });
  return *GoogleUnit()->pool;
}

Schema& Load(absl::Span<const tfn_private_schema_source> sources, bool is_stored) {
  // A pickle has the very bytes by which a schema is known.
  if (sources.size() == 1 && sources[0].name == nullptr && sources[0].size > 0) {
    Schema* known = EqualSchema({sources[0].data, sources[0].size});
    if (known != nullptr && known->id > 0) return *known;
  }
  size_t size = 0;
  for (const auto& source : sources) size += source.size;
  Schema* loaded = nullptr;
  RunWithRoom(size, [&] {
    const proto::DescriptorPool& google = GooglePool();
    GrowOrAbandon(std::make_unique<SchemaDraft>(google, is_stored), [&](SchemaDraft& draft) {
      GrowOrAbandon(std::make_unique<FileList>(), [&](FileList& files) {
        for (const auto& source : sources) ReadSource(source, files);
        draft.Build(files);
      });
      loaded = &MakeSchema(draft);
    });
  });
  return *loaded;
}

// What C has loaded, by the bytes that it gave, which are seldom those that a schema is known by.
absl::NoDestructor<std::map<std::string, int32_t, std::less<>>> permanent_schemas;

int32_t LoadForGood(absl::string_view set) {
  if (const auto found = permanent_schemas->find(set); found != permanent_schemas->end())
    return found->second;
  const tfn_private_schema_source source{nullptr, "the descriptor set", set.data(), set.size(), 0};
  Schema& schema = Load({&source, 1}, false);
  for (Unit* unit : schema.units) KeepSchemaFor(*unit, schema);
  permanent_schemas->emplace(set, schema.id);
  AddHold(schema);
  for (const Unit* unit : schema.units) KeepForGood(*unit);
  return schema.id;
}

std::string OutsideImports(const FileList& files) {
  std::set<absl::string_view> known;
  for (const ProtoFile& file : files) known.insert(file.contents.name());
  std::string lines;
  for (const ProtoFile& file : files) {
    for (const std::string& name : file.contents.dependency()) {
      if (known.insert(name).second) absl::StrAppend(&lines, name, "\n");
    }
  }
  return lines;
}

}  // namespace

Unit* UnitOf(const proto::FileDescriptor& file) {
  const auto* pool = static_cast<const UnitPool*>(file.pool()->neighbours());
  return pool != nullptr ? &pool->unit : nullptr;
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_schema_load(const void* descriptor_set, size_t size) {
  return WithSchema([&] {
    if (size == 0) Fail(TFN_DECODE_FAILED, "the descriptor set is empty");
    return LoadForGood(
        {&Required(static_cast<const char*>(descriptor_set), "descriptor_set"), size});
  });
}

tfn_result tfn_private_schema_imports(const tfn_private_schema_source* source,
                                      tfn_private_kept* kept) {
  return WithSchema([&] {
    RunWithRoom(source->size, [&] {
      GooglePool();
      GrowOrAbandon(std::make_unique<FileList>(), [&](FileList& files) {
        ReadSource(*source, files);
        KeepText(*kept, OutsideImports(files));
      });
    });
    return TFN_OK;
  });
}

tfn_result tfn_private_schema_provides(const char* name) {
  return WithSchema([&] {
    bool found = false;
    RunWithRoom(0, [&] { found = GooglePool().FindFileByName(name) != nullptr; });
    return found ? 1 : 0;
  });
}

tfn_result tfn_private_schema_load(const tfn_private_schema_source* sources, size_t count,
                                   int32_t is_stored, tfn_private_kept* kept) {
  return WithSchema([&] {
    Schema& schema = Load({sources, count}, is_stored != 0);
    AddHold(schema);
    kept->schema = &schema;
    std::string keys;
    for (const Unit* unit : schema.units) absl::StrAppend(&keys, KeyIn(unit, unit->name), "\n");
    KeepText(*kept, std::move(keys));
    return schema.id;
  });
}
