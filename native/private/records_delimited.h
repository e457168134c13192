/* Streams in which each message follows its varint length, as from Java's writeDelimitedTo. */
#ifndef TFNATIVE_PRIVATE_RECORDS_DELIMITED_H_
#define TFNATIVE_PRIVATE_RECORDS_DELIMITED_H_

#include "records.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Finds messages as tfn_private_scan_records finds records. Where a length is cut off, `needed` is
 * one more than the bytes that are left. */
TFN_SLOW tfn_result tfn_private_scan_delimited(const char* data, size_t size, size_t position,
                                               tfn_private_slice* found, size_t capacity,
                                               tfn_private_scan_stop* stop);
/* Turns whole TFRecord records into such a stream, in place, and returns its smaller size. */
TFN_SLOW tfn_result tfn_private_delimit_records(char* data, size_t size);
/* Whether the bytes are whole fields, so that they may be a message of some type. */
TFN_SLOW tfn_result tfn_private_is_whole_fields(const char* data, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* TFNATIVE_PRIVATE_RECORDS_DELIMITED_H_ */
