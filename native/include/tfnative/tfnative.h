/* The C ABI of tfnative: TensorFlow's protobuf messages as C++ objects behind checked handles.
 *
 * Conventions
 *
 * Results   A function returns a tfn_result. Zero or more is its value; less than zero is a
 *           tfn_status, and tfn_error_message() then gives the cause. A failed call changes
 *           nothing, and no exception or abort leaves the library, but see Memory.
 * Memory    If the system refuses memory, a call gives TFN_NO_MEMORY. A half-made copy or parse is
 *           then never freed. A merge, copying a field, filling a tensor or setting a oneof's
 *           string may make the whole top-level message stale. On a host's libprotobuf, a refused
 *           copy may crash.
 * Handles   A handle names a message, an arena, a view, a file or a watch. A function that is
 *           declared to return one returns a status, or a new handle that the caller gives back
 *           once with tfn_release. Zero is the null handle. A null, released, stale or wrong-typed
 *           handle gives a status, and so does one from another copy of this library.
 * Lifetime  A handle keeps its object alive, and a child keeps its owner alive. Where libprotobuf
 *           would free or reuse a child, the handles to it go stale instead.
 * Fields    A field is named by its number. A key picks one value in it: NULL for a singular
 *           field, an index for a repeated one and the map key for a map.
 * Threads   Any function may be called from any thread, with any handle, also after fork. Calls on
 *           unrelated top-level messages do not wait for each other, unless they share an arena.
 *           Callbacks run with no lock held and may call the library.
 * Pointers  Pointer arguments must be valid for the sizes given, and are not kept unless a
 *           tfn_source says so. Returned names live as long as the process.
 */
#ifndef TFNATIVE_TFNATIVE_H_
#define TFNATIVE_TFNATIVE_H_

#include <stddef.h>
#include <stdint.h>

#define TFN_API __attribute__((visibility("default")))
/* Takes time in proportion to the data, so a binding should give up its interpreter lock. */
#define TFN_SLOW TFN_API

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Version and errors ---- */

/* Later releases add functions and keep this number; only a break would change it. */
#define TFN_ABI_VERSION 1

typedef int64_t tfn_result;
typedef int64_t tfn_handle;

typedef enum {
  TFN_OK = 0,
  TFN_BAD_HANDLE = -1,
  TFN_STALE = -2,
  TFN_READ_ONLY = -3,
  TFN_BAD_OWNERSHIP = -4,
  TFN_PINNED = -5,
  TFN_BAD_TYPE = -6,
  TFN_BAD_VALUE = -7,
  TFN_BAD_INDEX = -8,
  TFN_BAD_KEY = -9,
  TFN_OVERFLOW = -10,
  TFN_DECODE_FAILED = -11,
  TFN_ENCODE_FAILED = -12,
  TFN_BAD_TENSOR = -13,
  TFN_COPY_NEEDED = -14,
  TFN_NO_MEMORY = -15,
  TFN_ABI_MISMATCH = -16,
  TFN_INTERNAL = -17,
  TFN_IO_FAILED = -18
} tfn_status;

/* Pass TFN_ABI_VERSION: fails if the loaded library does not serve the header you compiled with. */
TFN_API tfn_result tfn_check_abi(int32_t version);
/* Gives the cause of this thread's last failure. The text is valid until the next failure. */
TFN_API const char* tfn_error_message(void);

/* ---- Schema ---- */

/* Type and enum ids run from zero to their count, and differ between builds. The counts grow when
 * a schema is loaded. By name, a built-in type comes first, and then the earliest loaded.
 * A loaded type or enum stays for good once one of these calls, or tfn_type_of, has told C of it.
 * Any other may be freed, and its id then has the name "" until it is used again. */
TFN_API tfn_result tfn_type_count(void);
TFN_API tfn_result tfn_type_find(const char* full_name);
TFN_API const char* tfn_type_name(int32_t type); /* NULL for a bad id */
/* Gives the number of a field, or of an extension that is named as in "[its.full.name]". */
TFN_API tfn_result tfn_field_find(int32_t type, const char* name);
TFN_API tfn_result tfn_enum_count(void);
TFN_API const char* tfn_enum_name(int32_t id); /* NULL for a bad id */

typedef struct {
  const char* package;
  const char* file;
  int32_t index_in_file; /* the generated kIndexInFileMessages */
  int32_t field_count;
  size_t object_size; /* sizeof the C++ class */
} tfn_type_info;

typedef enum { TFN_SINGULAR = 0, TFN_REPEATED = 1, TFN_MAP = 2 } tfn_cardinality;

typedef struct {
  const char* name;
  const char* json_name;
  const char* oneof; /* NULL outside a oneof */
  int32_t number;
  int32_t cardinality;
  int32_t has_presence;
  int32_t value_type; /* as FieldDescriptorProto.Type numbers them; for a map, of its values */
  int32_t key_type;   /* the same for a map's keys, else 0 */
  int32_t value_id;   /* the type id of a message value, the enum id of an enum value, else -1 */
} tfn_field_info;

TFN_API tfn_result tfn_type_describe(int32_t type, tfn_type_info* info);
/* Describes one field. `index` counts fields in the order of their declaration. */
TFN_API tfn_result tfn_field_describe(int32_t type, int32_t index, tfn_field_info* info);
/* Gives the enum's value at `index` and returns how many values it has. */
TFN_API tfn_result tfn_enum_describe(int32_t id, int32_t index, const char** name, int32_t* number);

/* Loads a serialized FileDescriptorSet, as `protoc --include_imports -o` writes, and returns the
 * schema's id. It stays for good, and the same bytes give the same id again at the cost of a
 * lookup. Files that are loaded already, also by Python, keep their types. A host build gives
 * TFN_ABI_MISMATCH. */
TFN_SLOW tfn_result tfn_schema_load(const void* descriptor_set, size_t size);
/* These give the id of the type, or of the enum, that this schema means by a name: its own, or else
 * a built-in one or one of Google's. It is never another schema's. */
TFN_API tfn_result tfn_schema_find_type(int32_t schema, const char* full_name);
TFN_API tfn_result tfn_schema_find_enum(int32_t schema, const char* full_name);

/* ---- Handles ---- */

typedef enum {
  TFN_OWNED = 0,
  TFN_BORROWED = 1,
  TFN_ON_ARENA = 2,
  TFN_ENDED = 3
} tfn_ownership_state;

typedef enum {
  TFN_CONST = 1,   /* the handle refuses changes */
  TFN_BUILDER = 2, /* where it would go stale, it moves to a heap copy of its message instead */
  TFN_CONST_IF_IT_IS = 8, /* for tfn_share: const if the given handle is */
  /* Parsing and serializing refuse a message that lacks a required field, unless they go through
   * a handle that was shared with this flag. tfn_parse takes it too. Merging never checks. */
  TFN_PARTIAL = 32
} tfn_handle_flags;

TFN_API tfn_result tfn_release(tfn_handle handle);
/* Gives another handle to the same object. A const handle can only be shared with TFN_CONST. */
TFN_API tfn_handle tfn_share(tfn_handle handle, uint32_t flags);
TFN_API tfn_result tfn_flags(tfn_handle handle);
/* Frees an owned message, an array or an arena now, or with its last pinning view; all handles into
 * it go stale. Any other handle goes stale alone. The handle still has to be released. */
TFN_API tfn_result tfn_close(tfn_handle handle);
/* Makes this handle stale and leaves its object to the other handles. */
TFN_API tfn_result tfn_set_null(tfn_handle handle);
TFN_API tfn_result tfn_ownership(tfn_handle handle);
TFN_API tfn_result tfn_address(tfn_handle handle);
/* Gives a number that all handles to one message share, and keep when they go stale. */
TFN_API tfn_result tfn_identity(tfn_handle handle);
/* Counts the messages, arrays, arenas and views that handles keep alive. Default instances do not
 * count. */
TFN_API tfn_result tfn_live_objects(void);

/* ---- Arenas ---- */

TFN_API tfn_handle tfn_arena_new(void);
TFN_API tfn_handle tfn_arena_of(tfn_handle message); /* the null handle for a heap message */
TFN_API tfn_result tfn_arena_space_used(tfn_handle arena);
TFN_API tfn_result tfn_arena_space_allocated(tfn_handle arena);
/* Frees every message on the arena, and returns the bytes that it had allocated. */
TFN_API tfn_result tfn_arena_reset(tfn_handle arena);

/* ---- Native arrays ---- */

/* Makes `count` contiguous messages. The handle owns them all and points at the first. */
TFN_SLOW tfn_handle tfn_array_new(int32_t type, int64_t count);
/* A message outside an array counts as an array of one. */
TFN_API tfn_result tfn_array_length(tfn_handle message);
TFN_API tfn_result tfn_array_position(tfn_handle message);
TFN_API tfn_result tfn_array_seek(tfn_handle message, int64_t position);
TFN_API tfn_handle tfn_array_element(tfn_handle message, int64_t position); /* a borrowed handle */

/* ---- Messages ---- */

/* Wherever an arena is taken, the null handle means the heap. */
TFN_API tfn_handle tfn_new(int32_t type, tfn_handle arena);
TFN_SLOW tfn_handle tfn_clone(tfn_handle message, tfn_handle arena, uint32_t handle_flags);
TFN_API tfn_handle tfn_default_instance(int32_t type);
TFN_API tfn_result tfn_type_of(tfn_handle message);
TFN_API tfn_result tfn_clear(tfn_handle message);
TFN_SLOW tfn_result tfn_copy_from(tfn_handle message, tfn_handle source);
TFN_SLOW tfn_result tfn_merge_from(tfn_handle message, tfn_handle source);
TFN_API tfn_result tfn_swap(tfn_handle first, tfn_handle second);
TFN_API tfn_result tfn_unsafe_arena_swap(tfn_handle first, tfn_handle second);
TFN_SLOW tfn_result tfn_equal(tfn_handle first, tfn_handle second); /* by value; NaN equals NaN */
TFN_API tfn_result tfn_is_initialized(tfn_handle message);

/* ---- Fields ---- */

typedef enum {
  TFN_INT = 0,     /* `integer`; also enums */
  TFN_UINT = 1,    /* the bits of `integer` */
  TFN_BOOL = 2,    /* `integer` */
  TFN_REAL = 3,    /* `real` */
  TFN_STRING = 4,  /* `data` and `size`; also the name of an enum value */
  TFN_BYTES = 5,   /* `data` and `size` */
  TFN_MESSAGE = 6, /* a handle in `integer`; the message is copied */
  TFN_BIG_INT = 7, /* for bindings: an integer past 64 bits, rounded into `real` */
  TFN_FOREIGN = 8  /* for bindings: a value that no field takes; `data` and `size` name its type */
} tfn_value_kind;

typedef struct {
  int32_t kind;
  int64_t integer;
  double real;
  const char* data;
  size_t size;
} tfn_value;

/* A callback that is given each value, and returns nonzero to stop. The value is valid during the
 * call. */
typedef int32_t (*tfn_visitor)(void* context, const tfn_value* value);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): cffi reads only a bare number */
#define TFN_END -1

TFN_API tfn_result tfn_size(tfn_handle message, int32_t field);
/* Whether a map has the key, or a singular field is set (without presence: is not the default). */
TFN_API tfn_result tfn_has(tfn_handle message, int32_t field, const tfn_value* key);
/* Reads one value. A string is copied to `buffer` if it fits; if not, `value` gets its size and a
 * NULL `data`. */
TFN_API tfn_result tfn_get(tfn_handle message, int32_t field, const tfn_value* key,
                           tfn_value* value, char* buffer, size_t capacity);
/* Reads as tfn_get does, but a string's `data` points into the message until that changes. */
TFN_API tfn_result tfn_locate(tfn_handle message, int32_t field, const tfn_value* key,
                              tfn_value* value);
/* Visits a snapshot of a repeated field's scalars, or of a map's keys in ascending order. */
TFN_API tfn_result tfn_get_all(tfn_handle message, int32_t field, tfn_visitor visit, void* context);
TFN_API tfn_result tfn_set(tfn_handle message, int32_t field, const tfn_value* key,
                           const tfn_value* value);
/* Sets a singular string or bytes field that is not set yet to its default. Appends an empty one to
 * a repeated field, and returns its index. */
TFN_API tfn_result tfn_add_string(tfn_handle message, int32_t field);
/* Clears a singular string or bytes field, and gives a writable view of a copy of it. Gives the
 * null handle if the field has presence and was not set. */
TFN_API tfn_handle tfn_release_string(tfn_handle message, int32_t field);
TFN_API tfn_result tfn_clear_field(tfn_handle message, int32_t field);
/* `member` is any field of the oneof. The case is the number of the one that is set, or 0. */
TFN_API tfn_result tfn_oneof_case(tfn_handle message, int32_t member);
TFN_API tfn_result tfn_clear_oneof(tfn_handle message, int32_t member);
/* Removes a key from a map, and returns whether the map had it. */
TFN_API tfn_result tfn_erase(tfn_handle message, int32_t field, const tfn_value* key);
/* Replaces `removed` elements at `start` (or TFN_END) of a repeated field with `values`. */
TFN_API tfn_result tfn_splice(tfn_handle message, int32_t field, int64_t start, int64_t removed,
                              const tfn_value* values, size_t count);
/* Appends `size` bytes of numbers in the field's own C type. */
TFN_API tfn_result tfn_append_numbers(tfn_handle message, int32_t field, const void* data,
                                      size_t size);
TFN_API tfn_result tfn_swap_elements(tfn_handle message, int32_t field, int64_t first,
                                     int64_t second);
/* Cuts a repeated number field to `size`, or fills it up to that. */
TFN_API tfn_result tfn_resize(tfn_handle message, int32_t field, int64_t size,
                              const tfn_value* filler);
TFN_API tfn_result tfn_reserve(tfn_handle message, int32_t field, int64_t count);
/* These take two repeated fields, or two maps, that hold the same types. After a swap, handles
 * follow their elements. They go stale between owners, and between a host's different map fields.
 */
TFN_API tfn_result tfn_swap_fields(tfn_handle first, int32_t first_field, tfn_handle second,
                                   int32_t second_field);
TFN_API tfn_result tfn_copy_field(tfn_handle message, int32_t field, tfn_handle source,
                                  int32_t source_field);

/* ---- Child messages ---- */

typedef enum { TFN_CREATE = 4 /* insert a missing map key */ } tfn_child_flags;

/* Gives a handle to a child message. With TFN_CONST, an unset field gives the default instance;
 * without it, the field is set. */
TFN_API tfn_handle tfn_child(tfn_handle message, int32_t field, const tfn_value* key,
                             uint32_t flags);
/* Inserts an empty message at `index` (or TFN_END) of a repeated field. */
TFN_API tfn_handle tfn_add_child(tfn_handle message, int32_t field, int64_t index,
                                 uint32_t handle_flags);
/* These are generated code's release_x and set_allocated_x, or their unsafe_arena_ forms. The null
 * handle is nullptr. */
TFN_API tfn_handle tfn_release_child(tfn_handle message, int32_t field, int32_t unsafe_arena);
TFN_API tfn_result tfn_set_allocated(tfn_handle message, int32_t field, tfn_handle child,
                                     int32_t unsafe_arena);
/* These are a repeated field's AddAllocated, and its ExtractSubrange, which gives `count`
 * handles. */
TFN_API tfn_result tfn_add_allocated(tfn_handle message, int32_t field, tfn_handle child,
                                     int32_t unsafe_arena);
TFN_API tfn_result tfn_release_elements(tfn_handle message, int32_t field, int64_t start,
                                        int64_t count, int32_t unsafe_arena, tfn_handle* released);

/* ---- Views ---- */

typedef struct {
  void* data;
  size_t size;
  int32_t writable;
  int32_t pins; /* whether the view pins a field, and so keeps its message alive */
} tfn_span;

typedef enum {
  TFN_WRITABLE = 1,
  TFN_ALIGNED = 2, /* to the tensor's element type */
  TFN_ALWAYS_COPY = 4,
  TFN_NEVER_COPY = 8,
  /* 16 is reserved. It is refused, as is any other flag that is not named here. */
  TFN_ALIGNED_64 = 32 /* a tensor's elements start at a multiple of 64 bytes */
} tfn_view_flags;

/* Gives a view of a string's bytes or, with a NULL key, the array of a repeated number field. Only
 * fixed-width numbers can be TFN_WRITABLE. The bytes stay valid until the view is released. */
TFN_API tfn_handle tfn_view(tfn_handle message, int32_t field, const tfn_value* key,
                            uint32_t flags);
/* Gives a writable view of new, uninitialized, 64-byte-aligned memory. */
TFN_API tfn_handle tfn_view_new(size_t size);
TFN_API tfn_result tfn_view_span(tfn_handle view, tfn_span* span);

/* ---- Parsing and serializing ---- */

/* Bytes to read. With a NULL `release` and no `view`, they are copied. With `release`, payloads
 * may point into them, and it is called exactly once when none does, even if the call fails. */
typedef struct {
  const void* data;
  size_t size;
  void (*release)(void* context);
  void* context;
  int32_t may_change; /* the caller may still write to the bytes, so copies must not share them */
  tfn_handle view;    /* for tfn_tensor_set: a view from tfn_view_new, in place of the above */
} tfn_source;

typedef enum {
  TFN_DETERMINISTIC = 1,
  TFN_SINGLE_LINE = 2,
  TFN_KNOWN_FIELDS = 4, /* text and JSON: leave out unknown fields, which they cannot hold */
  TFN_PROTO_NAMES = 8,  /* JSON: names as in the .proto file, not lowerCamelCase */
  TFN_FOR_FILE = 16     /* text: with UTF-8 as it is and Anys expanded; an unknown field fails */
} tfn_output_flags;

TFN_SLOW tfn_handle tfn_parse(int32_t type, tfn_handle arena, const tfn_source* source,
                              uint32_t handle_flags);
/* Parses with no copy. Every payload points into the source, which needs a `release`, and
 * TFN_WRITABLE views of those tensors write to it. A host's classes cannot do that, and give
 * TFN_COPY_NEEDED. */
TFN_SLOW tfn_handle tfn_parse_writable(int32_t type, tfn_handle arena, const tfn_source* source);

typedef struct {
  const void* data;
  size_t size;
} tfn_chunk;

/* Parses the chunks as if they were joined. `release` is as in tfn_source, for them all. With it, a
 * payload of over 512 bytes that lies inside one chunk points there, and must not change. */
TFN_SLOW tfn_handle tfn_parse_chunks(int32_t type, tfn_handle arena, const tfn_chunk* chunks,
                                     size_t count, void (*release)(void* context), void* context);

typedef enum {
  TFN_MAPPED = 1 /* payloads point into a mapping of the file, which must not change meanwhile */
} tfn_load_flags;

/* Parses the binary message in a file or a pipe. Bytes that are plainly of another type are
 * refused. */
TFN_SLOW tfn_handle tfn_load(int32_t type, tfn_handle arena, const char* path, uint32_t flags);
TFN_SLOW tfn_result tfn_parse_into(tfn_handle message, const tfn_source* source);
TFN_SLOW tfn_result tfn_merge_bytes(tfn_handle message, const tfn_source* source);
TFN_API tfn_result tfn_byte_size(tfn_handle message);
/* Returns the serialized size, and writes the bytes only if they fit. */
TFN_SLOW tfn_result tfn_serialize(tfn_handle message, uint32_t flags, void* buffer,
                                  size_t capacity);
/* Hands over the serialized bytes as views, in order, that share the big payloads. The callback
 * owns each view that it is given, and returns nonzero to stop. */
TFN_SLOW tfn_result tfn_serialize_chunks(tfn_handle message, uint32_t flags,
                                         int32_t (*take)(void* context, tfn_handle view),
                                         void* context);

#define TFN_MAX_ALIGN 4096

/* These serialize as the two functions above do, but each payload of over 512 bytes starts at a
 * multiple of `align`, counted from the first byte, after padding that every parser discards; maps
 * are then sorted. `align` is a power of two, or 0 for neither. A capacity of 0 gives the size
 * alone. The buffer may be the one that the message's payloads point into. An element of repeated
 * bytes stays unaligned if its message has no other field that can pad it. */
TFN_SLOW tfn_result tfn_serialize_aligned(tfn_handle message, uint32_t flags, size_t align,
                                          void* buffer, size_t capacity);
TFN_SLOW tfn_result tfn_serialize_chunks_aligned(tfn_handle message, uint32_t flags, size_t align,
                                                 int32_t (*take)(void* context, tfn_handle view),
                                                 void* context);

/* ---- Text and JSON ---- */

/* Gives a view of the message in text format. With no flags, unknown fields are shown by number. */
TFN_SLOW tfn_handle tfn_to_text(tfn_handle message, uint32_t flags);
/* Gives a view of it in JSON, where an unknown field fails. A negative `indent` puts it on one
 * line. */
TFN_SLOW tfn_handle tfn_to_json(tfn_handle message, uint32_t flags, int32_t indent);
/* These parse a new heap message from UTF-8, with or without a BOM, and with any line endings. */
TFN_SLOW tfn_handle tfn_from_text(int32_t type, const char* text, size_t size);
TFN_SLOW tfn_handle tfn_from_json(int32_t type, const char* text, size_t size);

/* ---- Record files ---- */

/* These are plain TFRecord files, not compressed ones. A path may name a pipe. Threads that share a
 * file take turns, and a forked child must open its own. Releasing the handle closes the file. */
TFN_SLOW tfn_handle tfn_records_open(const char* path);
/* Makes a reader of whatever `read` gives. That function returns how many bytes it wrote, 0 at the
 * end, or less if it failed and consumed nothing. It is never asked for a byte past the record
 * under way, and must not use this reader. `release` may be NULL, or is called once, even if this
 * call fails. */
TFN_API tfn_handle tfn_records_open_stream(int64_t (*read)(void* context, void* buffer,
                                                           size_t size),
                                           void (*release)(void* context), void* context);
/* Gives a view of the next record, whose CRCs are sound, or the null handle at the end. A failure
 * consumes nothing, so a file that is still being written can be tried again. One that has been
 * written over gives TFN_IO_FAILED. */
TFN_SLOW tfn_handle tfn_records_read(tfn_handle reader);
/* Makes a writer. An existing file stays until the first record is written, or until the handle is
 * released with no write tried. It is then replaced, so its readers go on with its old records. */
TFN_SLOW tfn_handle tfn_records_create(const char* path);
/* Appends one record, with no buffering. After a failure, such as a full disk, a file ends with its
 * last whole record. */
TFN_SLOW tfn_result tfn_records_write(tfn_handle writer, const void* data, size_t size);

/* ---- Tensors ---- */

#define TFN_MAX_RANK 254

/* Elements are little-endian, in C order, and sub-byte types take a byte each. DT_STRING data is
 * `stored` + 1 int64 offsets, then the bytes that they count from. If fewer strings are stored than
 * the shape holds, the last one repeats; with none, all are empty. */
typedef struct {
  int32_t dtype;
  int32_t rank;
  int64_t dims[TFN_MAX_RANK];
  int64_t stored;
  tfn_span span;
} tfn_tensor;

/* Decodes a TensorProto as TensorFlow does, and returns the view that keeps `tensor->span` valid.
 * That is a read-only view of tensor_content where possible, else a writable copy. TFN_WRITABLE
 * gives the tensor storage of its own and pins it. Stored values never expand past `max_bytes`. */
TFN_API tfn_handle tfn_tensor_get(tfn_handle message, uint32_t view_flags, int64_t max_bytes,
                                  int32_t max_rank, tfn_tensor* tensor);
/* Replaces a TensorProto's dtype, shape and values. For DT_STRING, every string is stored. A copy
 * goes into the tensor's own payload, if that has the right size and nothing else holds it. */
TFN_SLOW tfn_result tfn_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims,
                                   int32_t rank, const tfn_source* source);
/* Sets a tensor of numbers as tfn_tensor_set does, but the source is given away: nothing else reads
 * or writes its bytes until `release`, so the tensor may edit them in place. */
TFN_SLOW tfn_result tfn_tensor_adopt(tfn_handle message, int32_t dtype, const int64_t* dims,
                                     int32_t rank, const tfn_source* source);
/* Sets a tensor to zeros in 64-byte-aligned memory, and returns a writable view that pins them. */
TFN_API tfn_handle tfn_tensor_allocate(tfn_handle message, int32_t dtype, const int64_t* dims,
                                       int32_t rank);

/* `managed` is DLPack's DLManagedTensorVersioned or, if `versioned` is 0, its DLManagedTensor.
 *
 * An export is safe to write to: the tensor's own storage, which it pins, or a copy if the handle
 * is const or the values are in a *_val field. TFN_ALWAYS_COPY gives a copy. TFN_NEVER_COPY gives
 * memory that is flagged read-only where it cannot give the former. The consumer calls the deleter.
 */
TFN_API tfn_result tfn_tensor_to_dlpack(tfn_handle message, uint32_t view_flags, int32_t versioned,
                                        void** managed);
/* Takes `managed` over, and calls its deleter once, even if this call fails. The tensor points into
 * elements that are in C order, and copies others. TFN_ALWAYS_COPY forces a copy, and
 * TFN_NEVER_COPY forbids one. */
TFN_SLOW tfn_result tfn_tensor_from_dlpack(tfn_handle message, uint32_t view_flags,
                                           int32_t versioned, void* managed);

/* ---- Raw pointers ---- */

/* These carry pointers to generated C++ classes, so they are for a library that was built with
 * TFNATIVE_HOST_PROTOBUF and shares the caller's classes. An object of any other class is refused.
 * That an address is readable, and is not part of a message held here, is up to the caller. */
TFN_API tfn_result tfn_uses_host_protobuf(void);
TFN_API tfn_result tfn_type_of_object(const void* object);

/* Lets C++ use the object at tfn_address(message) until the returned handle is released. Handles to
 * its children go stale, and it and its ancestors refuse every use. With TFN_CONST, C++ only reads:
 * nothing goes stale, and only changes are refused. */
TFN_API tfn_handle tfn_lend(tfn_handle message, uint32_t flags);
/* Gives a handle to the caller's heap or arena message, which the caller leaves alone during the
 * loan (or only reads, with TFN_CONST). tfn_close on this very handle makes all handles into it
 * stale.
 *
 * With `release`, the loan lasts until that is called: exactly once, when no handle or view needs
 * the message, even if this call fails. With NULL, it lasts until tfn_close. A view of bytes then
 * takes its buffer over and leaves the message a copy; views of numbers, and all views under
 * TFN_CONST, are copies from the start. */
TFN_API tfn_handle tfn_borrow(int32_t type, void* object, uint32_t flags,
                              void (*release)(void* context), void* context);
/* Takes over a message that was made with `new`. After a failure it is still the caller's. */
TFN_API tfn_handle tfn_adopt(int32_t type, void* object);
/* Gives the address of an owned heap message for the caller to delete. Its handles go stale. */
TFN_API tfn_result tfn_disown(tfn_handle message);

/* ---- Accounting ---- */

typedef enum {
  TFN_TRACKED_BYTES = 0, /* top-level objects, arrays, arena blocks and payloads that we own */
  TFN_PAYLOADS = 1,      /* live payloads, our own or aliased */
  TFN_COPIED_BYTES = 2,  /* payload bytes copied so far */
  TFN_MAX_BYTES = 3      /* the cap on TFN_TRACKED_BYTES, or 0 */
} tfn_counter;

TFN_API tfn_result tfn_read_counter(int32_t counter);
TFN_API tfn_result tfn_set_max_bytes(int64_t max_bytes);

/* ---- Watches, for tests ---- */

typedef enum {
  TFN_WATCH_LEAKS = 1,  /* handles that are made and not released, and TFN_WATCH_RELEASES */
  TFN_WATCH_COPIES = 2, /* calls that copy a payload */
  TFN_WATCH_POISON = 4, /* reports nothing, but fills each payload with 0xff as it is freed */
  /* That, uses of such payloads, and writes that no view allows. It catches them by SIGSEGV. */
  TFN_WATCH_FREED_READS = 8,
  TFN_WATCH_RELEASES = 16 /* handles that are released twice, or by what does not own them */
} tfn_watch_flags;

/* Watches every thread, until the handle is released. */
TFN_API tfn_handle tfn_watch_begin(uint32_t flags);
/* Gives a view of text that names what was seen so far, and where; empty if there is nothing. A
 * place is a line if the code was built with -g, and addr2line is installed. */
TFN_SLOW tfn_handle tfn_watch_report(tfn_handle watch);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_TFNATIVE_H_ */
