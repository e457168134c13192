// The summary values in Events. private/records.h describes the results.
#pragma once

#include "records/bytes.h"

namespace tfn::records {

std::vector<tfn_private_summary_value> SummaryValues(tfn_private_run& run);

}  // namespace tfn::records
