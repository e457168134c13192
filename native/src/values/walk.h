// Finding and visiting child messages, and the limit on their depth.
#pragma once

#include <absl/container/inlined_vector.h>

#include "schema/schema.h"

namespace tfn {

// libprotobuf's parser stops here, so nothing deeper may be built.
constexpr int kMaxDepth = 100;

// One value in a message. `key.number` is the index in a repeated field.
struct Place {
  const Field& field;
  MapKey key;

  int index() const { return static_cast<int>(key.number); }
};

// The count of a repeated field's or a map's values, or 1 or 0 for a singular field.
int ValueCount(const proto::Message& message, const Field& field);
// Gives a child, or null if the field is unset or the key is missing.
const proto::Message* FindChild(const proto::Message& message, const Place& place);
// Sets the field or inserts the key if need be.
proto::Message& MutableChild(proto::Message& message, const Place& place);

// Flipping this bit makes a map's integer keys sort as unsigned ones.
inline uint64_t SignBitOfKeys(const Field& field) {
  return field.key->cpp_type() == Descriptor::CPPTYPE_UINT64 ? 0 : 1ULL << 63U;
}
// A map's keys in ascending order. Text keys point into the map.
absl::InlinedVector<MapKey, 16> SortedKeys(const proto::Message& message, const Field& field);

void ForEachChild(const Type& type, const proto::Message& message,
                  absl::FunctionRef<void(const Place&, const proto::Message&)> visit);

// The levels beneath a message, as the wire counts them.
int Height(const Type& type, const proto::Message& message);
void RequireDepth(int depth, absl::string_view what);

}  // namespace tfn
