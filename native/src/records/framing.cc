#include "records/framing.h"

#include "base/crc32c.h"

namespace tfn::records {
namespace {

constexpr size_t kHeaderSize = TFN_RECORD_HEADER_SIZE;

bool CrcFollows(std::string_view bytes, size_t size) {
  return Masked(Crc32c(bytes.substr(0, size))) == Load<uint32_t>(bytes.substr(size));
}

void PutCrcAfter(char* bytes, size_t size) {
  const uint32_t crc = Masked(Crc32c({bytes, size}));
  std::memcpy(bytes + size, &crc, sizeof crc);
}

// Gives TFN_SCAN_FULL for a whole, sound header.
tfn_private_scan_reason CheckHeader(std::string_view rest, size_t& needed) {
  needed = kHeaderSize;
  if (rest.size() < needed) return TFN_SCAN_INCOMPLETE;
  if (!CrcFollows(rest, sizeof(uint64_t))) return TFN_SCAN_BAD_LENGTH;
  const auto length = Load<uint64_t>(rest);
  if (length > TFN_RECORD_MAX_SIZE) return TFN_SCAN_TOO_LONG;
  needed += length + TFN_RECORD_FOOTER_SIZE;
  return TFN_SCAN_FULL;
}

// Gives TFN_SCAN_FULL for a whole, sound record.
tfn_private_scan_reason CheckRecord(std::string_view rest, size_t& needed) {
  if (const auto reason = CheckHeader(rest, needed); reason != TFN_SCAN_FULL) return reason;
  if (rest.size() < needed) return TFN_SCAN_INCOMPLETE;
  const size_t length = needed - kHeaderSize - TFN_RECORD_FOOTER_SIZE;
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

size_t WalkHeaders(std::string_view data, int64_t* ends, size_t capacity,
                   tfn_private_scan_stop& stop) {
  stop = {TFN_SCAN_FULL, 0, 0};
  size_t count = 0;
  for (; count < capacity && stop.position < data.size(); ++count) {
    stop.reason = CheckHeader(data.substr(stop.position), stop.needed);
    if (stop.reason != TFN_SCAN_FULL) break;
    stop.position += stop.needed;
    ends[count] = static_cast<int64_t>(stop.position);
  }
  return count;
}

bool IsSoundRecord(std::string_view framed) {
  size_t needed = 0;
  return CheckRecord(framed, needed) == TFN_SCAN_FULL && needed == framed.size();
}

void PutFrame(char* record, uint64_t length) {
  std::memcpy(record, &length, sizeof length);
  PutCrcAfter(record, sizeof length);
  PutCrcAfter(record + kHeaderSize, length);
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
