/* Telling a message's type from its bytes. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts of the fields on the wire, at every level, when they are read as one type. */
typedef struct {
  int32_t known;
  int32_t unknown;    /* the type has no such number */
  int32_t mismatched; /* it has, with another wire type */
  int32_t odd;        /* known, but singular and given twice, or a string that is not like text */
  int32_t repeats;    /* of the odd ones, those given twice */
  int32_t malformed;  /* 1 if the count ended at bytes that cannot be parsed */
} tfn_private_census;

/* Counts the fields in the bytes. It reads a bounded number of them, and neither copies nor touches
 * large values. */
TFN_SLOW tfn_result tfn_private_take_census(int32_t type, const char* data, size_t size,
                                            tfn_private_census* census);

#ifdef __cplusplus
}
#endif
