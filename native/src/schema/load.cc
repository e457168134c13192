// Loading a schema: the C functions of private/schemas.h.
#include <absl/log/globals.h>
#include <google/protobuf/api.pb.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <set>

#include "base/stack.h"
#include "schema/dynamic_ops.h"
#include "schema/pool.h"
#include "schema/proto_file.h"

namespace tfn {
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

class SchemaBuilder {
 public:
  explicit SchemaBuilder(const proto::DescriptorPool& underlay)
      : underlay_(underlay), schema_(std::make_unique<Schema>()) {
    schema_->pool = std::make_unique<proto::DescriptorPool>(&underlay);
  }

  const Schema& Build(const FileList& files) {
    AddFiles(files);
    if (const Schema* equal = EqualSchema(schema_->descriptor_set)) return *equal;
    DescribeTypes();
    return Register(schema_);
  }

 private:
  // In an order that depends on their names alone, so that equal schemas give equal bytes.
  void AddFiles(const FileList& files) {
    for (const ProtoFile& file : files) {
      const std::string& name = file.contents.name();
      // Google's own files stand in for the generated ones, which have no table.
      const proto::FileDescriptor* built_in =
          SchemaCount() > 0 ? underlay_.FindFileByName(name) : nullptr;
      if (built_in != nullptr) file.RequireAgreement(*built_in);
      if (built_in == nullptr && !DeclaresOnlyOptions(name)) waiting_.emplace(name, &file);
    }
    while (!waiting_.empty()) AddFile(*waiting_.begin()->second);
    schema_->descriptor_set = set_.SerializeAsString();
  }

  void AddFile(const ProtoFile& file) {
    const std::string& name = file.contents.name();
    if (!begun_.insert(name).second)
      Fail(TFN_DECODE_FAILED, file.path, ": the imports of ", name, " lead back to it");
    for (const std::string& imported : file.contents.dependency()) {
      if (const auto found = waiting_.find(imported); found != waiting_.end())
        AddFile(*found->second);
    }
    waiting_.erase(name);
    Adopt(file);
  }

  [[gnu::noinline]] void Adopt(const ProtoFile& file) {
    const proto::FileDescriptor& built = file.BuildInto(*schema_->pool);
    built.CopyTo(set_.add_file());
    built.CopyJsonNameTo(&*set_.mutable_file()->rbegin());
    absl::StrAppend(&schema_->file_names, built.name(), "\n");
    for (int i = 0; i < built.message_type_count(); ++i) Collect(*built.message_type(i));
    for (int i = 0; i < built.enum_type_count(); ++i) schema_->enums.push_back(built.enum_type(i));
  }

  void Collect(const proto::Descriptor& type) {
    ChooseStringForms(type);
    if (!type.options().map_entry()) declared_.push_back(&type);
    for (int i = 0; i < type.nested_type_count(); ++i) Collect(*type.nested_type(i));
    for (int i = 0; i < type.enum_type_count(); ++i) schema_->enums.push_back(type.enum_type(i));
  }

  void DescribeTypes() {
    schema_->factory = std::make_unique<DynamicFactory>(
        SchemaCount() > 0 ? static_cast<DynamicFactory*>(SchemaById(0).factory.get()) : nullptr);
    auto& factory = static_cast<DynamicFactory&>(*schema_->factory);
    std::vector<Type*> types;
    for (const proto::Descriptor* descriptor : declared_) {
      Type& type = *types.emplace_back(&schema_->types[descriptor->full_name()]);
      type.schema = schema_.get();
      type.prototype = factory.GetPrototype(descriptor);
      type.object_size = DynamicSize(*type.prototype);
      type.construct = ConstructDynamic;
    }
    for (Type* type : types) {
      DescribeType(*type, [&](const proto::Descriptor& child) -> const Type& {
        const Schema* home =
            child.file()->pool() == schema_->pool.get() ? schema_.get() : SchemaOf(*child.file());
        return home != nullptr ? home->types.at(child.full_name()) : BuiltInType(child.full_name());
      });
      factory.Equip(*type);
    }
    MarkWhatTypesReach(types);
    factory.Freeze();
  }

  const proto::DescriptorPool& underlay_;
  std::unique_ptr<Schema> schema_;
  std::map<absl::string_view, const ProtoFile*> waiting_;
  std::set<absl::string_view> begun_;
  std::vector<const proto::Descriptor*> declared_;
  proto::FileDescriptorSet set_;
};

const Schema& BuildSchema(const proto::DescriptorPool& underlay,
                          absl::FunctionRef<void(FileList&)> read) {
  return *WithAbandonable(std::make_unique<FileList>(), [&](FileList& files) {
    read(files);
    return WithAbandonable(std::make_unique<SchemaBuilder>(underlay),
                           [&](SchemaBuilder& builder) { return &builder.Build(files); });
  });
}

void ListGoogleFiles(FileList& files) {
  for (const proto::Descriptor* type :
       {proto::Api::descriptor(), proto::Duration::descriptor(), proto::Empty::descriptor(),
        proto::FieldMask::descriptor(), proto::FileDescriptorSet::descriptor(),
        proto::SourceContext::descriptor(), proto::Struct::descriptor(),
        proto::Timestamp::descriptor(), proto::Type::descriptor()}) {
    if (BuiltInTypeId(type->full_name()) >= 0) continue;
    ProtoFile& file = files.emplace_back();
    file.path = type->file()->name();
    type->file()->CopyTo(&file.contents);
    Prune(file.contents);
  }
}

// Schema 0, over which every other lies.
const proto::DescriptorPool& GooglePool() {
  if (SchemaCount() > 0) return *SchemaById(0).pool;
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  return *BuildSchema(*proto::DescriptorPool::generated_pool(), ListGoogleFiles).pool;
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
}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_schema_imports(const tfn_private_schema_source* source, const char** names) {
  return WithSchema([&] {
    RunWithRoom(source->size, [&] {
      GooglePool();
      *names = WithAbandonable(std::make_unique<FileList>(), [&](FileList& files) {
        ReadSource(*source, files);
        return Interned(OutsideImports(files));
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

tfn_result tfn_private_schema_load(const tfn_private_schema_source* sources, size_t count) {
  return WithSchema([&] {
    // A pickle has the very bytes by which a schema is known.
    if (count == 1 && sources->name == nullptr && sources->size > 0) {
      if (const Schema* known = EqualSchema({sources->data, sources->size})) return known->id;
    }
    size_t size = 0;
    for (const auto& source : absl::MakeConstSpan(sources, count)) size += source.size;
    int32_t id = 0;
    RunWithRoom(size, [&] {
      const auto read = [&](FileList& files) {
        for (const auto& source : absl::MakeConstSpan(sources, count)) ReadSource(source, files);
      };
      id = BuildSchema(GooglePool(), read).id;
    });
    return id;
  });
}
