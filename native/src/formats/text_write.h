// The text format, for a person to look at.
#pragma once

#include "base/error.h"

namespace tfn {

// A view of any message in ASCII, with its unknown fields by number and each Any as its bytes.
// `print_flags` may have TFN_SINGLE_LINE and TFN_KNOWN_FIELDS.
tfn_handle DebugText(tfn_handle message, uint32_t print_flags);

}  // namespace tfn
