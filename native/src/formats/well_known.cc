#include "formats/well_known.h"

#include <absl/strings/strip.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "schema/pool.h"
#include "wire/parse.h"
#include "wire/pieces.h"

namespace tfn {

// No other file can have the name of one of Google's.
JsonForm JsonFormOf(const Type& type) {
  absl::string_view file = type.file;
  if (!absl::ConsumePrefix(&file, "google/protobuf/")) return JsonForm::kObject;
  if (file == "any.proto") return JsonForm::kAny;
  if (file == "wrappers.proto") return JsonForm::kOnlyField;
  if (file == "struct.proto") return type.name == "Value" ? JsonForm::kValue : JsonForm::kOnlyField;
  if (file == "timestamp.proto") return JsonForm::kTimestamp;
  if (file == "duration.proto") return JsonForm::kDuration;
  return file == "field_mask.proto" ? JsonForm::kFieldMask : JsonForm::kObject;
}

bool HoldsNullValue(const Field& field) {
  const proto::EnumDescriptor* type = field.value->enum_type();
  return type != nullptr && type->file()->name() == "google/protobuf/struct.proto";
}

const Type* TypeOfUrl(absl::string_view url, const Type& top) {
  const auto [type, is_doubtful] = FindType(url.substr(url.rfind('/') + 1), top.unit);
  return is_doubtful ? nullptr : type;
}

absl::string_view AdviceOnUrl(absl::string_view url, const Type& top) {
  return FindType(url.substr(url.rfind('/') + 1), top.unit).is_doubtful
             ? "several loaded schemas define it differently, so put the Any in a message of the "
               "one that you mean"
             : "load the schema that defines it, and keep that";
}

const Unit* UnitAround(const Node& node) {
  const Node* above = &node;
  while (above->type->unit == nullptr && above->field != nullptr) above = above->parent.get();
  return above->type->unit;
}

std::string TypeUrl(const Type& any_type, const proto::Message& any) {
  return any_type.reflection->GetString(any, any_type.field(kAnyTypeUrl).descriptor);
}

MessagePtr Unpack(const Type& any_type, const proto::Message& any, const Type& packed) {
  std::string scratch;
  const std::string& bytes =
      any_type.reflection->GetStringReference(any, any_type.field(kAnyValue).descriptor, &scratch);
  const tfn_source copied{bytes.data(), bytes.size(), nullptr, nullptr, 0, 0};
  SourceBytes source(&copied);
  return Parse(packed, source, nullptr);
}

std::string PackedBytes(const proto::Message& contents) {
  if (contents.ByteSizeLong() > kMaxWireSize)
    Fail(TFN_DECODE_FAILED, "the contents of an Any are past the 2 GiB limit of a message");
  std::string bytes;
  proto::io::StringOutputStream stream(&bytes);
  WriteTo(stream, contents, true);
  return bytes;
}

}  // namespace tfn
