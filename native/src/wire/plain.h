// Reading plain wire bytes: those that libprotobuf surely takes, and reads as we do. A function
// that gives a position gives null for anything else, and the parser then has the last word.
#pragma once

#include <utf8_validity.h>

#include <cstdint>
#include <cstring>

#include "schema/schema.h"

namespace tfn {

using Byte = const uint8_t;

inline absl::string_view Between(Byte* at, Byte* end) {
  return {reinterpret_cast<const char*>(at), static_cast<size_t>(end - at)};
}

[[gnu::always_inline]] inline Byte* ReadVarint(Byte* at, Byte* end, uint64_t& value) {
  if (at == end) return nullptr;
  value = *at++;
  if (__builtin_expect(value < 0x80, 1)) return at;
  value &= 0x7f;
  for (unsigned shift = 7; at != end; shift += 7) {
    const uint64_t byte = *at++;
    if (shift == 63 && byte > 1) break;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return at;
  }
  return nullptr;
}

// A tag or a length, in its shortest form and under 2^32.
[[gnu::always_inline]] inline Byte* ReadShortest(Byte* at, Byte* end, uint32_t& value) {
  if (at == end) return nullptr;
  value = *at++;
  if (__builtin_expect(value < 0x80, 1)) return at;
  value &= 0x7f;
  for (unsigned shift = 7; at != end; shift += 7) {
    const uint32_t byte = *at++;
    if (byte == 0 || (shift == 28 && byte > 15)) break;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return at;
  }
  return nullptr;
}

// Reads a length. It gives where the value starts, and sets `stop` to where it ends.
[[gnu::always_inline]] inline Byte* ReadExtent(Byte* at, Byte* end, Byte*& stop) {
  uint32_t size = 0;
  at = ReadShortest(at, end, size);
  if (at == nullptr || size > end - at) return nullptr;
  stop = at + size;
  return at;
}

// A number of any of the three wire types that have one, as its bits.
[[gnu::always_inline]] inline Byte* ReadNumber(uint32_t type, Byte* at, Byte* end, uint64_t& bits) {
  if (type == kVarint) return ReadVarint(at, end, bits);
  if (type == kFixed32 && end - at >= 4) {
    bits = LoadAt<uint32_t>(at);
    return at + 4;
  }
  if (type != kFixed64 || end - at < 8) return nullptr;
  bits = LoadAt<uint64_t>(at);
  return at + 8;
}

[[gnu::always_inline]] inline bool IsUtf8(Byte* at, Byte* end) {
  const size_t size = end - at;
  uint64_t bits = 0;
  if (size >= 8) {
    bits = LoadAt<uint64_t>(at) | LoadAt<uint64_t>(end - 8);
    for (size_t i = 8; i + 8 < size; i += 8) bits |= LoadAt<uint64_t>(at + i);
  } else if (size >= 4) {
    bits = LoadAt<uint32_t>(at) | LoadAt<uint32_t>(end - 4);
  } else if (size > 0) {
    bits = at[0] | at[size / 2] | end[-1];
  }
  return (bits & 0x8080808080808080) == 0 || utf8_range::IsStructurallyValid(Between(at, end));
}

// Whether a closed enum has a name for the number.
inline bool IsNamed(const Field& field, uint64_t bits) {
  return field.value->enum_type()->FindValueByNumber(static_cast<int32_t>(bits)) != nullptr;
}

// A map's entry. It is plain if it has its key and then its value, though either may be left out.
struct PlainEntry {
  uint64_t key_bits = 0;
  absl::string_view key_text;
  Byte* value = nullptr;  // after its tag, if it has one

  // It leaves the value to the caller, who must find that it ends with the entry.
  [[gnu::always_inline]] bool Read(const Field& map, Byte* at, Byte* end) {
    const WireForm& key = map.key_form;
    if (at != end && *at == (1U << 3U | key.type)) {
      if (key.type == kDelimited) {
        Byte* text = ReadExtent(at + 1, end, at);
        if (text == nullptr || (key.checks_utf8 && !IsUtf8(text, at))) return false;
        key_text = Between(text, at);
      } else {
        at = ReadNumber(key.type, at + 1, end, key_bits);
        if (at == nullptr) return false;
      }
    }
    if (at == end) return map.child == nullptr || !map.child->declares_required;
    value = at + 1;
    return *at == (2U << 3U | map.value_form.type);
  }
};

}  // namespace tfn
