/* Record files, for tfnative.records. Python reads and inflates a file; these calls work on one
 * piece of it at a time and keep no state. */
#ifndef TFNATIVE_PRIVATE_RECORDS_H_
#define TFNATIVE_PRIVATE_RECORDS_H_

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A part of the piece. */
typedef struct {
  int64_t start;
  int64_t size;
} tfn_private_slice;

/* ---- Framing: a length and its CRC, then the data and its CRC ---- */

#define TFN_RECORD_HEADER_SIZE 12
#define TFN_RECORD_FOOTER_SIZE 4
#define TFN_RECORD_MAX_SIZE 2147483647

typedef enum {
  TFN_SCAN_FULL = 0,
  TFN_SCAN_INCOMPLETE = 1,
  TFN_SCAN_BAD_LENGTH = 2,
  TFN_SCAN_TOO_LONG = 3,
  TFN_SCAN_BAD_DATA = 4
} tfn_private_scan_reason;

typedef struct {
  int32_t reason;
  size_t position; /* of the first record that was not taken */
  size_t needed;   /* its size with the framing or, if that is not known, a header's size */
} tfn_private_scan_stop;

/* Finds the data of sound records from `position` on, and returns their count. */
TFN_SLOW tfn_result tfn_private_scan_records(const char* data, size_t size, size_t position,
                                             tfn_private_slice* found, size_t capacity,
                                             tfn_private_scan_stop* stop);
/* The first position from `position` on that has a sound header, or too few bytes for one. */
TFN_SLOW tfn_result tfn_private_find_header(const char* data, size_t size, size_t position);
/* The CRC as files store it. `portable` picks the code for CPUs with no CRC instructions. */
TFN_API tfn_result tfn_private_masked_crc(const char* data, size_t size, int32_t portable);

/* ---- The messages in records ---- */

/* Each call below reads records until one has a fault, and returns a view of what it found. */
typedef struct {
  const char* data;
  const tfn_private_slice* records;
  size_t count;
  size_t done;           /* out: the records before the fault */
  const char* malformed; /* out: what is wrong with the next one's bytes, else NULL */
} tfn_private_run;

/* As Feature numbers its fields. */
typedef enum {
  TFN_NO_LIST = 0,
  TFN_BYTES_LIST = 1,
  TFN_FLOAT_LIST = 2,
  TFN_INT64_LIST = 3
} tfn_private_list_kind;

typedef struct {
  const char* name;
  size_t name_size;
  int32_t kind;
  int32_t required;
  int64_t length;   /* of each record's list, or -1 for any */
  size_t values_at; /* out: where in the view its floats, int64s or slices begin */
} tfn_private_feature;

/* Also stops at a record that does not fit the features, or that has others if `exhaustive`.
 * `row_splits` has `run->count` + 1 elements for each feature. */
TFN_SLOW tfn_handle tfn_private_decode_examples(tfn_private_run* run, tfn_private_feature* features,
                                                size_t feature_count, int32_t exhaustive,
                                                int64_t* row_splits);

typedef struct {
  tfn_private_slice name;
  int64_t kind;
  int64_t first_record;
  int64_t records;
  int64_t shortest;
  int64_t longest;
} tfn_private_feature_use;

/* Gives a tfn_private_feature_use for each name and kind, in the order of their first records. */
TFN_SLOW tfn_handle tfn_private_survey_examples(tfn_private_run* run, int32_t exhaustive);

typedef struct {
  int64_t record;
  int64_t step;
  double wall_time;
  double number;
  tfn_private_slice tag;
  tfn_private_slice plugin;
  int64_t data_class;
  int64_t is_tensor;
  tfn_private_slice undecoded; /* the Summary.Value, unless it is one float, in `number` */
} tfn_private_summary_value;

/* Gives a tfn_private_summary_value for each simple_value and tensor in the Events. */
TFN_SLOW tfn_handle tfn_private_summary_values(tfn_private_run* run);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_RECORDS_H_ */
