// Examples as columns, and columns as Examples. private/records.h describes the results.
#pragma once

#include "records/bytes.h"

namespace tfn::records {

std::string DecodeExamples(tfn_private_run& run, const tfn_private_feature* features,
                           size_t feature_count, uint32_t flags);
std::vector<tfn_private_feature_use> SurveyExamples(tfn_private_run& run, uint32_t flags);

size_t EncodedSize(tfn_private_table& table);
void EncodeExamples(tfn_private_table& table, char* target, size_t size);

}  // namespace tfn::records
