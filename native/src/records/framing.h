// The frames around records. private/records.h describes the results.
#pragma once

#include "records/bytes.h"

namespace tfn::records {

size_t ScanRecords(std::string_view data, size_t position, Slice* records, size_t capacity,
                   tfn_private_scan_stop& stop);
size_t FindHeader(std::string_view data, size_t position);

}  // namespace tfn::records
