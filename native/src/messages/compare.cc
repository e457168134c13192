// MessageDifferencer would copy payloads, and recurse into Any without limit.
#include "messages/compare.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "ownership/handle.h"
#include "values/payload_places.h"
#include "values/value.h"

namespace tfn {
namespace {

std::vector<const proto::UnknownField*> InTagOrder(const proto::UnknownFieldSet& set) {
  std::vector<const proto::UnknownField*> fields;
  fields.reserve(set.field_count());
  for (int i = 0; i < set.field_count(); ++i) fields.push_back(&set.field(i));
  std::stable_sort(fields.begin(), fields.end(), [](const auto* a, const auto* b) {
    return std::pair(a->number(), a->type()) < std::pair(b->number(), b->type());
  });
  return fields;
}

bool EqualUnknown(const proto::UnknownFieldSet& first, const proto::UnknownFieldSet& second) {
  const auto same = [](const proto::UnknownField* a, const proto::UnknownField* b) {
    if (a->number() != b->number() || a->type() != b->type()) return false;
    switch (a->type()) {
      case proto::UnknownField::TYPE_VARINT:
        return a->varint() == b->varint();
      case proto::UnknownField::TYPE_FIXED32:
        return a->fixed32() == b->fixed32();
      case proto::UnknownField::TYPE_FIXED64:
        return a->fixed64() == b->fixed64();
      case proto::UnknownField::TYPE_GROUP:
        return EqualUnknown(a->group(), b->group());
      default:
        return a->length_delimited() == b->length_delimited();
    }
  };
  const auto a = InTagOrder(first);
  const auto b = InTagOrder(second);
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

bool EqualAt(const Place& place, const proto::Message& a, const proto::Message& b) {
  const Field& field = place.field;
  if (field.child != nullptr)
    return Equal(*field.child, *FindChild(a, place), *FindChild(b, place));
  if (const Cords* cords = field.FindCords(a))
    return cords->Get(place.index()) == field.FindCords(b)->Get(place.index());
  if (field.is_cord) return PayloadAt(a, place) == PayloadAt(b, place);
  std::string a_scratch;
  std::string b_scratch;
  return Equal(ReadValue(a, place, a_scratch), ReadValue(b, place, b_scratch));
}

bool EqualField(const Field& field, const proto::Message& a, const proto::Message& b) {
  const int count = ValueCount(a, field);
  if (count != ValueCount(b, field)) return false;
  if (count == 0) return true;
  bool equal = true;
  if (field.map != nullptr) {
    field.map->for_each(a, [&](const MapKey& key, const void*) {
      equal = equal && field.map->find(b, key) != nullptr && EqualAt({field, key}, a, b);
    });
    return equal;
  }
  const NumberOps* numbers = field.numbers;
  if (numbers != nullptr &&
      std::memcmp(numbers->data(a), numbers->data(b), count * numbers->item_size) == 0) {
    return true;
  }
  for (int index = 0; equal && index < count; ++index) equal = EqualAt({field, {index, {}}}, a, b);
  return equal;
}

bool EqualExtensions(const Type& type, const proto::Message& a, const proto::Message& b) {
  if (type.extensions() == nullptr) return true;
  bool equal = true;
  ForEachExtension(type, b, [&](const Field& field) { equal = equal && ValueCount(a, field) > 0; });
  ForEachExtension(type, a, [&](const Field& field) { equal = equal && EqualField(field, a, b); });
  return equal;
}

}  // namespace

bool Equal(const tfn_value& a, const tfn_value& b) {
  if (a.kind != TFN_REAL) return a.integer == b.integer && TextOf(a) == TextOf(b);
  if (std::isnan(a.real)) return std::isnan(b.real);
  return a.real == b.real && std::signbit(a.real) == std::signbit(b.real);
}

bool Equal(const Type& type, const proto::Message& a, const proto::Message& b) {
  return EqualExtensions(type, a, b) &&
         std::all_of(type.fields.begin(), type.fields.end(),
                     [&](const Field& field) { return EqualField(field, a, b); }) &&
         EqualUnknown(type.reflection->GetUnknownFields(a), type.reflection->GetUnknownFields(b));
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_equal(tfn_handle first, tfn_handle second) {
  return Locked([&] {
    const Node& a = Readable(first);
    const Node& b = Readable(second);
    return &a == &b || (a.type == b.type && Equal(*a.type, *a.message, *b.message)) ? 1 : 0;
  });
}
