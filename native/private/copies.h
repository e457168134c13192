/* Avoiding the copies that a binding would make, and counting those that it does. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Serializes as tfn_serialize_aligned does, into memory of the exact size from `allocate`, which
 * may refuse. */
TFN_API tfn_result tfn_private_serialize_new(tfn_handle message, uint32_t flags, size_t align,
                                             void* (*allocate)(void* context, size_t size),
                                             void* context);

/* Why the library may point into a source's bytes. Unless the user asked for that, a small payload
 * in a far larger input is copied, so that it does not keep the input alive. */
typedef enum {
  TFN_PRIVATE_AS_ASKED = 0,    /* the source says what the user asked for */
  TFN_PRIVATE_IMMUTABLE = 1,   /* the user did not ask, but nothing can change the bytes */
  TFN_PRIVATE_BINDING_COPY = 2 /* the binding copied the bytes, so their payloads count as copies */
} tfn_private_origin;

/* These are tfn_parse, tfn_parse_into, tfn_merge_bytes and tfn_tensor_set with an origin. */
TFN_SLOW tfn_handle tfn_private_parse(int32_t type, tfn_handle arena, const tfn_source* source,
                                      int32_t origin, uint32_t handle_flags);
TFN_SLOW tfn_result tfn_private_parse_into(tfn_handle message, const tfn_source* source,
                                           int32_t origin);
TFN_SLOW tfn_result tfn_private_merge_bytes(tfn_handle message, const tfn_source* source,
                                            int32_t origin);
TFN_SLOW tfn_result tfn_private_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims,
                                           int32_t rank, const tfn_source* source, int32_t origin);

/* Gives a read-only view of a source's bytes. */
TFN_API tfn_handle tfn_private_view_source(const tfn_source* source, int32_t origin);
/* Gives a view of a string as tfn_view does, but copies a payload that still has a writer. */
TFN_API tfn_handle tfn_private_view_frozen(tfn_handle message, int32_t field, const tfn_value* key);
/* Parses the views' bytes, one after the other. Payloads point into those that cannot change. */
TFN_API tfn_handle tfn_private_parse_views(int32_t type, const int64_t* views, size_t count,
                                           uint32_t handle_flags);

/* Adds a copy that Python made to TFN_COPIED_BYTES. */
TFN_API tfn_result tfn_private_count_copy(size_t bytes);
/* Gives the tfn_watch_flags of all open watches. */
TFN_API tfn_result tfn_private_watching(void);
/* Leaves a handle out of the watches' leaks, because the binding follows it itself. */
TFN_API tfn_result tfn_private_unwatch_handle(int64_t any_handle);
/* Checks a message's handle that the binding keeps and shows to C, which must not release it. */
TFN_API tfn_result tfn_private_show_handle(tfn_handle message);
/* Counts, if copies are watched, the message's payloads that have from `least` to `most` bytes. */
TFN_API tfn_result tfn_private_count_payloads(tfn_handle message, size_t least, size_t most);

#ifdef __cplusplus
}
#endif
