#include "schema/prune.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace tfn {
namespace {

template <class Item, class Test>
void EraseIf(proto::RepeatedPtrField<Item>& items, Test&& is_doomed) {
  const auto kept = std::stable_partition(items.pointer_begin(), items.pointer_end(),
                                          [&](const Item* item) { return !is_doomed(*item); });
  const auto count = static_cast<int>(kept - items.pointer_begin());
  items.DeleteSubrange(count, items.size() - count);
}

// These choose among forms of a C++ class.
bool IsIgnoredOption(absl::string_view name) {
  return name == "ctype" || name == "weak" || name == "lazy" || name == "unverified_lazy" ||
         name == "optimize_for";
}

// Drops the extensions from an option that is given in braces, as in `features = { [pb.cpp] { ... }
// }`.
std::string WithoutExtensions(absl::string_view fields) {
  std::string kept;
  int depth = 0;
  bool drops = false, has_dropped = false, is_after_colon = false;
  ForEachToken(fields, [&](const proto::io::Tokenizer::Token& token) {
    const std::string& text = token.text;
    drops = drops || (text == "[" && depth == 0 && !is_after_colon);
    const bool closes = text == "}" || text == ">";
    depth += text == "{" || text == "<" ? 1 : closes ? -1 : 0;
    if (!drops && !(has_dropped && (text == "," || text == ";"))) absl::StrAppend(&kept, text, " ");
    has_dropped = drops && closes && depth == 0;
    drops = drops && !has_dropped;
    is_after_colon = text == ":";
  });
  return kept;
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
  for (proto::UninterpretedOption& option : *options.mutable_uninterpreted_option()) {
    if (option.has_aggregate_value())
      option.set_aggregate_value(WithoutExtensions(option.aggregate_value()));
  }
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

// The type's name is as it was written, so it may be relative to the package.
bool IsCustomOption(const proto::FieldDescriptorProto& extension, absl::string_view package) {
  const absl::string_view written = absl::StripPrefix(extension.extendee(), ".");
  const proto::FileDescriptor& options = *proto::FileOptions::descriptor()->file();
  for (const absl::string_view scope : {"", "google.", "google.protobuf."}) {
    const std::string whole = absl::StrCat(scope, written);
    absl::string_view name = whole;
    if (absl::StartsWith(absl::StrCat(package, "."), scope) &&
        absl::ConsumePrefix(&name, "google.protobuf.") &&
        options.FindMessageTypeByName(name) != nullptr)
      return true;
  }
  return false;
}

template <class Scope>
void PruneExtensions(Scope& scope, absl::string_view package) {
  EraseIf(*scope.mutable_extension(),
          [&](const auto& extension) { return IsCustomOption(extension, package); });
  for (auto& extension : *scope.mutable_extension()) PruneOptions(extension);
}

void PruneMessage(proto::DescriptorProto& type, absl::string_view package) {
  PruneExtensions(type, package);
  PruneOptions(type);
  for (auto& range : *type.mutable_extension_range()) range.clear_options();
  for (auto& field : *type.mutable_field()) PruneOptions(field);
  for (auto& oneof : *type.mutable_oneof_decl()) PruneOptions(oneof);
  for (auto& nested : *type.mutable_enum_type()) PruneEnum(nested);
  for (auto& nested : *type.mutable_nested_type()) PruneMessage(nested, package);
}

void DropExtensionsIn(proto::DescriptorProto& type) {
  type.clear_extension();
  type.clear_extension_range();
  if (type.has_options()) type.mutable_options()->clear_message_set_wire_format();
  PruneOptions(type);
  for (auto& nested : *type.mutable_nested_type()) DropExtensionsIn(nested);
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

}  // namespace

bool DeclaresOnlyOptions(absl::string_view file_name) {
  return absl::StartsWith(file_name, "google/protobuf/") &&
         (absl::EndsWith(file_name, "_features.proto") ||
          absl::EndsWith(file_name, "_options.proto"));
}

void Prune(proto::FileDescriptorProto& file) {
  file.DiscardUnknownFields();
  file.clear_source_code_info();
  PruneExtensions(file, file.package());
  PruneImports(file);
  PruneOptions(file);
  for (auto& type : *file.mutable_enum_type()) PruneEnum(type);
  for (auto& type : *file.mutable_message_type()) PruneMessage(type, file.package());
  for (auto& service : *file.mutable_service()) {
    service.clear_options();
    for (auto& method : *service.mutable_method()) method.clear_options();
  }
}

void DropExtensions(proto::FileDescriptorProto& file) {
  file.clear_extension();
  for (auto& type : *file.mutable_message_type()) DropExtensionsIn(type);
}

}  // namespace tfn
