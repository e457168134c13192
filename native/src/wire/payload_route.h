// Following the wire's fields down to the payloads.
#pragma once

#include <optional>

#include "values/walk.h"

namespace tfn {

// Some bytes that may have a payload in them: a message, or a map's entry whose value is one.
struct PayloadRoute {
  // These are about the field that `wire` has just reached.
  const Field* FieldOf(const Wire& wire) const {  // null if a parser would not know it
    const Field* field = is_entry ? nullptr : type->FindField(static_cast<int32_t>(wire.number()));
    if (field == nullptr) return nullptr;
    return wire.type() == (field->map != nullptr ? kDelimited : field->value_form.type) ? field
                                                                                        : nullptr;
  }
  bool EndsAt(const Wire& wire) const {
    const Field* field = FieldAt(wire);
    return field != nullptr && field->is_payload;
  }
  std::optional<PayloadRoute> Into(const Wire& wire) const {
    constexpr uint32_t kEntryValue = 2;
    if (is_entry && wire.is_delimited() && wire.number() == kEntryValue)
      return Deeper(*type, false);
    const Field* field = FieldAt(wire);
    if (!LeadsOn(field) || field->value_form.type != kDelimited) return {};
    return Deeper(*field->child, field->map != nullptr);
  }
  std::optional<PayloadRoute> IntoGroup(const Wire& wire) const {
    if (is_entry || wire.type() != kStartGroup) return {};
    const Field* field = type->FindField(static_cast<int32_t>(wire.number()));
    if (!LeadsOn(field) || field->value_form.type != kStartGroup) return {};
    return Deeper(*field->child, false);
  }

  const Type* type;
  bool is_entry = false;
  int depth = 0;

 private:
  static bool LeadsOn(const Field* field) {
    return field != nullptr && field->child != nullptr && field->child->reaches_payload;
  }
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

// A route that also enters groups, which lie among their parent's fields with no length.
class RouteWithGroups {
 public:
  explicit RouteWithGroups(const PayloadRoute& route) : open_{route} {}

  const PayloadRoute& here() const { return open_.back(); }
  // Whether the tag that `wire` has just read begins or ends such a group.
  bool Crosses(const Wire& wire) {
    if (const auto group = here().IntoGroup(wire)) {
      open_.push_back(*group);
      return true;
    }
    if (wire.type() != kEndGroup || open_.size() == 1) return false;
    open_.pop_back();
    return true;
  }

 private:
  absl::InlinedVector<PayloadRoute, 1> open_;
};

}  // namespace tfn
