/* What tfnative.checkpoints needs of the library: mappings and CRCs. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A read-only view of a file's first `size` bytes. Unlike Python's mmap, it keeps no descriptor
 * open, and a checkpoint may have more shards than a process has descriptors. `at_random` turns
 * reading ahead off. */
TFN_API tfn_handle tfn_private_map_file(int32_t descriptor, size_t size, int32_t at_random);
/* Takes the pages of such a view out of the process's memory, until they are read again. */
TFN_SLOW tfn_result tfn_private_drop_pages(tfn_handle mapping);
/* The CRC32C, not masked, of what gave `crc` and then these bytes. */
TFN_API tfn_result tfn_private_extend_crc(uint32_t crc, const char* data, size_t size);

#ifdef __cplusplus
}
#endif
