/* libprotobuf's streams behind handles. They never call Python: it reads ahead of an input stream
 * and writes after an output stream. It also keeps their memory valid during each call; between
 * calls, and when they are freed, they do not touch it. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An ArrayInputStream. */
TFN_API tfn_handle tfn_private_array_input(const void* data, int32_t size, int32_t block_size);
/* A CopyingInputStreamAdaptor over what tfn_private_input_feed gave last. */
TFN_API tfn_handle tfn_private_fed_input(int32_t block_size);
/* `data` holds the stream's bytes from offset `start` on, which must not be past its position. */
TFN_API tfn_result tfn_private_input_feed(tfn_handle input, const void* data, size_t size,
                                          int64_t start);
/* How many bytes have been read, by the stream itself or by its CodedInputStream. */
TFN_API tfn_result tfn_private_input_position(tfn_handle input);
/* Fails while a CodedInputStream reads it, as the next three do. */
TFN_API tfn_result tfn_private_input_require_idle(tfn_handle input);
TFN_API tfn_result tfn_private_input_next(tfn_handle input); /* the block's size, or 0 */
TFN_API tfn_result tfn_private_input_back_up(tfn_handle input, int32_t count);
TFN_API tfn_result tfn_private_input_skip(tfn_handle input, int32_t count);

/* Each is the CodedInputStream method of that name. */
typedef enum {
  TFN_READ_TAG,
  TFN_READ_VARINT32,
  TFN_READ_VARINT64,
  TFN_READ_LITTLE_ENDIAN32,
  TFN_READ_LITTLE_ENDIAN64,
  TFN_SKIP,
  TFN_PUSH_LIMIT,
  TFN_POP_LIMIT,
  TFN_BYTES_UNTIL_LIMIT,
  TFN_SET_TOTAL_BYTES_LIMIT,
  TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT,
  TFN_CURRENT_POSITION,
  TFN_LAST_TAG_WAS,
  TFN_CONSUMED_ENTIRE_MESSAGE,
  TFN_SET_RECURSION_LIMIT,
  TFN_RECURSION_BUDGET,
  TFN_INCREMENT_RECURSION_DEPTH,
  TFN_DECREMENT_RECURSION_DEPTH
} tfn_private_read;

TFN_API tfn_handle tfn_private_coded_input(tfn_handle input);
TFN_API tfn_result tfn_private_coded_read(tfn_handle coded, int32_t method, int64_t argument,
                                          int64_t* value);
/* The offset of a zero or end-group tag that ends the message early, or else `size`. */
TFN_SLOW tfn_result tfn_private_find_end_tag(const void* data, int32_t size);
/* The levels of messages and groups beneath this one. */
TFN_API tfn_result tfn_private_height(tfn_handle message);

/* An ArrayOutputStream. */
TFN_API tfn_handle tfn_private_array_output(void* data, int32_t size, int32_t block_size);
/* A StringOutputStream, whose string each write empties again. */
TFN_API tfn_handle tfn_private_string_output(void);
TFN_API tfn_result tfn_private_output_position(tfn_handle output);
TFN_API tfn_result tfn_private_output_next(tfn_handle output); /* the block's size, or 0 */
TFN_API tfn_result tfn_private_output_back_up(tfn_handle output, int32_t count);
/* Passes over bytes of the array that the caller has written. */
TFN_API tfn_result tfn_private_output_skip(tfn_handle output, int32_t count);

#define TFN_MAX_VARINT_SIZE 10

TFN_API tfn_handle tfn_private_coded_output(tfn_handle output);
/* Writes a number of 4 or 8 bytes or, with a `width` of 0, a varint, and returns its size. A string
 * stream's bytes are moved to `taken`, which has room for the longest varint. */
TFN_API tfn_result tfn_private_coded_write(tfn_handle coded, uint64_t value, int32_t width,
                                           char* taken);
TFN_API tfn_result tfn_private_varint_size(uint64_t value);

#ifdef __cplusplus
}
#endif
