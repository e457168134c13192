// Columns as Examples. private/records.h describes the results.
#pragma once

#include "records/bytes.h"

namespace tfn::records {

size_t EncodedSize(tfn_private_table& table);
void EncodeExamples(tfn_private_table& table, char* target, size_t size);

}  // namespace tfn::records
