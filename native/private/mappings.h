/* Views of mapped files. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives a read-only view of a file's first `size` bytes. Unlike Python's mmap, it keeps no
 * descriptor open, and a checkpoint may have more shards than a process has descriptors.
 * `at_random` turns reading ahead off. */
TFN_API tfn_handle tfn_private_map_file(int32_t descriptor, size_t size, int32_t at_random);
/* Tells the kernel that reads of such a view will hop over most of it, or that this has ended. The
 * pages that were read then leave the process's memory, until they are read again. */
TFN_SLOW tfn_result tfn_private_read_sparsely(tfn_handle mapping, int32_t is_sparse);

#ifdef __cplusplus
}
#endif
