/* What JavaCPP's Pointer and MessageLite need beyond the public ABI. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A new handle in place of a message's, which is released, so that it cannot get two owners. */
TFN_API tfn_handle tfn_private_take_over(tfn_handle handle);
/* Whether the handle owns its object and nothing else refers to it, as after an allocation. */
TFN_API tfn_result tfn_private_is_sole_owner(tfn_handle handle);
/* A read-only view of a copy of `count` C++ objects, from this one on in its array. */
TFN_API tfn_handle tfn_private_object_bytes(tfn_handle message, int64_t count);
/* A view of the part of a view's payload at `address`, for tfn_tensor_set to alias. It holds the
 * payload's first owner, and not the aliases between. Null if the view has no such payload. */
TFN_API tfn_handle tfn_private_view_part(tfn_handle view, uintptr_t address, size_t size);
TFN_API tfn_result tfn_private_cached_size(tfn_handle message);

TFN_API tfn_result tfn_private_physical_bytes(void);
TFN_API tfn_result tfn_private_available_bytes(void);
TFN_API tfn_result tfn_private_max_physical_bytes(void);
TFN_API tfn_result tfn_private_set_max_physical_bytes(int64_t max_bytes);
TFN_SLOW tfn_result tfn_private_trim_memory(void);
/* A view of the paths of the required fields that are not set, with ", " between them. */
TFN_API tfn_handle tfn_private_missing_fields(tfn_handle message);

#ifdef __cplusplus
}
#endif
