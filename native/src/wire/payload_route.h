// Following the wire's fields down to the payloads.
#pragma once

#include <optional>

#include "values/walk.h"

namespace tfn {

// Some bytes that may have a payload in them: a message, or a map's entry whose value is one.
struct PayloadRoute {
  // Both are about the field that `wire` has just reached.
  bool EndsAt(const Wire& wire) const {
    const Field* field = FieldAt(wire);
    return field != nullptr && field->is_payload;
  }
  std::optional<PayloadRoute> Into(const Wire& wire) const {
    constexpr uint32_t kEntryValue = 2;
    if (is_entry && wire.is_delimited() && wire.number() == kEntryValue)
      return Deeper(*type, false);
    const Field* field = FieldAt(wire);
    if (field == nullptr || field->child == nullptr || !field->child->reaches_payload) return {};
    return Deeper(*field->child, field->map != nullptr);
  }

  const Type* type;
  bool is_entry = false;
  int depth = 0;

 private:
  const Field* FieldAt(const Wire& wire) const {
    if (is_entry || !wire.is_delimited()) return nullptr;
    return type->FindField(static_cast<int32_t>(wire.number()));
  }
  // No parser goes this deep.
  std::optional<PayloadRoute> Deeper(const Type& child, bool of_map) const {
    if (depth > kMaxDepth) return {};
    return PayloadRoute{&child, of_map, depth + 1};
  }
};

}  // namespace tfn
