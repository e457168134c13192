/* Schemas that are loaded at run time. One lasts as long as the process, and loading an equal one
 * again gives the same id. Their types and enums take the ids after the built-in ones. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TFN_PRIVATE_MOST_SCHEMA_BYTES 16777216

typedef struct {
  const char* name; /* that imports know a .proto file by; NULL for a FileDescriptorSet */
  const char* path; /* for errors */
  const char* data;
  size_t size;
} tfn_private_schema_source;

/* The files that a source imports and does not hold, one on each line. */
TFN_SLOW tfn_result tfn_private_schema_imports(const tfn_private_schema_source* source,
                                               const char** names);
/* Whether an import of this name needs no file. */
TFN_SLOW tfn_result tfn_private_schema_provides(const char* name);
/* Returns the schema's id. Schema 0 has Google's files that have no built-in classes. */
TFN_SLOW tfn_result tfn_private_schema_load(const tfn_private_schema_source* sources, size_t count);
/* Gives a FileDescriptorSet that loads as this schema, and its files. Returns the set's size. */
TFN_API tfn_result tfn_private_schema_describe(int32_t schema, const char** set,
                                               const char** files);
/* The id of the type that a schema means by a name; for -1, of the one that tfn_type_find gives. */
TFN_API tfn_result tfn_private_schema_type(int32_t schema, const char* full_name);

#ifdef __cplusplus
}
#endif
