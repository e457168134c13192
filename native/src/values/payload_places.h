// The payloads in a bare message: a singular Cord field has one, and a repeated field one for each
// element.
#pragma once

#include <absl/strings/cord.h>

#include "base/accounting.h"
#include "values/payload.h"
#include "values/walk.h"

namespace tfn {

inline absl::Cord PayloadAt(const proto::Message& message, const Place& place) {
  if (const Cords* cords = place.field.FindCords(message)) return cords->Get(place.index());
  return place.field.reflection->GetCord(message, place.field.descriptor);
}

// It can fail only if it selects a oneof's member.
inline void SetPayload(proto::Message& message, const Place& place, absl::Cord payload) {
  const Field& field = place.field;
  if (field.cords_at == 0) return field.reflection->SetString(&message, field.descriptor, payload);
  *field.mutable_cords(message, field).Mutable(place.index()) = std::move(payload);
}

// A list may have millions of short elements. They get plain Cords, as the parser gives them.
inline absl::Cord CopyToElement(absl::string_view bytes) {
  if (bytes.size() > kLargestUnshared) return CopyToPayload(bytes);
  CountCopy(bytes.size());
  return absl::Cord(bytes);
}

// Visits the place and the payload of each that is not empty, in the message's own fields. The
// visitor may replace the one that it is given.
template <class Visit>
void ForEachPayload(const Type& type, const proto::Message& message, Visit&& visit) {
  for (const Field& field : type.fields) {
    if (!field.is_cord) continue;
    for (int index = 0, count = ValueCount(message, field); index < count; ++index) {
      const Place place{field, {index, {}}};
      if (const absl::Cord payload = PayloadAt(message, place); !payload.empty())
        visit(place, payload);
    }
  }
}

}  // namespace tfn
