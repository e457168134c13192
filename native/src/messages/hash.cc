// A hash that agrees with tfn_equal: blind to a NaN's bits, and to the order of map entries and of
// unknown fields.
#include <absl/hash/hash.h>
#include <google/protobuf/unknown_field_set.h>

#include <cmath>

#include "java.h"
#include "ownership/handle.h"
#include "values/payload_places.h"
#include "values/value.h"

namespace tfn {
namespace {

size_t HashContents(const Type& type, const proto::Message& message);

size_t HashContents(const proto::UnknownFieldSet& fields) {
  size_t sum = 0;
  for (int i = 0; i < fields.field_count(); ++i) {
    const proto::UnknownField& field = fields.field(i);
    switch (field.type()) {
      case proto::UnknownField::TYPE_VARINT:
        sum += absl::HashOf(field.number(), field.varint());
        break;
      case proto::UnknownField::TYPE_FIXED32:
        sum += absl::HashOf(field.number(), field.fixed32());
        break;
      case proto::UnknownField::TYPE_FIXED64:
        sum += absl::HashOf(field.number(), field.fixed64());
        break;
      case proto::UnknownField::TYPE_GROUP:
        sum += absl::HashOf(field.number(), HashContents(field.group()));
        break;
      default:
        sum += absl::HashOf(field.number(), field.length_delimited());
    }
  }
  return sum;
}

size_t HashAt(const proto::Message& message, const Place& place) {
  const Field& field = place.field;
  if (field.child != nullptr) return HashContents(*field.child, *FindChild(message, place));
  if (field.is_cord) return absl::HashOf(PayloadAt(message, place));
  std::string scratch;
  const tfn_value value = ReadValue(message, place, scratch);
  return absl::HashOf(value.integer, std::isnan(value.real) ? 0.0 : value.real, TextOf(value));
}

size_t HashContents(const Type& type, const proto::Message& message) {
  // A hash must not change when a load turns an unknown field into an extension.
  size_t sum = type.is_extendable ? 0 : HashContents(type.reflection->GetUnknownFields(message));
  ForEachField(type, message, [&](const Field& field) {
    if (field.late_load > 0) return;
    const auto add = [&](const MapKey& key, const void* = nullptr) {
      const size_t value = HashAt(message, {field, key});
      sum += absl::HashOf(field.descriptor->number(), key.number, key.text, value);
    };
    if (field.map != nullptr) return field.map->for_each(message, add);
    for (int index = 0, count = ValueCount(message, field); index < count; ++index)
      add({index, {}});
  });
  return absl::HashOf(type.id, sum);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_hash(tfn_handle message) {
  return Locked([&] {
    Node& node = Readable(message);
    const Type& type = *node.type;
    const proto::Message& contents = *node.message;
    const UnlockedRead unlocked(node);
    return static_cast<tfn_result>(HashContents(type, contents) >> 1);
  });
}
