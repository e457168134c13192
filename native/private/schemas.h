/* Schemas that are loaded at run time. Each file of one is a unit, which other schemas may share.
 * Their types and enums take the ids after the built-in ones, and a freed id is used again. The id
 * of a unit or a schema is never used again. Unit 0 has Google's files that have no built-in
 * classes. */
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
  int32_t is_reference; /* a copy of a built-in file, which only says what a type's name means */
} tfn_private_schema_source;

/* What a call keeps for its caller, until tfn_private_let_go. It starts as zeros, and serves one
 * call. The caller arranges the release first, so that no interrupt can come between the two. */
typedef struct {
  void* unit;
  void* schema;
  void* text;
  const char* data; /* of the text */
  size_t size;
} tfn_private_kept;

/* Frees the units and schemas that nothing refers to any longer. */
TFN_API tfn_result tfn_private_let_go(tfn_private_kept* kept);

/* Lists the files that a source imports and does not hold, one on each line of `kept`'s text. */
TFN_SLOW tfn_result tfn_private_schema_imports(const tfn_private_schema_source* source,
                                               tfn_private_kept* kept);
/* Whether an import of this name needs no file. */
TFN_SLOW tfn_result tfn_private_schema_provides(const char* name);
/* Keeps the schema, and returns its id. A stored one, from a pickle, may be in an older form. The
 * text is the keys of its files, each after those that it imports. */
TFN_SLOW tfn_result tfn_private_schema_load(const tfn_private_schema_source* sources, size_t count,
                                            int32_t is_stored, tfn_private_kept* kept);
/* Gives a FileDescriptorSet that loads as this schema, and returns its size. */
TFN_API tfn_result tfn_private_schema_set(int32_t schema, const char** set);
/* Gives the unit in which a schema declares a message type, an enum or an extension, or else 0. If
 * a message of that unit can hold an Any, the unit keeps the schema from now on. */
TFN_API tfn_result tfn_private_schema_take(int32_t schema, const char* full_name);
/* Gives the size of the descriptors of all the units that have not been freed. */
TFN_API tfn_result tfn_private_loaded_bytes(void);

/* Keeps a unit. The text is the ids of the loaded units that it imports. */
TFN_API tfn_result tfn_private_keep_unit(int32_t unit, tfn_private_kept* kept);
/* Serializes a unit. `set` gets a FileDescriptorSet of all that gives the unit's messages their
 * meaning. `left_out` gets the ids of the extending units that a clash of names keeps out of that
 * set. */
TFN_API tfn_result tfn_private_unit_set(int32_t unit, tfn_private_kept* set,
                                        tfn_private_kept* left_out);
/* Gives a count that grows whenever such a set may have changed. */
TFN_API tfn_result tfn_private_schema_changes(void);
/* Returns the id of the type that a message of `unit`, or -1, means by a name, and keeps it. With
 * `must_be_sure`, as for an Any, a name that several different types have is refused. Otherwise it
 * means the earliest loaded. */
TFN_API tfn_result tfn_private_type_named(int32_t unit, const char* full_name, int32_t must_be_sure,
                                          tfn_private_kept* kept);
/* Lists the keys of a type's extensions in `kept`'s text, in the order of their numbers. */
TFN_API tfn_result tfn_private_extensions_of(int32_t type, tfn_private_kept* kept);

#ifdef __cplusplus
}
#endif
