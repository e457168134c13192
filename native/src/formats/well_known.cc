#include "formats/well_known.h"

#include "wire/parse.h"

namespace tfn {

bool IsAny(const Type& type) { return type.file == "google/protobuf/any.proto"; }

bool IsWrapper(const Type& type) { return type.file == "google/protobuf/wrappers.proto"; }

const Type* TypeOfUrl(absl::string_view url) {
  try {
    return &TypeByName(url.substr(url.rfind('/') + 1));
  } catch (const Error& error) {
    if (error.status != TFN_BAD_KEY) throw;
    return nullptr;
  }
}

std::string TypeUrl(const Type& any_type, const proto::Message& any) {
  return any_type.reflection->GetString(any, any_type.field(kAnyTypeUrl).descriptor);
}

MessagePtr Unpack(const Type& any_type, const proto::Message& any, const Type& packed) {
  std::string scratch;
  const std::string& bytes =
      any_type.reflection->GetStringReference(any, any_type.field(kAnyValue).descriptor, &scratch);
  const tfn_source copied{bytes.data(), bytes.size(), nullptr, nullptr, 0, 0};
  Source source(&copied);
  return Parse(packed, source, nullptr);
}

}  // namespace tfn
