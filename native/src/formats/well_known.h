// The types of google.protobuf that text and JSON spell in their own way: Any and the wrappers.
#pragma once

#include "ownership/node.h"

namespace tfn {

constexpr int kAnyTypeUrl = 1;
constexpr int kAnyValue = 2;

bool IsAny(const Type& type);
// Such as Int64Value, which JSON writes as its one field's value.
bool IsWrapper(const Type& type);
// Null if the URL names no type of ours.
const Type* TypeOfUrl(absl::string_view url);
std::string TypeUrl(const Type& any_type, const proto::Message& any);
// Fails if the Any's bytes are not a valid `packed`.
MessagePtr Unpack(const Type& any_type, const proto::Message& any, const Type& packed);

}  // namespace tfn
