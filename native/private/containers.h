/* The methods of Python's lists and dicts, each as one call: it is atomic, and a failure changes
 * nothing. A pointer to an element that tfn_private_set_slice or TFN_PRIVATE_BY_ITEM replaces is
 * stale, but those two still take it as a value. */
#ifndef TFNATIVE_PRIVATE_CONTAINERS_H_
#define TFNATIVE_PRIVATE_CONTAINERS_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As in Python, a negative bound counts from the end, and bounds are clamped. A step of 0 names the
 * one element at `start`, which must exist. */
typedef struct tfn_private_range {
  int64_t start;
  int64_t stop;
  int64_t step;
} tfn_private_range;

enum tfn_private_put_flags { TFN_PRIVATE_ONLY_THESE = 1, TFN_PRIVATE_BY_ITEM = 2 };

/* Whether the field's value, its elements or its map's values are of the type `bytes`. */
TFN_API tfn_result tfn_private_holds_bytes(tfn_handle message, int32_t field);
/* Works as tfn_child does for a repeated field, but gives 0 past the end. */
TFN_API tfn_handle tfn_private_next_child(tfn_handle message, int32_t field, int64_t index,
                                          uint32_t handle_flags);
/* Visits the elements of a slice. A message comes as a new handle, which `visit` takes over. */
TFN_API tfn_result tfn_private_get_slice(tfn_handle message, int32_t field,
                                         const tfn_private_range* slice, uint32_t handle_flags,
                                         tfn_visitor visit, void* context);
TFN_API tfn_result tfn_private_set_slice(tfn_handle message, int32_t field,
                                         const tfn_private_range* slice, const tfn_value* values,
                                         size_t count);
TFN_API tfn_result tfn_private_delete_slice(tfn_handle message, int32_t field,
                                            const tfn_private_range* slice);
/* Inserts a value before an index, which is clamped as in list.insert. */
TFN_API tfn_result tfn_private_insert(tfn_handle message, int32_t field, const tfn_value* index,
                                      const tfn_value* value);
TFN_API tfn_result tfn_private_reverse(tfn_handle message, int32_t field);
/* If a list still holds just the values `seen`, which for messages are its own elements, moves the
 * one at `order[i]` to `i` and returns 1; else returns 0. */
TFN_API tfn_result tfn_private_reorder(tfn_handle message, int32_t field, const tfn_value* seen,
                                       const int64_t* order, size_t count);
/* Counts the messages between two bounds that equal `wanted`. If `first` is given, the search stops
 * at one, and gives its index there. */
TFN_API tfn_result tfn_private_count_equal(tfn_handle message, int32_t field, int64_t start,
                                           int64_t stop, tfn_handle wanted, int64_t* first);

/* Visits the key at an index in a map's ascending order. A loop over a held message sorts once. */
TFN_API tfn_result tfn_private_key_at(tfn_handle message, int32_t field, int64_t index,
                                      tfn_visitor visit, void* context);
/* Sets many entries of a map. `entries` is a key, its value, the next key and so on. */
TFN_API tfn_result tfn_private_put_all(tfn_handle message, int32_t field, uint32_t flags,
                                       const tfn_value* entries, size_t count);
/* If the value at `key` equals `expected`, puts `replacement` there and returns 1; else returns 0.
 * NULL stands for no value. An index may count from the end, and its element is only removed. */
TFN_API tfn_result tfn_private_exchange(tfn_handle message, int32_t field, const tfn_value* key,
                                        const tfn_value* expected, const tfn_value* replacement);

/* Gives the numbers of the extensions that are set, as many as fit, and returns their count. */
TFN_API tfn_result tfn_private_set_extensions(tfn_handle message, int32_t* numbers,
                                              size_t capacity);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_CONTAINERS_H_ */
