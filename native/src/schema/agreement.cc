#include "schema/agreement.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

namespace tfn {
namespace {

std::string Within(absl::string_view scope, absl::string_view name) {
  return absl::StrCat(scope, scope.empty() ? "" : ".", name);
}

bool HasValuesOf(const proto::EnumDescriptorProto& given, const proto::EnumDescriptor& ours) {
  return std::all_of(given.value().begin(), given.value().end(), [&](const auto& value) {
    const proto::EnumValueDescriptor* named = ours.FindValueByName(value.name());
    return named != nullptr && named->number() == value.number();
  });
}

}  // namespace

template <class Types, class Enums>
void SuppliedTypes::Index(const ProtoFile& file, absl::string_view scope, const Types& types,
                          const Enums& enums) const {
  for (const auto& type : enums) by_name_[Within(scope, type.name())] = {&file, nullptr, &type};
  for (const auto& type : types) {
    const std::string name = Within(scope, type.name());
    by_name_[name] = {&file, &type, nullptr};
    Index(file, name, type.nested_type(), type.enum_type());
  }
}

const SuppliedTypes::Entry* SuppliedTypes::Resolve(absl::string_view scope,
                                                   absl::string_view written) const {
  if (by_name_.empty()) {
    for (const ProtoFile& file : files_)
      Index(file, file.contents.package(), file.contents.message_type(), file.contents.enum_type());
  }
  if (absl::ConsumePrefix(&written, ".")) scope = "";
  for (;;) {
    if (const auto found = by_name_.find(Within(scope, written)); found != by_name_.end())
      return &*found;
    if (scope.empty()) return nullptr;
    const size_t dot = scope.rfind('.');
    scope = scope.substr(0, dot == scope.npos ? 0 : dot);
  }
}

// A parsed file names a type as it was written, and may not know yet whether it is an enum.
bool SuppliedTypes::HasTypeOf(absl::string_view scope, const proto::FieldDescriptorProto& given,
                              const Descriptor& ours) const {
  if ((given.label() == proto::FieldDescriptorProto::LABEL_REPEATED) != ours.is_repeated())
    return false;
  if (given.has_type() && static_cast<int>(given.type()) != ours.type()) return false;
  if (!given.has_type_name()) return given.has_type();
  const absl::string_view name = ours.message_type() != nullptr ? ours.message_type()->full_name()
                                 : ours.enum_type() != nullptr  ? ours.enum_type()->full_name()
                                                                : "";
  const bool is_absolute = absl::StartsWith(given.type_name(), ".");
  if (absl::EndsWith(absl::StrCat(".", name), (is_absolute ? "" : ".") + given.type_name()))
    return true;
  const Entry* renamed = Resolve(scope, given.type_name());
  // A name that is still in use has not been replaced by another.
  if (renamed == nullptr ||
      ours.file()->pool()->FindFileContainingSymbol(renamed->first) != nullptr)
    return false;
  const auto& [file, message, enumeration] = renamed->second;
  if (enumeration != nullptr)
    return ours.enum_type() != nullptr && HasValuesOf(*enumeration, *ours.enum_type());
  if (ours.message_type() == nullptr) return false;
  RequireSameFields(*file, renamed->first, *message, ours.message_type());
  return true;
}

void SuppliedTypes::RequireSameFields(const ProtoFile& file, const std::string& name,
                                      const proto::DescriptorProto& given,
                                      const proto::Descriptor* ours) const {
  if (ours == nullptr || !compared_.emplace(&given, ours).second) return;
  for (const proto::FieldDescriptorProto& field : given.field()) {
    const Descriptor* named = ours->FindFieldByName(field.name());
    const Descriptor* other = named != nullptr ? named : ours->FindFieldByNumber(field.number());
    if (other == nullptr || (other->number() == field.number() && HasTypeOf(name, field, *other)))
      continue;
    Fail(TFN_DECODE_FAILED, file.PlaceOf(field), "the field ", field.name(), " = ", field.number(),
         " conflicts with the built-in ", other->full_name(), ", which is ",
         other->is_repeated() ? "repeated " : "", other->type_name(), " number ", other->number());
  }
  for (const proto::DescriptorProto& nested : given.nested_type()) {
    RequireSameFields(file, Within(name, nested.name()), nested,
                      ours->FindNestedTypeByName(nested.name()));
  }
}

void SuppliedTypes::RequireAgreement(const ProtoFile& file,
                                     const proto::FileDescriptor& built_in) const {
  // It is imported for custom options, and some releases of protoc had fields that later moved.
  if (built_in.name() == "google/protobuf/descriptor.proto") return;
  for (const proto::DescriptorProto& type : file.contents.message_type()) {
    RequireSameFields(file, Within(file.contents.package(), type.name()), type,
                      built_in.FindMessageTypeByName(type.name()));
  }
}

}  // namespace tfn
