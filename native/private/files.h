/* The text and JSON formats, and telling a message's type from its bytes. */
#ifndef TFNATIVE_PRIVATE_FILES_H_
#define TFNATIVE_PRIVATE_FILES_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  TFN_PRIVATE_DISCARD_UNKNOWN = 1, /* leave out unknown fields, which otherwise fail */
  TFN_PRIVATE_ONE_LINE = 2,        /* text; and Java's JSON, which then has no blanks */
  TFN_PRIVATE_ASCII = 4,           /* text: escape all else */
  TFN_PRIVATE_SHORT_LISTS = 8,     /* text: repeated numbers as [1, 2] */
  TFN_PRIVATE_PROTO_NAMES = 16,    /* JSON: names as in the .proto file, not lowerCamelCase */
  TFN_PRIVATE_DEFAULTS = 32,       /* JSON: also the empty fields that have no presence */
  TFN_PRIVATE_ENUM_NUMBERS = 64,   /* JSON */
  TFN_PRIVATE_SORT_KEYS = 128,     /* JSON: every object's keys, as text */
  TFN_PRIVATE_AS_JAVA = 256        /* JSON: protobuf-java's layout, numbers and defaults */
} tfn_private_print_flags;

/* Each gives a view. A negative `indent` puts the JSON on one line. */
TFN_SLOW tfn_handle tfn_private_to_text(tfn_handle message, uint32_t flags);
TFN_SLOW tfn_handle tfn_private_to_json(tfn_handle message, uint32_t flags, int32_t indent);

typedef enum {
  TFN_PRIVATE_SKIP_UNKNOWN = 1, /* pass over the fields that the type lacks */
  TFN_PRIVATE_LENIENT = 2       /* a required field may be missing, and text may set one again */
} tfn_private_read_flags;

/* Each gives a new heap message. An error with a place starts "line 1, column 1: ". `skipped` may
 * be NULL, or gets the count of the fields that were passed over. */
TFN_SLOW tfn_handle tfn_private_from_text(int32_t type, const char* text, size_t size,
                                          uint32_t handle_flags, uint32_t flags, int32_t* skipped);
TFN_SLOW tfn_handle tfn_private_from_json(int32_t type, const char* text, size_t size,
                                          uint32_t handle_flags, uint32_t flags, int32_t* skipped);

/* A new message to merge into `builder`. As in Java, the JSON may not name what that has set. */
TFN_SLOW tfn_handle tfn_private_json_to_merge(tfn_handle builder, const char* text, size_t size,
                                              uint32_t flags);
/* A copy of `message`, into which the text is merged. */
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
  int32_t repeats;    /* of the odd ones, those given twice */
  int32_t malformed;  /* 1 if the count ended at bytes that cannot be parsed */
} tfn_private_census;

/* Reads a bounded number of fields, and neither copies nor touches large values. */
TFN_SLOW tfn_result tfn_private_take_census(int32_t type, const char* data, size_t size,
                                            tfn_private_census* census);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_FILES_H_ */
