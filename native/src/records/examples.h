// Examples as columns. private/records.h describes the results.
#pragma once

#include "records/bytes.h"

namespace tfn::records {

std::string DecodeExamples(tfn_private_run& run, tfn_private_feature* features,
                           size_t feature_count, bool exhaustive, int64_t* row_splits);
std::vector<tfn_private_feature_use> SurveyExamples(tfn_private_run& run, bool exhaustive);

}  // namespace tfn::records
