#include "wire/scan.h"

namespace tfn {

bool HasRequiredFields(const Type& type, Byte* at, Byte* end) {
  absl::InlinedVector<bool, 64> is_seen(type.fields.size());
  int32_t count = 0;
  for (Wire wire({reinterpret_cast<const char*>(at), static_cast<size_t>(end - at)}); wire.Next();
       wire.Skip()) {
    const Field* field = type.FindField(static_cast<int32_t>(wire.number()));
    if (field != nullptr && field->descriptor->is_required() &&
        wire.type() == field->value_form.type &&
        !std::exchange(is_seen[field - type.fields.data()], true))
      ++count;
  }
  return count == type.required_count;
}

bool PlainScan::Message(const Type& type, Byte* at, Byte* end, int depth) {
  if (!Reaches(depth)) return false;
  Byte* const first = at;
  while (at != end) {
    uint32_t tag = 0;
    at = ReadShortest(at, end, tag);
    if (at == nullptr) return false;
    at = PassField(type, tag, at, end, depth);
    if (at == nullptr) return false;
  }
  return type.required_count == 0 || HasRequiredFields(type, first, end);
}

// One with a high number, an extension, or an unknown field.
Byte* PlainScan::PassRareField(const Type& type, uint32_t tag, Byte* at, Byte* end, int depth) {
  if (tag < 8 || type.is_message_set) return nullptr;
  const Field* field = type.FindField(static_cast<int32_t>(tag >> 3U));
  if (field != nullptr && field->contents[tag & 7U] != Content::kUnknown)
    return Pass(*field, field->contents[tag & 7U], at, end, depth);
  // By the time of a parse, an extension may have been loaded for it.
  if (!takes_unknown_ || type.prototype->GetDescriptor()->extension_range_count() > 0)
    return nullptr;
  uint64_t bits = 0;
  if ((tag & 7U) != kDelimited) return ReadNumber(tag & 7U, at, end, bits);
  Byte* stop = nullptr;
  return ReadExtent(at, end, stop) != nullptr ? stop : nullptr;
}

Byte* PlainScan::PassScalar(const Field& field, Byte* at, Byte* end) {
  const WireForm& form = field.value_form;
  if (form.type == kDelimited) {
    Byte* stop = nullptr;
    at = ReadExtent(at, end, stop);
    return at != nullptr && (!form.checks_utf8 || IsUtf8(at, stop)) ? stop : nullptr;
  }
  uint64_t bits = 0;
  at = ReadNumber(form.type, at, end, bits);
  return !form.is_closed_enum || IsNamed(field, bits) ? at : nullptr;
}

bool PlainScan::IsPacked(const Field& field, Byte* at, Byte* end) {
  const WireForm& form = field.value_form;
  if (form.type != kVarint) return (end - at) % (form.type == kFixed32 ? 4 : 8) == 0;
  for (uint64_t bits = 0; at != end;) {
    at = ReadVarint(at, end, bits);
    if (at == nullptr || (form.is_closed_enum && !IsNamed(field, bits))) return false;
  }
  return true;
}

std::optional<int> PlainHeight(const Type& type, absl::string_view bytes) {
  const auto* first = reinterpret_cast<Byte*>(bytes.data());
  PlainScan scan(true);
  if (bytes.size() > kMaxPlainSize || !scan.Message(type, first, first + bytes.size(), 0))
    return std::nullopt;
  return scan.height();
}

}  // namespace tfn
