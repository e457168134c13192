/* The typed C++ classes of a .proto file, for the build and for `tfnative headers`. A file is named
 * by its key, as in descriptors.h. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives a view of the keys of the files whose headers this one's includes, one on each line. */
TFN_SLOW tfn_handle tfn_private_header_imports(const char* file);
/* Gives a view of a file's header. A loaded file's header embeds the FileDescriptorSet that it
 * loads. */
TFN_SLOW tfn_handle tfn_private_header(const char* file, const char* set, size_t size);
/* Gives a view of the header that names each built-in enum to a Python binding. */
TFN_SLOW tfn_handle tfn_private_enums_header(void);

#ifdef __cplusplus
}
#endif
