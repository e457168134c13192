/* libprotobuf's streams behind handles. They never call Python: it reads ahead of an input stream,
 * and writes the bytes that an output stream counts. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes an ArrayInputStream. It keeps the source, as tfn_private_input_hold does. */
TFN_API tfn_handle tfn_private_array_input(const tfn_source* source, int32_t origin,
                                           int32_t may_alias, int32_t block_size);
/* Makes a stream that reads whatever tfn_private_input_hold gives it. */
TFN_API tfn_handle tfn_private_fed_input(int32_t block_size);
/* Keeps the stream's bytes from its position on, in place of those that it held. */
TFN_API tfn_result tfn_private_input_hold(tfn_handle input, const tfn_source* source,
                                          int32_t origin);
/* Gives how many of the bytes that the stream holds have been read. */
TFN_API tfn_result tfn_private_input_used(tfn_handle input);
/* Gives how many bytes have been read, by the stream itself or by its CodedInputStream. */
TFN_API tfn_result tfn_private_input_position(tfn_handle input);
/* Fails while a CodedInputStream reads the stream. The next four functions check that too. */
TFN_API tfn_result tfn_private_input_require_idle(tfn_handle input);
/* Moves to the next block and gives its size, or 0 at the end. */
TFN_API tfn_result tfn_private_input_next(tfn_handle input);
TFN_API tfn_result tfn_private_input_back_up(tfn_handle input, int32_t count);
TFN_API tfn_result tfn_private_input_skip(tfn_handle input, int32_t count);
TFN_API tfn_handle tfn_private_coded_input(tfn_handle input);

/* Most of these stand for the CodedInputStream method of that name. A read that fails changes
 * nothing. */
typedef enum {
  TFN_READ_TAG,
  TFN_EXPECT_TAG,
  TFN_EXPECT_AT_END,
  TFN_READ_VARINT32,
  TFN_READ_VARINT64,
  TFN_READ_SIZE,
  TFN_READ_LITTLE_ENDIAN32,
  TFN_READ_LITTLE_ENDIAN64,
  TFN_SKIP,
  TFN_PUSH_LIMIT,
  TFN_READ_LENGTH_AND_PUSH_LIMIT,
  TFN_POP_LIMIT, /* gives ConsumedEntireMessage(), from before */
  TFN_BYTES_UNTIL_LIMIT,
  TFN_SET_TOTAL_BYTES_LIMIT,
  TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT,
  TFN_CURRENT_POSITION,
  TFN_LAST_TAG_WAS,
  TFN_CONSUMED_ENTIRE_MESSAGE,
  TFN_SET_RECURSION_LIMIT,
  TFN_RECURSION_BUDGET,
  TFN_INCREMENT_RECURSION_DEPTH,
  TFN_DECREMENT_RECURSION_DEPTH,
  TFN_PARSE_MESSAGE, /* into the handle given, up to the limit, the end or an end tag */
  TFN_MERGE_MESSAGE,
  /* The rest are for the held bytes that Python reads itself. */
  TFN_REQUIRE_BYTES, /* that so many can be read */
  TFN_REQUIRE_ROOM,  /* that so many are within the limits */
  TFN_DIRECT_SIZE    /* how many are held and within the limits; 0 only at the limit or the end */
} tfn_private_read;

/* Runs a tfn_private_read, sets `value` and gives 0. If the stream holds too few bytes, it does
 * nothing, and gives how many unread ones it needs. `at_end` says that no more will come. */
TFN_API tfn_result tfn_private_coded_read(tfn_handle coded, int32_t at_end, int32_t method,
                                          int64_t argument, int64_t* value);

/* Makes an ArrayOutputStream. It only counts bytes, and never touches the array. */
TFN_API tfn_handle tfn_private_array_output(void* data, int32_t size, int32_t block_size);
/* Makes a stream with no end, of which `position` bytes are written already. */
TFN_API tfn_handle tfn_private_sent_output(int64_t position);
TFN_API tfn_handle tfn_private_coded_output(tfn_handle output);
TFN_API tfn_result tfn_private_output_next(tfn_handle output); /* the block's size, or 0 */
TFN_API tfn_result tfn_private_output_back_up(tfn_handle output, int32_t count);
/* These also take a coded stream, whose ByteCount starts where it was made. */
TFN_API tfn_result tfn_private_output_count(tfn_handle output);
/* Counts bytes as written, if there is room, and gives their offset. A negative count takes back
 * those that a stream with no end could not send. */
TFN_API tfn_result tfn_private_output_claim(tfn_handle output, int64_t count);

#define TFN_MAX_VARINT_SIZE 10

/* Encodes a number of 4 or 8 bytes or, with a `width` of 0, a varint, and returns its size. */
TFN_API tfn_result tfn_private_encode_number(uint64_t value, int32_t width, char* encoded);
TFN_API tfn_result tfn_private_varint_size(uint64_t value);

#ifdef __cplusplus
}
#endif
