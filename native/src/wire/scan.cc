#include "wire/scan.h"

#include <utf8_validity.h>

#include <algorithm>
#include <cstring>

#include "values/walk.h"
#include "wire/parse.h"

namespace tfn {
namespace {

using Byte = const uint8_t;

// These give the position after what they read, or null if it is not plain.

[[gnu::always_inline]] inline Byte* PassVarint(Byte* at, Byte* end) {
  constexpr int kLongest = 10;
  for (int size = 1; at != end; ++size) {
    const uint8_t byte = *at++;
    if (size == kLongest) return byte <= 1 ? at : nullptr;
    if (byte < 0x80) return at;
  }
  return nullptr;
}

// A tag or a length, in its shortest form and under 2^31.
[[gnu::always_inline]] inline Byte* ReadShortest(Byte* at, Byte* end, uint32_t& value) {
  if (at == end) return nullptr;
  value = *at++;
  if (value < 0x80) return at;
  value &= 0x7f;
  for (unsigned shift = 7; at != end; shift += 7) {
    const uint32_t byte = *at++;
    if (byte == 0 || (shift == 28 && byte > 7)) break;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return at;
  }
  return nullptr;
}

[[gnu::always_inline]] inline bool IsUtf8(Byte* at, size_t size) {
  uint64_t bits = 0;
  uint64_t word = 0;
  if (size >= sizeof word) {
    for (size_t i = 0; i < size; i += sizeof word) {
      std::memcpy(&word, at + std::min(i, size - sizeof word), sizeof word);
      bits |= word;
    }
  } else if (size > 0) {
    // With no loop, whose end the processor could not foresee.
    for (size_t i = 0; i < sizeof word - 1; ++i) bits |= at[std::min(i, size - 1)];
  }
  return (bits & 0x8080808080808080) == 0 ||
         utf8_range::IsStructurallyValid({reinterpret_cast<const char*>(at), size});
}

bool IsPacked(WireType type, Byte* at, size_t size) {
  if (type != kVarint) return size % (type == kFixed32 ? 4 : 8) == 0;
  for (Byte* end = at + size; at != end && at != nullptr;) at = PassVarint(at, end);
  return at != nullptr;
}

class PlainScan {
 public:
  int height() const { return height_; }

  bool Message(const Type& type, Byte* at, Byte* end, int depth) {
    if (type.is_picky || !Reaches(depth)) return false;
    return Fields(at, end, [&](uint32_t number, Byte* bytes, size_t size) {
      const Field* field = type.FindField(static_cast<int32_t>(number));
      if (field == nullptr) return true;
      if (field->map != nullptr) return Entry(*field, bytes, bytes + size, depth + 1);
      if (field->numbers != nullptr) return IsPacked(field->value_form.type, bytes, size);
      return Value(*field, bytes, size, depth);
    });
  }

 private:
  bool Reaches(int depth) {
    height_ = std::max(height_, depth);
    return depth < kMaxDepth;
  }

  // Only a delimited value can be wrong for its field. With another wire type, it is unknown.
  template <class Check>
  [[gnu::always_inline]] static bool Fields(Byte* at, Byte* end, Check&& check) {
    while (at != end) {
      uint32_t tag = 0;
      uint32_t size = 0;
      at = ReadShortest(at, end, tag);
      if (at == nullptr || tag < 8) return false;
      const uint32_t type = tag & 7;
      if (type == kDelimited) {
        at = ReadShortest(at, end, size);
        if (at == nullptr || size > end - at || !check(tag >> 3, at, size)) return false;
      } else if (type == kVarint) {
        at = PassVarint(at, end);
        if (at == nullptr) return false;
      } else {
        size = type == kFixed32 ? 4 : 8;
        if ((type != kFixed32 && type != kFixed64) || size > end - at) return false;
      }
      at += size;
    }
    return true;
  }

  bool Entry(const Field& map, Byte* at, Byte* end, int depth) {
    return Reaches(depth) && Fields(at, end, [&](uint32_t number, Byte* bytes, size_t size) {
             if (number == 1) return !map.key_form.checks_utf8 || IsUtf8(bytes, size);
             return number != 2 || Value(map, bytes, size, depth);
           });
  }

  [[gnu::always_inline]] bool Value(const Field& field, Byte* bytes, size_t size, int depth) {
    if (field.child == nullptr) return !field.value_form.checks_utf8 || IsUtf8(bytes, size);
    return field.value_form.type == kDelimited &&
           Message(*field.child, bytes, bytes + size, depth + 1);
  }

  int height_ = 0;
};

}  // namespace

std::optional<int> PlainHeight(const Type& type, absl::string_view bytes) {
  // libprotobuf refuses a length within a few bytes of the limit.
  constexpr size_t kMargin = 64;
  const auto* first = reinterpret_cast<Byte*>(bytes.data());
  PlainScan scan;
  if (bytes.size() > kMaxWireSize - kMargin ||
      !scan.Message(type, first, first + bytes.size(), 0)) {
    return std::nullopt;
  }
  return scan.height();
}

}  // namespace tfn
