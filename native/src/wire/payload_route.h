// Following the wire's fields down to the payloads.
#pragma once

#include <optional>

#include "values/walk.h"

namespace tfn {

// Some bytes that may have a payload in them: a message, or a map's entry or a MessageSet's item
// whose value is one.
struct PayloadRoute {
  // These are about the field that `wire` has just reached.
  const Field* FieldOf(const Wire& wire) const {  // null if a parser would not know it
    const Field* field =
        is_entry() ? nullptr : type->FindField(static_cast<int32_t>(wire.number()));
    if (field == nullptr) return nullptr;
    return wire.type() == (field->map != nullptr ? kDelimited : field->value_form.type) ? field
                                                                                        : nullptr;
  }
  bool EndsAt(const Wire& wire) const {
    const Field* field = FieldAt(wire);
    return field != nullptr && field->is_payload;
  }
  std::optional<PayloadRoute> Into(const Wire& wire) const {
    if (is_entry() && wire.is_delimited() && wire.number() == value_number) return Deeper(*type, 0);
    const Field* field = FieldAt(wire);
    if (!LeadsOn(field) || field->value_form.type != kDelimited) return {};
    return Deeper(*field->child, field->map != nullptr ? kMapValue : 0);
  }
  std::optional<PayloadRoute> IntoGroup(const Wire& wire) const {
    if (is_entry() || wire.type() != kStartGroup) return {};
    if (type->is_message_set && wire.number() == kItem) {
      const Field* extension = ExtensionInItem(wire);
      return LeadsOn(extension) ? Deeper(*extension->child, kItemValue) : std::nullopt;
    }
    const Field* field = type->FindField(static_cast<int32_t>(wire.number()));
    if (!LeadsOn(field) || field->value_form.type != kStartGroup) return {};
    return Deeper(*field->child, 0);
  }

  bool is_entry() const { return value_number != 0; }

  const Type* type;
  uint32_t value_number = 0;  // of the field that holds the `type`, in an entry or an item
  int depth = 0;

 private:
  static constexpr uint32_t kMapValue = 2, kItem = 1, kItemValue = 3;

  // As for the parser, the first number counts, also after the value, if its tag is one byte.
  const Field* ExtensionInItem(Wire wire) const {
    constexpr char kNumberTag = 2 << 3U | kVarint;
    for (; !wire.done(); wire.Skip()) {
      const bool is_number = *wire.position() == kNumberTag;
      wire.Next();
      if (is_number) return type->FindExtension(static_cast<int32_t>(wire.Integer()));
      if (wire.type() == kEndGroup) break;
    }
    return nullptr;
  }
  static bool LeadsOn(const Field* field) {
    return field != nullptr && field->child != nullptr && field->child->reaches_payload;
  }
  const Field* FieldAt(const Wire& wire) const {
    if (is_entry() || !wire.is_delimited()) return nullptr;
    return type->FindField(static_cast<int32_t>(wire.number()));
  }
  // No parser goes this deep.
  std::optional<PayloadRoute> Deeper(const Type& child, uint32_t number) const {
    if (depth > kMaxDepth) return {};
    return PayloadRoute{&child, number, depth + 1};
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
