// The libFuzzer target for the aligned writer, the writable parse and the parse of parts. An input
// is a byte that picks the alignment, a byte that picks the cuts, and then a NodeDef.
#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "check.h"
#include "copies.h"

namespace {

tfn_source Aliased(std::string_view bytes, bool may_change) {
  return {bytes.data(), bytes.size(), [](void*) {}, nullptr, may_change ? 1 : 0, 0};
}

void CheckSame(tfn_result result, const Held& plain) {
  const Held other(result);
  CHECK(plain.handle > 0 ? tfn_equal(other.handle, plain.handle) == 1 : result == plain.handle);
}

// libprotobuf drops the bits of a five-byte tag past the 32nd. The writable parse refuses that tag.
bool IsRefusedForAWideTag(tfn_result result, std::string_view bytes) {
  const auto goes_on = [](char byte, int) { return (byte & 128) != 0; };
  return result == TFN_DECODE_FAILED &&
         std::string_view(tfn_error_message()).find("in place") != std::string_view::npos &&
         std::search_n(bytes.begin(), bytes.end(), 4, 0, goes_on) != bytes.end();
}

tfn_result ParseInParts(int32_t type, std::string_view bytes, size_t step) {
  std::deque<Held> views;
  std::vector<int64_t> handles;
  for (size_t at = 0; at < bytes.size(); at += step, step = step * 5 % 701 + 1) {
    const tfn_source part = Aliased(bytes.substr(at, step), step % 2 == 0);
    handles.push_back(
        views.emplace_back(tfn_private_view_source(&part, TFN_PRIVATE_AS_ASKED)).handle);
  }
  return tfn_private_parse_views(type, handles.data(), handles.size(), 0);
}

void CheckAligned(int32_t type, const Held& plain, size_t align) {
  std::string bytes(tfn_serialize_aligned(plain.handle, 0, align, nullptr, 0), '\0');
  CHECK(tfn_serialize_aligned(plain.handle, 0, align, bytes.data(), bytes.size()) >= 0);
  const tfn_source source = Aliased(bytes, false);
  const Held parsed(tfn_parse(type, 0, &source, 0));
  CHECK(tfn_equal(parsed.handle, plain.handle) == 1);
  // Its chunks are the payloads that it shares with the bytes, and new memory.
  struct Expected {
    std::string_view bytes;
    size_t align;
  } expected{bytes, align};
  const auto take = [](void* context, tfn_handle chunk) {
    const Held view(chunk);
    const auto& [whole, boundary] = *static_cast<Expected*>(context);
    tfn_span span;
    CHECK(tfn_view_span(chunk, &span) == TFN_OK);
    const size_t offset =
        reinterpret_cast<uintptr_t>(span.data) - reinterpret_cast<uintptr_t>(whole.data());
    CHECK(offset >= whole.size() || offset % boundary == 0);
    return 0;
  };
  CHECK(tfn_serialize_chunks(parsed.handle, 0, take, &expected) == TFN_OK);
}

void Compare(size_t align, size_t step, std::string_view bytes) {
  const auto type = static_cast<int32_t>(tfn_type_find("tensorflow.NodeDef"));
  const tfn_source source = Aliased(bytes, false);
  const Held plain(tfn_parse(type, 0, &source, 0));
  const tfn_result writable = tfn_parse_writable(type, 0, &source);
  if (!IsRefusedForAWideTag(writable, bytes)) CheckSame(writable, plain);
  CheckSame(ParseInParts(type, bytes, step), plain);
  if (plain.handle > 0) CheckAligned(type, plain, align);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 2) {
    Compare(size_t{1} << data[0] % 13, data[1] + 1,
            {reinterpret_cast<const char*>(data) + 2, size - 2});
  }
  CheckNothingIsLeft();
  return 0;
}
