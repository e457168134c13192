/* libprotobuf's streams behind handles. They never call Python: it reads ahead of an input stream
 * and writes after an output stream. It also keeps their memory valid during each call; between
 * calls, and when they are freed, they do not touch it. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The stream's bytes from offset `start`, which is not past its position, as far as Python has
 * read them. */
typedef struct {
  const char* data;
  size_t size;
  int64_t start;
} tfn_private_held;

/* An ArrayInputStream. */
TFN_API tfn_handle tfn_private_array_input(const void* data, int32_t size, int32_t block_size);
/* A CopyingInputStreamAdaptor over what each call holds. */
TFN_API tfn_handle tfn_private_fed_input(int32_t block_size);
/* How many bytes have been read, by the stream itself or by its CodedInputStream. */
TFN_API tfn_result tfn_private_input_position(tfn_handle input);
/* Fails while a CodedInputStream reads it, as the next four do. */
TFN_API tfn_result tfn_private_input_require_idle(tfn_handle input);
/* Gives the block's size, or 0. */
TFN_API tfn_result tfn_private_input_next(tfn_handle input, const tfn_private_held* held);
TFN_API tfn_result tfn_private_input_back_up(tfn_handle input, int32_t count);
TFN_API tfn_result tfn_private_input_skip(tfn_handle input, const tfn_private_held* held,
                                          int32_t count);
TFN_API tfn_handle tfn_private_coded_input(tfn_handle input, const tfn_private_held* held);

/* Most are the CodedInputStream method of that name. One that fails changes nothing. */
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
  /* The rest are for the bytes that Python reads from `held` itself. */
  TFN_REQUIRE_BYTES, /* that so many can be read */
  TFN_REQUIRE_ROOM,  /* that so many are within the limits */
  TFN_DIRECT_SIZE,   /* how many are held and within the limits; 0 only at the limit or the end */
  TFN_MESSAGE_SIZE,  /* how many are before the limit or the end */
  TFN_END_MESSAGE    /* passes over so many, and the tag after them */
} tfn_private_read;

/* Gives 0 and sets `value`, or else does nothing and gives how many unread bytes have to be held.
 * `at_end` says that there are no more. */
TFN_API tfn_result tfn_private_coded_read(tfn_handle coded, const tfn_private_held* held,
                                          int32_t at_end, int32_t method, int64_t argument,
                                          int64_t* value);
/* The offset of a zero or end-group tag that ends the message early, or else `size`. */
TFN_SLOW tfn_result tfn_private_find_end_tag(const void* data, int32_t size);
/* The levels of messages and groups beneath this one. */
TFN_API tfn_result tfn_private_height(tfn_handle message);

/* An ArrayOutputStream. */
TFN_API tfn_handle tfn_private_array_output(void* data, int32_t size, int32_t block_size);
/* A stream whose bytes Python sends on itself. */
TFN_API tfn_handle tfn_private_sent_output(void);
TFN_API tfn_result tfn_private_output_position(tfn_handle output);
TFN_API tfn_result tfn_private_output_next(tfn_handle output); /* the block's size, or 0 */
TFN_API tfn_result tfn_private_output_back_up(tfn_handle output, int32_t count);
TFN_API tfn_result tfn_private_output_require_room(tfn_handle output, int64_t count);
/* Passes over bytes of the array that the caller has written. */
TFN_API tfn_result tfn_private_output_skip(tfn_handle output, int32_t count);

#define TFN_MAX_VARINT_SIZE 10

TFN_API tfn_handle tfn_private_coded_output(tfn_handle output);
/* Writes a number of 4 or 8 bytes or, with a `width` of 0, a varint, and returns its size. Its
 * bytes are also left in `encoded`, which has room for the longest varint. */
TFN_API tfn_result tfn_private_coded_write(tfn_handle coded, uint64_t value, int32_t width,
                                           char* encoded);
TFN_API tfn_result tfn_private_varint_size(uint64_t value);

#ifdef __cplusplus
}
#endif
