// The types of google.protobuf that text and JSON spell in their own way.
#pragma once

#include "ownership/node.h"

namespace tfn {

constexpr int kAnyTypeUrl = 1;
constexpr int kAnyValue = 2;

// The fields of a Value's oneof.
enum ValueKind : uint8_t { kNull = 1, kNumber, kText, kBool, kStruct, kList };

enum class JsonForm : uint8_t {
  kObject,
  kAny,
  kOnlyField,  // a wrapper, Struct or ListValue, which stands for its one field
  kValue,
  kTimestamp,
  kDuration,
  kFieldMask
};

JsonForm JsonFormOf(const Type& type);
inline bool IsAny(const Type& type) { return JsonFormOf(type) == JsonForm::kAny; }
bool HoldsNullValue(const Field& field);
// Gives the type that a URL names, or null unless there is just one. `top` is the type of the whole
// message, whose schema's own types come first. A loaded type lasts as long as the call's
// NamedTypes does.
const Type* TypeOfUrl(absl::string_view url, const Type& top);
// What to do about a URL that has none.
absl::string_view AdviceOnUrl(absl::string_view url, const Type& top);
// Gives the unit of the node's own type, or else of the nearest loaded one that holds it. It may be
// null.
const Unit* UnitAround(const Node& node);
std::string TypeUrl(const Type& any_type, const proto::Message& any);
// Fails if the Any's bytes are not a valid `packed`.
MessagePtr Unpack(const Type& any_type, const proto::Message& any, const Type& packed);
// The bytes for an Any, with maps in the order of their keys.
std::string PackedBytes(const proto::Message& contents);

}  // namespace tfn
