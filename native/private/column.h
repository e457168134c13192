/* Paths across repeated fields and maps, for tfnative.column and tfnative.to_arrow. */
#ifndef TFNATIVE_PRIVATE_COLUMN_H_
#define TFNATIVE_PRIVATE_COLUMN_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  TFN_PICK_ALL = 0, /* a singular field's value, or every value; a map's in the order of its keys */
  TFN_PICK_ONE = 1, /* by index or key */
  TFN_PICK_KEYS = 2
} tfn_private_pick;

typedef struct {
  int32_t field;
  int32_t pick;
  int64_t number; /* an index, which may be negative, or a key */
  const char* text;
  size_t text_size;
} tfn_private_step;

/* Gives a view of the values at the end of the path. Numbers are in their own C type. Messages are
 * const handles, which the caller owns. Strings are their bytes, then an int64 start and size for
 * each, then their int64 count. */
TFN_SLOW tfn_handle tfn_private_column(tfn_handle message, const tfn_private_step* steps,
                                       size_t count);
/* Gives that view straight from a message's wire bytes. It gives the null handle if the caller has
 * to parse them first: they are damaged or unusual, or the path ends in messages. */
TFN_SLOW tfn_handle tfn_private_wire_column(int32_t type, const char* data, size_t size,
                                            const tfn_private_step* steps, size_t count);

/* ---- Arrow: a builder gathers a row for each message. One thread uses it at a time. ---- */

/* Makes a builder with a column for each path. The paths' steps follow one another, and `lengths`
 * counts each one's. With no path, the builder takes every field. */
TFN_SLOW tfn_handle tfn_private_arrow_builder(int32_t type, const tfn_private_step* steps,
                                              const int64_t* lengths, size_t path_count,
                                              int32_t discard_unknown);
/* Adds a row for each message in `data`. `spans` has a start and a size for each message. If one
 * fails, the rows before it are kept. */
TFN_SLOW tfn_result tfn_private_arrow_append(tfn_handle builder, const char* data, size_t size,
                                             const int64_t* spans, size_t count);
TFN_API tfn_result tfn_private_arrow_rows(tfn_handle builder);
TFN_API tfn_result tfn_private_arrow_bytes(tfn_handle builder);
/* These give the address of an ArrowSchema, or of an ArrowArray that takes the rows so far. It is
 * the builder's until the caller moves from it, and lasts until the next such call. */
TFN_API tfn_result tfn_private_arrow_schema(tfn_handle builder);
TFN_SLOW tfn_result tfn_private_arrow_finish(tfn_handle builder);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_COLUMN_H_ */
