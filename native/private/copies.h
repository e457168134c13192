/* Counting the copies that Python makes on the library's behalf. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Adds to TFN_COPIED_BYTES. */
TFN_API tfn_result tfn_private_count_copy(size_t bytes);

#ifdef __cplusplus
}
#endif
