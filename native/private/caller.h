/* Lets a binding keep its interpreter lock through a call, unless the call has to wait or turns out
 * to be long. Only the glue uses this, so cffi does not wrap it. */
#pragma once

#include "tfnative/tfnative.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  void* (*let_go)(void); /* gives up the interpreter lock */
  void* saved;           /* what that returned, or NULL; the binding takes its lock back itself */
  size_t work;           /* so far, in the units of TFN_PRIVATE_LONG_WORK */
  uint64_t finding;      /* out: nonzero if a watch wants to know where the call was made */
} tfn_private_caller;

/* Below this many bytes, work is quicker than handing the lock to another thread and back. */
#define TFN_PRIVATE_LONG_WORK (32 << 10)

/* Gives the slot that holds this thread's caller for the length of one call. The slot is NULL
 * during callbacks. */
TFN_API tfn_private_caller** tfn_private_caller_slot(void);
/* Tells the watches where in Python the call with this finding was made. `call` may be NULL. */
TFN_API void tfn_private_place_call(uint64_t finding, const char* call, const char* place);

#ifdef __cplusplus
}
#endif
