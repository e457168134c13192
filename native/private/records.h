/* Record files, for tfnative.records. Python reads and inflates a file; these calls work on one
 * piece of it at a time, or on records picked by an index. The caller holds all state. */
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
/* Checks headers alone, from the piece's start, and gives where each record ends. The last may end
 * past the piece. */
TFN_API tfn_result tfn_private_walk_headers(const char* data, size_t size, int64_t* ends,
                                            size_t capacity, tfn_private_scan_stop* stop);
/* Gives the first position from `position` on that has a sound header, or too few bytes for one. */
TFN_SLOW tfn_result tfn_private_find_header(const char* data, size_t size, size_t position);
/* Gives the CRC32C, not masked, of the bytes that gave `crc` followed by these. */
TFN_API tfn_result tfn_private_extend_crc(uint32_t crc, const char* data, size_t size);
/* Gives that CRC masked, as files store it. */
TFN_API tfn_result tfn_private_masked_crc(uint32_t crc, const char* data, size_t size);

/* ---- The messages in records ---- */

/* A run of records in one buffer. A call that takes a run reads it until a record has a fault. */
typedef struct {
  const char* data;
  const tfn_private_slice* records;
  size_t count;
  size_t done;           /* out: the records before the fault */
  const char* malformed; /* out: what is wrong with the next one's bytes, else NULL */
  int64_t fetch_fault;   /* out, of a fetch: an errno or a tfn_private_fetch_fault, else 0 */
} tfn_private_run;

/* The kind of a feature's list, numbered as the fields of Feature are. */
typedef enum {
  TFN_NO_LIST = 0,
  TFN_BYTES_LIST = 1,
  TFN_FLOAT_LIST = 2,
  TFN_INT64_LIST = 3
} tfn_private_list_kind;

/* What the library keeps between calls: a plan or a survey. It starts as zeros. */
typedef struct {
  void* object;
} tfn_private_state;

TFN_API tfn_result tfn_private_free_state(tfn_private_state* state);

typedef struct {
  tfn_private_slice name; /* in the constants */
  int64_t kind;
  int64_t is_feature_list; /* it has a list for each step, and not one for each record */
  int64_t length;          /* of each list, or -1 for any */
  int64_t default_start;   /* in the constants: numbers, or splits and then the bytes */
  int64_t default_count;   /* 1, `length`, or -1 for no default */
} tfn_private_feature;

typedef enum {
  TFN_EXHAUSTIVE = 1,         /* a record may have no other fields or features */
  TFN_WITH_FEATURE_LISTS = 2, /* a SequenceExample's second field is read */
  TFN_FOR_ARROW = 4           /* bytes are copied one after another, and absent lists are marked */
} tfn_private_decoding;

/* Makes a plan, which never changes, so threads may share it. */
TFN_SLOW tfn_result tfn_private_plan_examples(tfn_private_state* plan, const char* constants,
                                              size_t size, const tfn_private_feature* features,
                                              size_t feature_count, int32_t flags);

/* One array of a batch. The library grows it with realloc, and the caller takes or frees it. */
typedef struct {
  char* data;
  size_t size;
  size_t capacity;
  size_t expected; /* the least capacity to grow to */
} tfn_private_array;

/* A bytes value, which points into its record or into the plan. */
typedef struct {
  const void* data;
  size_t size;
} tfn_private_string;

/* One feature's rows. A list of a fixed length has no splits, and is its default where absent. */
typedef struct {
  int64_t list_count;
  tfn_private_array values;    /* floats, int64s, strings or, for Arrow, the splits of `joined` */
  tfn_private_array joined;    /* for Arrow */
  tfn_private_array splits;    /* of the values into lists */
  tfn_private_array present;   /* for Arrow: a bit for each list that has splits */
  tfn_private_array steps;     /* of a feature list: the splits of its lists into records */
  tfn_private_array has_steps; /* for Arrow: a bit for each record */
  int64_t has_strings;         /* the caller may overwrite those of whole rows */
} tfn_private_feature_column;

/* Adds to the plan's columns, which have `rows` rows, or starts them anew if that is 0. Also stops
 * at a record that does not fit the features. After a failure, they can only be started anew. */
TFN_SLOW tfn_result tfn_private_decode_examples(const tfn_private_state* plan, tfn_private_run* run,
                                                tfn_private_feature_column* columns, size_t rows);

typedef struct {
  int64_t record; /* in the run */
  int64_t is_feature_list;
  int64_t kind;
  int64_t earlier_kind; /* the same, if the name is both a feature's and a feature list's */
} tfn_private_conflict;

/* Adds to a survey. If the run has its first record that no one column for each name could hold
 * with those before it, the view is a tfn_private_conflict and then the name. */
TFN_SLOW tfn_handle tfn_private_survey_examples(tfn_private_run* run, tfn_private_state* survey,
                                                int32_t flags);

/* How the surveyed records use one name. Only lists of the first kind that was seen count. */
typedef struct {
  tfn_private_slice name; /* in the names */
  int64_t is_feature_list;
  int64_t kind;
  int64_t lists;
  int64_t shortest;
  int64_t longest;
  int64_t has_gap; /* a step with no list */
} tfn_private_feature_use;

/* Gives an int64 count, a tfn_private_feature_use for each name in the survey, and the names. */
TFN_SLOW tfn_handle tfn_private_surveyed_uses(tfn_private_state* survey);

typedef struct {
  int64_t record;
  int64_t step;
  double wall_time;
  double number;
  tfn_private_slice tag;
  tfn_private_slice plugin;
  int64_t data_class;
  int64_t form;                /* a tfn_private_summary_form */
  tfn_private_slice undecoded; /* the Summary.Value, unless it is one float, in `number` */
} tfn_private_summary_value;

typedef enum { TFN_SIMPLE_VALUE, TFN_TENSOR_VALUE, TFN_SESSION_START } tfn_private_summary_form;

/* Gives a tfn_private_summary_value for each simple_value, tensor and session's start in the
 * Events. */
TFN_SLOW tfn_handle tfn_private_summary_values(tfn_private_run* run);

/* ---- Examples from columns ---- */

/* How items are grouped: values into lists, or a feature list's lists into records. */
typedef struct {
  int64_t count;
  const int64_t* splits;  /* one more than `count`, or NULL */
  int64_t length;         /* of every group, where there are no splits */
  const uint8_t* present; /* a bool for each group, or NULL for all */
} tfn_private_groups;

typedef struct {
  const char* name;
  size_t name_size;
  int32_t kind;
  int32_t is_feature_list;
  const char* values; /* floats, int64s, or splits of `joined` */
  int64_t value_count;
  const char* joined;
  int64_t joined_size;
  tfn_private_groups lists;
  tfn_private_groups steps;
} tfn_private_source_column;

typedef struct {
  const tfn_private_source_column* columns;
  size_t column_count;
  int64_t rows;
  int64_t failed_row;  /* out */
  const char* failure; /* out: what is wrong with that row, else NULL */
} tfn_private_table;

/* Gives the size of the rows as framed records. */
TFN_SLOW tfn_result tfn_private_encoded_size(tfn_private_table* table);
/* Fills `target`, which has that size. It is safe against another thread that changes a column. */
TFN_SLOW tfn_result tfn_private_encode_examples(tfn_private_table* table, char* target,
                                                size_t size);

/* ---- Records by index ---- */

/* For a record of up to this size, a system call costs more than the copy, so files are mapped. */
#define TFN_SMALL_RECORD 4096

typedef struct {
  const char* path;
  int64_t first_record;
  int64_t size;
  int64_t modified;   /* in nanoseconds */
  const char* mapped; /* all of it, or NULL */
} tfn_private_indexed_file;

typedef struct {
  const tfn_private_indexed_file* files;
  size_t file_count;
  const int64_t* splits; /* of the files' bytes, one file after another, into records */
  int64_t record_count;
} tfn_private_record_index;

typedef enum { TFN_FILE_CHANGED = -1, TFN_RECORD_DAMAGED = -2 } tfn_private_fetch_fault;

/* Reads and checks the records that `picks` numbers. It gives a view that starts with their slices,
 * and points `run` into it. If a record has a fault, the view is empty, `run->done` is that pick,
 * and `run->fetch_fault` says what is wrong. */
TFN_SLOW tfn_handle tfn_private_fetch_records(const tfn_private_record_index* index,
                                              const int64_t* picks, size_t count,
                                              tfn_private_run* run);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_RECORDS_H_ */
