/* Avoiding the copies that a binding would make, and counting those that it does. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As tfn_serialize_aligned, into memory that `allocate` gives for the exact size, or refuses. */
TFN_API tfn_result tfn_private_serialize_new(tfn_handle message, uint32_t flags, size_t align,
                                             void* (*allocate)(void* context, size_t size),
                                             void* context);
/* A read-only view of a source's bytes. */
TFN_API tfn_handle tfn_private_view_source(const tfn_source* source);
/* Parses the views' bytes, one after the other. Payloads point into those that cannot change. */
TFN_API tfn_handle tfn_private_parse_views(int32_t type, const int64_t* views, size_t count,
                                           uint32_t handle_flags);

/* For tfn_source.may_change: the bytes are the binding's own copy, so a payload in them counts. */
#define TFN_PRIVATE_A_COPY 1668247673
/* For the same: nothing can change the bytes, but the caller has not asked to keep them alive. With
 * either value, a small payload in a far larger input is copied. */
#define TFN_PRIVATE_UNASKED 1970168171

/* For tfn_view: a payload that something can still write to is copied. */
#define TFN_PRIVATE_FROZEN 65536

/* Adds a copy that Python made to TFN_COPIED_BYTES. */
TFN_API tfn_result tfn_private_count_copy(size_t bytes);
/* The tfn_watch_flags of all open watches. */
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
