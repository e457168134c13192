// Checking that wire bytes are plain, against a type and without building a message.
#pragma once

#include <algorithm>
#include <optional>

#include "values/walk.h"
#include "wire/plain.h"

namespace tfn {

// libprotobuf refuses a length within a few bytes of its limit.
constexpr size_t kMaxPlainSize = INT32_MAX - 64;

// Whether plain bytes have each of the type's own required fields.
bool HasRequiredFields(const Type& type, Byte* at, Byte* end);

// `depth` is that of the message in which the bytes lie, or which they are.
class PlainScan {
 public:
  explicit PlainScan(bool takes_unknown) : takes_unknown_(takes_unknown) {}

  int height() const { return height_; }
  bool Message(const Type& type, Byte* at, Byte* end, int depth);

  // Passes what follows a tag.
  [[gnu::always_inline]] Byte* PassField(const Type& type, uint32_t tag, Byte* at, Byte* end,
                                         int depth) {
    const Field* field = type.FindLowField(static_cast<int32_t>(tag >> 3U));
    if (field == nullptr) return PassRareField(type, tag, at, end, depth);
    const Content content = field->contents[tag & 7U];
    if (content == Content::kUnknown) return PassRareField(type, tag, at, end, depth);
    return Pass(*field, content, at, end, depth);
  }

  [[gnu::always_inline]] bool Entry(const Field& map, Byte* at, Byte* end, int depth) {
    PlainEntry entry;
    if (!Reaches(depth + 1) || !entry.Read(map, at, end)) return false;
    if (entry.value == nullptr) return true;
    if (map.value_content != Content::kMessage) return PassScalar(map, entry.value, end) == end;
    Byte* stop = nullptr;
    at = ReadExtent(entry.value, end, stop);
    return at != nullptr && stop == end && Message(*map.child, at, end, depth + 2);
  }

 private:
  [[gnu::always_inline]] Byte* Pass(const Field& field, Content content, Byte* at, Byte* end,
                                    int depth) {
    uint64_t bits = 0;
    if (content == Content::kFixed32) return end - at >= 4 ? at + 4 : nullptr;
    if (content == Content::kFixed64) return end - at >= 8 ? at + 8 : nullptr;
    if (content == Content::kVarint) return ReadVarint(at, end, bits);
    if (content < Content::kBytes) return PassScalar(field, at, end);
    Byte* stop = nullptr;
    at = ReadExtent(at, end, stop);
    if (at == nullptr) return nullptr;
    if (content == Content::kUtf8) return IsUtf8(at, stop) ? stop : nullptr;
    if (content == Content::kEntry) return Entry(field, at, stop, depth) ? stop : nullptr;
    if (content == Content::kMessage)
      return Message(*field.child, at, stop, depth + 1) ? stop : nullptr;
    return content == Content::kBytes || IsPacked(field, at, stop) ? stop : nullptr;
  }

  bool Reaches(int depth) {
    height_ = std::max(height_, depth);
    return depth < kMaxDepth;
  }

  Byte* PassRareField(const Type& type, uint32_t tag, Byte* at, Byte* end, int depth);
  static Byte* PassScalar(const Field& field, Byte* at, Byte* end);
  static bool IsPacked(const Field& field, Byte* at, Byte* end);

  bool takes_unknown_;
  int height_ = 0;
};

// If the bytes are plain, this gives at least their height. It gives nothing for damage, and for
// what writers seldom write, such as groups and padded tags.
std::optional<int> PlainHeight(const Type& type, absl::string_view bytes);

}  // namespace tfn
