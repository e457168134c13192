/* The text and JSON formats, with the options that the public calls lack. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The printers take these beside TFN_KNOWN_FIELDS, TFN_PROTO_NAMES and TFN_SINGLE_LINE, which also
 * takes the blanks out of Java's JSON. */
typedef enum {
  TFN_PRIVATE_ASCII = 1 << 16,        /* text: escape what is not ASCII */
  TFN_PRIVATE_SHORT_LISTS = 1 << 17,  /* text: write repeated numbers as [1, 2] */
  TFN_PRIVATE_DEFAULTS = 1 << 18,     /* JSON: also write the empty fields that have no presence */
  TFN_PRIVATE_ENUM_NUMBERS = 1 << 19, /* JSON: write enums as numbers */
  TFN_PRIVATE_SORT_KEYS = 1 << 20,    /* JSON: sort every object's keys, as text */
  TFN_PRIVATE_AS_JAVA = 1 << 21       /* JSON: use protobuf-java's layout, numbers and defaults */
} tfn_private_print_flags;

/* These print a message, and give a view of the text. A negative `indent` puts the JSON on one
 * line. */
TFN_SLOW tfn_handle tfn_private_to_text(tfn_handle message, uint32_t flags);
TFN_SLOW tfn_handle tfn_private_to_json(tfn_handle message, uint32_t flags, int32_t indent);

typedef enum {
  TFN_PRIVATE_SKIP_UNKNOWN = 1, /* pass over the fields that the type lacks */
  TFN_PRIVATE_LENIENT = 2       /* a required field may be missing, and text may set one again */
} tfn_private_read_flags;

/* These parse text, and give a new heap message. An error with a place starts "line 1, column 1: ".
 * `skipped` may be NULL, or gets the count of the fields that were passed over. */
TFN_SLOW tfn_handle tfn_private_from_text(int32_t type, const char* text, size_t size,
                                          uint32_t handle_flags, uint32_t flags, int32_t* skipped);
TFN_SLOW tfn_handle tfn_private_from_json(int32_t type, const char* text, size_t size,
                                          uint32_t handle_flags, uint32_t flags, int32_t* skipped);

/* Parses JSON into a new message, which the caller then merges into `builder`. As in Java, the JSON
 * may not name a field that the builder has set. */
TFN_SLOW tfn_handle tfn_private_json_to_merge(tfn_handle builder, const char* text, size_t size,
                                              uint32_t flags);
/* Gives a copy of `message`, into which the text is merged. */
TFN_SLOW tfn_handle tfn_private_merged_text(tfn_handle message, const char* text, size_t size);

/* Turns each CR that ends a line by itself into LF. One inside quotes is data. */
TFN_SLOW tfn_result tfn_private_end_lines(char* text, size_t size);

#ifdef __cplusplus
}
#endif
