// The C functions of private/records_delimited.h.
#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/wire.h"
#include "ownership/handle.h"
#include "records_delimited.h"

namespace tfn {
namespace {

// Gives TFN_SCAN_FULL for a whole message. As in protobuf's readers, zeros may pad a length.
tfn_private_scan_reason CheckDelimited(std::string_view rest, size_t& prefix, size_t& needed) {
  constexpr size_t kLongestVarint = 10, kLongestLength = 5;
  uint64_t length = 0;
  prefix = 0;
  for (bool has_more = true; has_more; ++prefix) {
    if (prefix == kLongestVarint) return TFN_SCAN_BAD_LENGTH;
    needed = prefix + 1;
    if (rest.size() < needed) return TFN_SCAN_INCOMPLETE;
    const auto byte = static_cast<uint8_t>(rest[prefix]);
    const uint64_t bits = byte & 127U;
    length |= bits << (7 * std::min(prefix, kLongestLength));
    if (length > TFN_RECORD_MAX_SIZE) return TFN_SCAN_TOO_LONG;
    has_more = byte > 127;
  }
  needed += length;
  return rest.size() < needed ? TFN_SCAN_INCOMPLETE : TFN_SCAN_FULL;
}

char* PutDelimited(char* target, std::string_view message) {
  size_t length = message.size();
  for (; length > 127; length >>= 7U) *target++ = static_cast<char>(length | 128U);
  *target++ = static_cast<char>(length);
  std::memmove(target, message.data(), message.size());
  return target + message.size();
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_scan_delimited(const char* data, size_t size, size_t position,
                                      tfn_private_slice* found, size_t capacity,
                                      tfn_private_scan_stop* stop) {
  return Guarded([&] {
    const std::string_view piece(data, size);
    *stop = {TFN_SCAN_FULL, position, 0};
    size_t count = 0;
    for (size_t prefix = 0; count < capacity; ++count) {
      stop->reason = CheckDelimited(piece.substr(stop->position), prefix, stop->needed);
      if (stop->reason != TFN_SCAN_FULL) break;
      found[count] = {static_cast<int64_t>(stop->position + prefix),
                      static_cast<int64_t>(stop->needed - prefix)};
      stop->position += stop->needed;
    }
    return static_cast<tfn_result>(count);
  });
}

tfn_result tfn_private_delimit_records(char* data, size_t size) {
  return Guarded([&] {
    constexpr size_t kFraming = TFN_RECORD_HEADER_SIZE + TFN_RECORD_FOOTER_SIZE;
    char* target = data;
    for (std::string_view rest(data, size); !rest.empty();) {
      uint64_t length = 0;
      rest.copy(reinterpret_cast<char*>(&length), sizeof length);
      if (rest.size() < kFraming || length > rest.size() - kFraming)
        Fail(TFN_BAD_VALUE, "the last record is not whole");
      target = PutDelimited(target, rest.substr(TFN_RECORD_HEADER_SIZE, length));
      rest.remove_prefix(kFraming + length);
    }
    return static_cast<tfn_result>(target - data);
  });
}

tfn_result tfn_private_is_whole_fields(const char* data, size_t size) {
  return Guarded([&]() -> tfn_result {
    try {
      for (Wire wire({data, size}); wire.Next();) wire.Skip();
      return 1;
    } catch (const Malformed&) {
      return 0;
    }
  });
}
