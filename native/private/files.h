/* The text and JSON formats, and telling a message's type from its bytes. */
#ifndef TFNATIVE_PRIVATE_FILES_H_
#define TFNATIVE_PRIVATE_FILES_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  TFN_PRIVATE_REFUSE_UNKNOWN = 1, /* fail on unknown fields, which are otherwise left out */
  TFN_PRIVATE_PROTO_NAMES = 2     /* JSON: names as in the .proto file, not lowerCamelCase */
} tfn_private_print_flags;

/* Each gives a view. A negative `indent` puts the JSON on one line. */
TFN_SLOW tfn_handle tfn_private_to_text(tfn_handle message, uint32_t flags);
TFN_SLOW tfn_handle tfn_private_to_json(tfn_handle message, uint32_t flags, int32_t indent);

/* Each gives a new heap message. An error with a place starts "line 1, column 1: ". */
TFN_SLOW tfn_handle tfn_private_from_text(int32_t type, const char* text, size_t size,
                                          uint32_t handle_flags);
TFN_SLOW tfn_handle tfn_private_from_json(int32_t type, const char* text, size_t size,
                                          uint32_t handle_flags);

/* The same from a copy of `message`, into which the text is merged. */
TFN_SLOW tfn_handle tfn_private_merged_text(tfn_handle message, const char* text, size_t size);

/* Turns each CR that ends a line by itself into LF. One inside quotes is data. */
TFN_SLOW tfn_result tfn_private_end_lines(char* text, size_t size);

/* The number of the TensorProto field for a dtype's values, or 0 if it has no array form. */
TFN_API tfn_result tfn_private_values_field(int32_t dtype);

/* For tfn_tensor_get: gives only the `stored` elements, of which the last repeats. With none
 * stored, numbers are one zero. */
#define TFN_PRIVATE_STORED_ONLY 65536

/* Counts of the fields on the wire, at every level, when they are read as one type. */
typedef struct {
  int32_t known;
  int32_t unknown;    /* the type has no such number */
  int32_t mismatched; /* it has, with another wire type */
  int32_t odd;        /* known, but singular and given twice, or a string that is not like text */
  int32_t malformed;  /* 1 if the count ended at bytes that cannot be parsed */
} tfn_private_census;

/* Reads a bounded number of fields, and neither copies nor touches large values. */
TFN_SLOW tfn_result tfn_private_take_census(int32_t type, const char* data, size_t size,
                                            tfn_private_census* census);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_FILES_H_ */
