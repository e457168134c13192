#include "schema/draft.h"

#include "schema/agreement.h"
#include "schema/kept.h"
#include "schema/limits.h"
#include "schema/prune.h"

namespace tfn {
namespace {

template <class Use>
void WithContents(const proto::FileDescriptor& file, Use&& use) {
  GrowOrAbandon(std::make_unique<proto::FileDescriptorProto>(), [&](auto& contents) {
    file.CopyTo(&contents);
    file.CopyJsonNameTo(&contents);
    use(contents);
  });
}

std::string Serialized(const proto::FileDescriptor& file) {
  std::string bytes;
  WithContents(file, [&](const auto& contents) { bytes = contents.SerializeAsString(); });
  return bytes;
}

}  // namespace

void Declarations::Add(const proto::FileDescriptor& file) {
  for (int i = 0; i < file.message_type_count(); ++i) Add(*file.message_type(i));
  for (int i = 0; i < file.enum_type_count(); ++i) enums.push_back(file.enum_type(i));
  for (int i = 0; i < file.extension_count(); ++i) extensions.push_back(file.extension(i));
}

void Declarations::Add(const proto::Descriptor& type) {
  for (int i = 0; i < type.nested_type_count(); ++i) Add(*type.nested_type(i));
  for (int i = 0; i < type.enum_type_count(); ++i) enums.push_back(type.enum_type(i));
  for (int i = 0; i < type.extension_count(); ++i) extensions.push_back(type.extension(i));
  types.push_back(&type);
}

// Builds the files in an order that depends on their names alone, so that equal schemas give equal
// bytes.
void SchemaDraft::Build(const std::list<ProtoFile>& given) {
  if (!is_stored_) RequireWithinLimits(given);
  const SuppliedTypes supplied(given);
  std::vector<std::pair<const ProtoFile*, const ProtoFile*>> twins;
  for (const ProtoFile& file : given) {
    const std::string& name = file.contents.name();
    if (const proto::FileDescriptor* built_in = underlay_.FindFileByName(name)) {
      if (!file.is_reference) supplied.RequireAgreement(file, *built_in);
    } else if (!DeclaresOnlyOptions(name)) {
      if (const auto [first, is_new] = waiting_.emplace(name, &file); !is_new)
        twins.emplace_back(first->second, &file);
    }
  }
  while (!waiting_.empty()) Add(*waiting_.begin()->second);
  for (const auto& [first, second] : twins) RequireSameFile(*first, *second);
}

// Two descriptor sets often hold the same import.
void SchemaDraft::RequireSameFile(const ProtoFile& first, const ProtoFile& second) const {
  const std::string& name = first.contents.name();
  GrowOrAbandon(std::make_unique<proto::DescriptorPool>(&pool_), [&](auto& beside) {
    if (Serialized(second.BuildInto(beside)) == Serialized(*FileNamed(name)->descriptor)) return;
    Fail(TFN_DECODE_FAILED, second.path, ": two different files have the name ", name,
         ", and the other is from ", first.path);
  });
}

void SchemaDraft::Add(const ProtoFile& file) {
  const std::string& name = file.contents.name();
  if (!begun_.insert(name).second)
    Fail(TFN_DECODE_FAILED, file.path, ": the imports of ", name, " lead back to it");
  for (const std::string& imported : file.contents.dependency()) {
    if (const auto found = waiting_.find(imported); found != waiting_.end()) Add(*found->second);
  }
  waiting_.erase(name);
  Adopt(file);
}

[[gnu::noinline]] void SchemaDraft::Adopt(const ProtoFile& file) {
  const proto::FileDescriptor& built = file.BuildInto(pool_);
  DraftFile& added = files.emplace_back();
  by_name_[built.name()] = &added;
  added.descriptor = &built;
  added.declared.Add(built);
  RequireFreeNumbers(file, added.declared);
  if (!is_stored_) RequireAffordableEnums(file, added.declared, enum_work_);
  for (int i = 0; i < built.dependency_count(); ++i) {
    const absl::string_view name = built.dependency(i)->name();
    schema.imports_any = schema.imports_any || name == "google/protobuf/any.proto";
    if (const auto found = by_name_.find(name); found != by_name_.end())
      added.imports.push_back(found->second);
  }
  WithContents(built, [&](auto& contents) {
    AppendToSet(schema.descriptor_set, contents.SerializeAsString());
    contents.clear_service();  // they are no part of a class
    added.contents = contents.SerializeAsString();
  });
}

// libprotobuf only warns of this, and then reads both as one of them.
void SchemaDraft::RequireFreeNumbers(const ProtoFile& file, const Declarations& declared) {
  for (const Descriptor* field : declared.extensions) {
    const auto [other, is_new] =
        extensions_.emplace(std::pair(field->containing_type(), field->number()), field);
    if (is_new) continue;
    Fail(TFN_DECODE_FAILED, file.PlaceOf(*field), "the extension ", field->full_name(), " of ",
         field->containing_type()->full_name(), " has the number ", field->number(), ", as ",
         other->second->full_name(), " in ", other->second->file()->name(), " does");
  }
}

const DraftFile* SchemaDraft::FileNamed(absl::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

const DraftFile* SchemaDraft::FileOfSymbol(absl::string_view full_name) const {
  const proto::FileDescriptor* file = pool_.FindFileContainingSymbol(full_name);
  return file != nullptr ? FileNamed(file->name()) : nullptr;
}

}  // namespace tfn
