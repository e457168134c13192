// The frames around records. private/records.h describes the results.
#pragma once

#include "records/bytes.h"

namespace tfn::records {

size_t ScanRecords(std::string_view data, size_t position, Slice* records, size_t capacity,
                   tfn_private_scan_stop& stop);
size_t WalkHeaders(std::string_view data, int64_t* ends, size_t capacity,
                   tfn_private_scan_stop& stop);
// Whether the bytes are exactly one record, with both CRCs right.
bool IsSoundRecord(std::string_view framed);
// Writes the header at `record`, and the footer after the `length` bytes that follow it.
void PutFrame(char* record, uint64_t length);
size_t FindHeader(std::string_view data, size_t position);

}  // namespace tfn::records
