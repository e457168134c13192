/* libprotobuf's descriptors, which fill Python's model of the schema. Unlike the public calls,
 * these also reach files and the entry types of maps. Each is named by a key: its full name, after
 * "@3." if it belongs to loaded unit 3. Every string lives as long as what it describes, and is
 * empty for "none". A list has one name on each line. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const char* package;
  const char* dependencies;
  const char* types;
  const char* enums;
  const char* extensions; /* the keys of all that it declares, at any depth */
} tfn_private_file;

/* Where a message type or an enum is declared. */
typedef struct {
  const char* file;
  const char* containing_type;
  int32_t index;
  int32_t id; /* -1 for the entry type of a map */
} tfn_private_place;

typedef struct {
  tfn_private_place place;
  int32_t is_map_entry;
  int32_t reaches_required;
  int32_t is_extendable;
  int32_t field_count;
  int32_t real_oneof_count;
  const char* oneofs;
  const char* types;
  const char* enums;
} tfn_private_type;

typedef struct {
  const char* name;
  const char* json_name;
  const char* type_name;
  const char* cpp_type_name;
  const char* named_type; /* a message type, which for a map is its entry's, or an enum */
  int32_t named_id;
  int32_t number;
  int32_t type;
  int32_t cpp_type;
  int32_t is_required;
  int32_t is_repeated;
  int32_t is_map;
  int32_t is_packed;
  int32_t has_presence;
  int32_t is_shared;
  int32_t has_default;
  int32_t oneof_index; /* or -1 */
} tfn_private_field;

TFN_API tfn_result tfn_private_describe_file(const char* name, tfn_private_file* file);
TFN_API tfn_result tfn_private_describe_type(const char* name, tfn_private_type* type);
TFN_API tfn_result tfn_private_describe_field(const char* type, int32_t index,
                                              tfn_private_field* field);
/* Describes an extension. `place` gets the type that it extends, and that type's id. */
TFN_API tfn_result tfn_private_describe_extension(const char* name, tfn_private_field* field,
                                                  tfn_private_place* place);
TFN_API tfn_result tfn_private_describe_enum(const char* name, tfn_private_place* place);
TFN_API tfn_result tfn_private_built_in_types(void);
TFN_API tfn_result tfn_private_built_in_enums(void);
TFN_API tfn_result tfn_private_loaded_key(int32_t id, int32_t of_enum, const char** key);

#ifdef __cplusplus
}
#endif
