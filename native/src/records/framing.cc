#include "records/framing.h"

#include "base/crc32c.h"

namespace tfn::records {
namespace {

constexpr size_t kHeaderSize = TFN_RECORD_HEADER_SIZE;

bool CrcFollows(std::string_view bytes, size_t size) {
  return Masked(Crc32c(bytes.substr(0, size))) == Load<uint32_t>(bytes.substr(size));
}

// Gives TFN_SCAN_FULL for a whole, sound record.
tfn_private_scan_reason CheckRecord(std::string_view rest, size_t& needed) {
  needed = kHeaderSize;
  if (rest.size() < needed) return TFN_SCAN_INCOMPLETE;
  if (!CrcFollows(rest, sizeof(uint64_t))) return TFN_SCAN_BAD_LENGTH;
  const auto length = Load<uint64_t>(rest);
  if (length > TFN_RECORD_MAX_SIZE) return TFN_SCAN_TOO_LONG;
  needed += length + TFN_RECORD_FOOTER_SIZE;
  if (rest.size() < needed) return TFN_SCAN_INCOMPLETE;
  return CrcFollows(rest.substr(kHeaderSize), length) ? TFN_SCAN_FULL : TFN_SCAN_BAD_DATA;
}

}  // namespace

size_t ScanRecords(std::string_view data, size_t position, Slice* records, size_t capacity,
                   tfn_private_scan_stop& stop) {
  stop = {TFN_SCAN_FULL, position, 0};
  size_t count = 0;
  for (; count < capacity; ++count) {
    stop.reason = CheckRecord(data.substr(stop.position), stop.needed);
    if (stop.reason != TFN_SCAN_FULL) break;
    records[count] = {static_cast<int64_t>(stop.position + kHeaderSize),
                      static_cast<int64_t>(stop.needed - kHeaderSize - TFN_RECORD_FOOTER_SIZE)};
    stop.position += stop.needed;
  }
  return count;
}

size_t FindHeader(std::string_view data, size_t position) {
  for (; position + kHeaderSize <= data.size(); ++position) {
    const std::string_view header = data.substr(position);
    if (Load<uint64_t>(header) <= TFN_RECORD_MAX_SIZE && CrcFollows(header, sizeof(uint64_t)))
      break;
  }
  return position;
}

}  // namespace tfn::records
