/* Making a whole message from Python's dicts and lists, in one call. */
#ifndef TFNATIVE_PRIVATE_CONSTRUCT_H_
#define TFNATIVE_PRIVATE_CONSTRUCT_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* More kinds of tfn_value. `integer` counts the values, or the pairs of them, that follow.
 * An array is given as its memory, which only an element of repeated bytes takes. */
enum tfn_private_value_kind {
  TFN_PRIVATE_NONE = 16,
  TFN_PRIVATE_LIST = 17,
  TFN_PRIVATE_DICT = 18,
  TFN_PRIVATE_ARRAY = 19
};

/* Makes a message with its fields set. `values` starts with the dict of the message's fields by
 * name. It gives the null handle if any value does not suit its field; setting the fields one by
 * one then says why. */
TFN_API tfn_handle tfn_private_construct(int32_t type, const tfn_value* values, size_t count,
                                         uint32_t handle_flags);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_CONSTRUCT_H_ */
