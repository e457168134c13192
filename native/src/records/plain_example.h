// Examples as serializers write them: one map, in which each entry is a name and then one list.
// These are read in one pass, with their keys in any order. example_wire.h reads any encoding.
#pragma once

#include "records/example_wire.h"

namespace tfn::records {

// Reads a field with a tag of one byte. It is false for any other tag, or for a bad length.
[[gnu::always_inline]] inline bool TakePlainField(const char*& at, const char* end, unsigned number,
                                                  std::string_view& field) {
  if (end - at < 2 || LoadAt<uint8_t>(at) != (number << 3U | kDelimited)) return false;
  size_t size = LoadAt<uint8_t>(at + 1);
  at += 2;
  if (__builtin_expect(size >= 128, 0)) {
    size -= 128;
    for (unsigned shift = 7, byte = 128; byte >= 128; shift += 7) {
      if (at == end || shift > 28) return false;
      byte = LoadAt<uint8_t>(at++);
      size |= static_cast<size_t>(byte & 127U) << shift;
    }
  }
  if (size > static_cast<size_t>(end - at)) return false;
  field = {at, size};
  at += size;
  return true;
}

// Replaces a message by its field with this number, if that is all that it has.
[[gnu::always_inline]] inline bool EnterOnlyField(std::string_view& message, unsigned number) {
  const char* at = message.data();
  const char* end = at + message.size();
  return TakePlainField(at, end, number, message) && at == end;
}

struct PlainList {
  uint32_t kind;
  bool is_one_field;       // one bytes value, or packed numbers
  std::string_view bytes;  // of that field, or else of the list

  // Returns the length.
  template <class Values>
  [[gnu::always_inline]] int64_t Read(Values&& values) const {
    return is_one_field ? ReadDelimited(kind, bytes, values) : ReadList(kind, bytes, values);
  }
};

// `rest` is what follows an entry's name.
[[gnu::always_inline]] inline bool FindPlainList(std::string_view rest, PlainList& list) {
  // Most entries are short, and then the Feature, its list and the list's field each have a header
  // of two bytes: a tag, and a length that is two less than the one before.
  constexpr size_t kHeaders = 6;
  if (rest.size() - kHeaders < 124) {
    const uint32_t size = rest.size();
    const auto outer = LoadAt<uint32_t>(rest.data());
    const uint32_t kind = outer >> 19U & 3U;
    const uint32_t feature_header = 0x12U | (size - 2) << 8U;
    const uint32_t list_header = kind << 3U | kDelimited | (size - 4) << 8U;
    if (outer == (feature_header | list_header << 16U) && kind != TFN_NO_LIST &&
        LoadAt<uint16_t>(rest.data() + 4) == (0x0AU | (size - 6) << 8U)) {
      list = {kind, true, {rest.data() + kHeaders, size - kHeaders}};
      return true;
    }
  }
  if (!EnterOnlyField(rest, 2)) return false;
  const uint32_t kind = rest.empty() ? 0 : LoadAt<uint8_t>(rest.data()) >> 3U & 3U;
  if (!rest.empty() && (kind == TFN_NO_LIST || !EnterOnlyField(rest, kind))) return false;
  list = {kind, false, rest};
  return true;
}

// Visits each name and PlainList. Returns false as soon as `visit` does, or the Example proves not
// to be plain. That includes a malformed one, so that the words of faults have one source.
template <class Visit>
[[gnu::always_inline]] inline bool ForEachPlainEntry(std::string_view example, Visit&& visit) {
  if (!EnterOnlyField(example, 1)) return false;
  try {
    for (const char *at = example.data(), *end = at + example.size(); at != end;) {
      std::string_view entry;
      std::string_view name;
      PlainList list;
      if (!TakePlainField(at, end, 1, entry)) return false;
      const char* inside = entry.data();
      if (!TakePlainField(inside, at, 1, name) ||
          !FindPlainList({inside, static_cast<size_t>(at - inside)}, list) || !visit(name, list)) {
        return false;
      }
    }
  } catch (const Malformed&) {
    return false;
  }
  return true;
}

}  // namespace tfn::records
