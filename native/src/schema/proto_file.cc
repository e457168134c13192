#include "schema/proto_file.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <utf8_validity.h>

#include <algorithm>

#include "schema/dynamic_ops.h"

namespace tfn {
namespace {

using BuildErrors = proto::DescriptorPool::ErrorCollector;

std::string PlaceInFile(const ProtoFile& file, int line, int column) {
  if (line < 0) return absl::StrCat(file.path, ": ");
  return absl::StrCat(file.path, ":", line + 1, ":", column + 1, ": ");
}

std::string PlaceInFile(const ProtoFile& file, const proto::Message* part,
                        BuildErrors::ErrorLocation aspect, absl::string_view name) {
  int line = -1;
  int column = 0;
  aspect == BuildErrors::IMPORT ? file.places.FindImport(part, name, &line, &column)
                                : file.places.Find(part, aspect, &line, &column);
  return PlaceInFile(file, line, column) + (line < 0 ? absl::StrCat(name, ": ") : "");
}

// No exception may pass through libprotobuf, so the first fault is kept for later.
class FirstFault final : public proto::io::ErrorCollector, public BuildErrors {
 public:
  explicit FirstFault(const ProtoFile& file) : file_(file) {}

  void RecordError(int line, int column, absl::string_view reason) override {
    if (text_.empty()) Keep(PlaceInFile(file_, line, column), reason);
  }
  void RecordError(absl::string_view, absl::string_view name, const proto::Message* part,
                   ErrorLocation aspect, absl::string_view reason) override {
    if (text_.empty()) Keep(PlaceInFile(file_, part, aspect, name), reason);
  }
  void Report() const {
    if (!text_.empty()) Fail(TFN_DECODE_FAILED, text_);
  }

 private:
  void Keep(absl::string_view place, absl::string_view reason) {
    constexpr size_t kLongestReason = 400;
    text_ = absl::StrCat(place, reason.substr(0, kLongestReason));
  }

  const ProtoFile& file_;
  std::string text_;
};

bool IsName(absl::string_view name) {
  return !name.empty() && utf8_range::IsStructurallyValid(name) &&
         std::none_of(name.begin(), name.end(), absl::ascii_iscntrl);
}

void ParseProto(absl::string_view text, ProtoFile& file) {
  FirstFault fault(file);
  proto::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  proto::io::Tokenizer tokens(&input, &fault);
  proto::compiler::Parser parser;
  parser.RecordErrorsTo(&fault);
  parser.RecordSourceLocationsTo(&file.places);
  const bool parsed = parser.Parse(&tokens, &file.contents);
  fault.Report();
  if (!parsed) Fail(TFN_DECODE_FAILED, file.path, ": it is not a .proto file");
}

template <class Item, class Test>
void EraseIf(proto::RepeatedPtrField<Item>& items, Test&& is_doomed) {
  const auto kept = std::stable_partition(items.pointer_begin(), items.pointer_end(),
                                          [&](const Item* item) { return !is_doomed(*item); });
  const auto count = static_cast<int>(kept - items.pointer_begin());
  items.DeleteSubrange(count, items.size() - count);
}

// These choose among forms of a C++ class, or are for extensions.
bool IsIgnoredOption(absl::string_view name) {
  return name == "ctype" || name == "weak" || name == "lazy" || name == "unverified_lazy" ||
         name == "optimize_for" || name == "message_set_wire_format";
}

template <class Part>
void PruneOptions(Part& part) {
  if (!part.has_options()) return;
  auto& options = *part.mutable_options();
  EraseIf(*options.mutable_uninterpreted_option(), [](const proto::UninterpretedOption& option) {
    return std::any_of(option.name().begin(), option.name().end(), [](const auto& name) {
      return name.is_extension() || IsIgnoredOption(name.name_part());
    });
  });
  // In a descriptor set, options have been interpreted.
  const auto drop_fields = [](proto::Message& message) {
    std::vector<const Descriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    for (const Descriptor* field : fields) {
      if (field->is_extension() || IsIgnoredOption(field->name()))
        message.GetReflection()->ClearField(&message, field);
    }
  };
  drop_fields(options);
  if (options.has_features()) drop_fields(*options.mutable_features());
  if (options.ByteSizeLong() == 0) part.clear_options();
}

void PruneEnum(proto::EnumDescriptorProto& type) {
  PruneOptions(type);
  for (auto& value : *type.mutable_value()) PruneOptions(value);
}

void PruneMessage(proto::DescriptorProto& type) {
  type.clear_extension();
  type.clear_extension_range();
  PruneOptions(type);
  for (auto& field : *type.mutable_field()) PruneOptions(field);
  for (auto& oneof : *type.mutable_oneof_decl()) PruneOptions(oneof);
  for (auto& nested : *type.mutable_enum_type()) PruneEnum(nested);
  for (auto& nested : *type.mutable_nested_type()) PruneMessage(nested);
}

void PruneImports(proto::FileDescriptorProto& file) {
  const proto::RepeatedPtrField<std::string> names = std::move(*file.mutable_dependency());
  const proto::RepeatedField<int32_t> public_ones = std::move(*file.mutable_public_dependency());
  const absl::flat_hash_set<int32_t> is_public(public_ones.begin(), public_ones.end());
  file.clear_dependency();
  file.clear_public_dependency();
  file.clear_weak_dependency();
  file.clear_option_dependency();
  for (int i = 0; i < names.size(); ++i) {
    if (DeclaresOnlyOptions(names[i])) continue;
    if (is_public.contains(i)) file.add_public_dependency(file.dependency_size());
    file.add_dependency(names[i]);
  }
}

// A parsed file names a type as it was written, and may not know yet whether it is an enum.
bool HasTypeOf(const proto::FieldDescriptorProto& given, const Descriptor& ours) {
  if ((given.label() == proto::FieldDescriptorProto::LABEL_REPEATED) != ours.is_repeated())
    return false;
  if (given.has_type() && static_cast<int>(given.type()) != ours.type()) return false;
  if (!given.has_type_name()) return given.has_type();
  const absl::string_view name = ours.message_type() != nullptr ? ours.message_type()->full_name()
                                 : ours.enum_type() != nullptr  ? ours.enum_type()->full_name()
                                                                : "";
  const bool is_absolute = absl::StartsWith(given.type_name(), ".");
  return absl::EndsWith(absl::StrCat(".", name), (is_absolute ? "" : ".") + given.type_name());
}

void RequireSameFields(const ProtoFile& file, const proto::DescriptorProto& given,
                       const proto::Descriptor* ours) {
  if (ours == nullptr) return;
  for (const proto::FieldDescriptorProto& field : given.field()) {
    const Descriptor* named = ours->FindFieldByName(field.name());
    const Descriptor* other = named != nullptr ? named : ours->FindFieldByNumber(field.number());
    if (other == nullptr || (other->number() == field.number() && HasTypeOf(field, *other)))
      continue;
    Fail(TFN_DECODE_FAILED, PlaceInFile(file, &field, BuildErrors::NAME, file.contents.name()),
         "the field ", field.name(), " = ", field.number(), " conflicts with the built-in ",
         other->full_name(), ", which is ", other->is_repeated() ? "repeated " : "",
         other->type_name(), " number ", other->number());
  }
  for (const proto::DescriptorProto& nested : given.nested_type())
    RequireSameFields(file, nested, ours->FindNestedTypeByName(nested.name()));
}

// libprotobuf would abort on these, or read past their fields.
void RequireUsable(const ProtoFile& file, const proto::DescriptorProto& type) {
  const auto refuse = [&](const auto&... reason) {
    Fail(TFN_DECODE_FAILED, PlaceInFile(file, &type, BuildErrors::NAME, file.contents.name()),
         type.name(), reason...);
  };
  if (type.field_size() > kMostFields)
    refuse(" has ", type.field_size(), " fields; the limit is ", kMostFields);
  if (type.options().map_entry() && type.field_size() != 2)
    refuse(" is a map's entry, so it must have two fields");
  for (const proto::DescriptorProto& nested : type.nested_type()) RequireUsable(file, nested);
}

}  // namespace

bool DeclaresOnlyOptions(absl::string_view file_name) {
  return absl::StartsWith(file_name, "google/protobuf/") &&
         (absl::EndsWith(file_name, "_features.proto") ||
          absl::EndsWith(file_name, "_options.proto"));
}

void Prune(proto::FileDescriptorProto& file) {
  file.DiscardUnknownFields();
  file.clear_source_code_info();
  file.clear_extension();
  PruneImports(file);
  PruneOptions(file);
  for (auto& type : *file.mutable_enum_type()) PruneEnum(type);
  for (auto& type : *file.mutable_message_type()) PruneMessage(type);
  for (auto& service : *file.mutable_service()) {
    PruneOptions(service);
    for (auto& method : *service.mutable_method()) PruneOptions(method);
  }
}

void ReadSource(const tfn_private_schema_source& source, std::list<ProtoFile>& files) {
  const absl::string_view data(source.size > 0 ? source.data : "", source.size);
  if (source.name != nullptr) {
    ProtoFile& file = files.emplace_back();
    file.path = source.path;
    if (!IsName(source.name)) Fail(TFN_DECODE_FAILED, file.path, ": its name is not plain text");
    ParseProto(data, file);
    file.contents.set_name(source.name);
    return Prune(file.contents);
  }
  WithAbandonable(std::make_unique<proto::FileDescriptorSet>(), [&](proto::FileDescriptorSet& set) {
    const auto has_name = [](const proto::FileDescriptorProto& file) {
      return IsName(file.name());
    };
    if (!set.ParseFromString(data) ||
        !std::all_of(set.file().begin(), set.file().end(), has_name) ||
        !set.GetReflection()->GetUnknownFields(set).empty())
      Fail(TFN_DECODE_FAILED, source.path,
           ": it is not a FileDescriptorSet, nor a file whose name ends in .proto");
    for (proto::FileDescriptorProto& contents : *set.mutable_file()) {
      ProtoFile& file = files.emplace_back();
      file.path = source.path;
      file.contents = std::move(contents);
      Prune(file.contents);
    }
  });
}

const proto::FileDescriptor& ProtoFile::BuildInto(proto::DescriptorPool& pool) const {
  for (const proto::DescriptorProto& type : contents.message_type()) RequireUsable(*this, type);
  FirstFault fault(*this);
  const proto::FileDescriptor* built = pool.BuildFileCollectingErrors(contents, &fault);
  fault.Report();
  if (built == nullptr) Fail(TFN_DECODE_FAILED, path, ": ", contents.name(), " is not valid");
  return *built;
}

void ProtoFile::RequireAgreement(const proto::FileDescriptor& built_in) const {
  // It is imported for custom options, and some releases of protoc had fields that later moved.
  if (built_in.name() == "google/protobuf/descriptor.proto") return;
  for (const proto::DescriptorProto& type : contents.message_type())
    RequireSameFields(*this, type, built_in.FindMessageTypeByName(type.name()));
}

}  // namespace tfn
