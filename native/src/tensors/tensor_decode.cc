#include "tensors/tensor_decode.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/accounting.h"
#include "values/elements.h"
#include "values/payload.h"
#include "values/value.h"

namespace tfn {
namespace {

void RequireExpansion(const Layout& layout, int64_t stored, FillLimit fill_limit) {
  constexpr int64_t kLargestWithoutValues = int64_t{1} << 31;
  if (stored >= layout.count) return;
  if (stored == 0 && layout.bytes > kLargestWithoutValues) {
    Fail(TFN_BAD_TENSOR, "TensorProto: ", layout.Describe(),
         " has no values, and is past the 2 GiB limit for that");
  }
  if (!fill_limit.stored_only && layout.bytes > fill_limit.max_bytes) {
    Fail(TFN_BAD_TENSOR, "TensorProto: ", stored, " stored values would expand to the ",
         layout.bytes, " bytes of ", layout.Describe(), ", past max_bytes (", fill_limit.max_bytes,
         ")");
  }
}

void ClearUnusedBits(const Layout& layout, char* data, size_t size) {
  const uint8_t mask = layout.dtype.used_bits;
  if (mask != 0xff)
    std::transform(data, data + size, data, [mask](char byte) { return byte & mask; });
}

void RepeatLast(char* data, size_t filled, size_t size, size_t item) {
  const char* last = data + filled - item;
  while (filled < size) {
    const size_t run = std::min<size_t>(data + filled - last, size - filled);
    std::memcpy(data + filled, last, run);
    filled += run;
  }
}

// The content is every length as a varint, then every string.
std::vector<absl::string_view> SplitContent(const Layout& layout, absl::string_view content) {
  const auto fail = [&](const char* reason) {
    Fail(TFN_BAD_TENSOR, "TensorProto.tensor_content ", reason, " for the strings of ",
         layout.Describe());
  };
  if (static_cast<size_t>(layout.count) > content.size()) fail("is too short");
  std::vector<uint32_t> lengths(layout.count);
  for (uint32_t& length : lengths) {
    for (int shift = 0;; shift += 7) {
      if (content.empty()) fail("is too short");
      if (shift > 28) fail("has a malformed length");
      const auto byte = static_cast<uint8_t>(content.front());
      content.remove_prefix(1);
      length |= static_cast<uint32_t>(byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
  }
  std::vector<absl::string_view> strings;
  strings.reserve(lengths.size());
  for (const uint32_t length : lengths) {
    if (length > content.size()) fail("is too short");
    strings.push_back(content.substr(0, length));
    content.remove_prefix(length);
  }
  if (!content.empty()) fail("is too long");
  return strings;
}

absl::Cord JoinStrings(const std::vector<absl::string_view>& strings) {
  const size_t header = (strings.size() + 1) * sizeof(int64_t);
  size_t total = 0;
  for (const absl::string_view string : strings) total += string.size();
  char* data = nullptr;
  absl::Cord joined = NewPayload(header + total, &data);
  auto* offset = reinterpret_cast<int64_t*>(data);
  *offset = 0;
  for (const absl::string_view string : strings) {
    offset[1] = *offset + static_cast<int64_t>(string.copy(data + header + *offset, string.size()));
    ++offset;
  }
  CountCopy(total, "string_val");
  return joined;
}

}  // namespace

absl::Cord DecodeContent(const Layout& layout, absl::string_view content) {
  absl::Cord copy = CopyToPayload(content);
  ClearUnusedBits(layout, const_cast<char*>(copy.Flatten().data()), content.size());
  return copy;
}

absl::Cord DecodeValues(const Layout& layout, const proto::Message& tensor, FillLimit fill_limit) {
  const Field& field = TensorType().field(layout.dtype.values);
  const size_t item = layout.dtype.size;
  std::string scratch;
  absl::string_view values;
  size_t stride = item;
  if (field.numbers == nullptr) {
    values = TextOf(ReadValue(tensor, {field, {}}, scratch));
  } else if (const int count = ValueCount(tensor, field); count > 0) {
    values = {static_cast<const char*>(field.numbers->data(tensor)),
              count * field.numbers->item_size};
    stride = std::max(item, field.numbers->item_size);
  }
  const auto stored = std::min(static_cast<int64_t>(values.size() / stride), layout.count);
  RequireExpansion(layout, stored, fill_limit);

  const size_t size = fill_limit.stored_only ? std::max<int64_t>(stored, 1) * item : layout.bytes;
  char* data = nullptr;
  absl::Cord decoded = NewPayload(size, &data);
  const size_t filled = stored * item;
  if (stride == item) {
    values.copy(data, filled);
  } else {
    // A narrow element is the low bytes of an int32, so values out of range wrap.
    for (size_t i = 0; i < filled; ++i) data[i] = values[item == 1 ? i * 4 : i / 2 * 4 + i % 2];
  }
  ClearUnusedBits(layout, data, filled);
  if (stored == 0) {
    std::memset(data, 0, size);
  } else {
    RepeatLast(data, filled, size, item);
  }
  CountCopy(size, field.name.c_str());
  return decoded;
}

absl::Cord DecodeStrings(const Layout& layout, const proto::Message& tensor, FillLimit fill_limit,
                         int64_t& stored) {
  std::string scratch;
  const absl::string_view content =
      TextOf(ReadValue(tensor, {TensorType().field(kTensorContent), {}}, scratch));
  std::vector<absl::string_view> strings;
  if (!content.empty() && layout.count > 0) {
    strings = SplitContent(layout, content);
  } else {
    const Field& field = TensorType().field(kStringVal);
    const auto count = static_cast<int>(std::min<int64_t>(ValueCount(tensor, field), layout.count));
    RequireExpansion(layout, count, fill_limit);
    const auto first = StringsOf(tensor, field).begin();
    strings.assign(first, first + count);
  }
  stored = static_cast<int64_t>(strings.size());
  return JoinStrings(strings);
}

}  // namespace tfn
