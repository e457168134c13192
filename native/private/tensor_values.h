/* A TensorProto's values as it stores them. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the number of the TensorProto field for a dtype's values, or 0 if it has no array form. */
TFN_API tfn_result tfn_private_values_field(int32_t dtype);

/* Works as tfn_tensor_get with no flags, but gives only the `stored` elements, of which the last
 * stands for the rest. If no number is stored, it gives one zero. */
TFN_API tfn_handle tfn_private_tensor_stored(tfn_handle message, int32_t max_rank,
                                             tfn_tensor* tensor);

#ifdef __cplusplus
}
#endif
