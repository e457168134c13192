/* Keeps a Python buffer alive while payloads point into it. C++ may finish with it on any thread,
 * even after Python has shut down, so finishing only queues it for the next call from Python. */
#include "binding.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct Keeper {
  Py_buffer buffer;
  struct Keeper* next;
} Keeper;

static _Atomic(Keeper*) finished;

static void queue_keeper(void* context) {
  Keeper* keeper = context;
  keeper->next = atomic_load(&finished);
  while (!atomic_compare_exchange_weak(&finished, &keeper->next, keeper)) {
  }
}

void drain_keepers(void) {
  /* Freeing a buffer can finish another; a loop, not recursion, follows a long chain of them. */
  static _Thread_local int draining;
  if (atomic_load_explicit(&finished, memory_order_relaxed) == NULL || draining) return;
  draining = 1;
  Keeper* keeper = NULL;
  while (keeper != NULL || (keeper = atomic_exchange(&finished, NULL)) != NULL) {
    Keeper* next = keeper->next;
    PyBuffer_Release(&keeper->buffer);
    free(keeper);
    keeper = next;
  }
  draining = 0;
}

int open_source(PyObject* object, PyObject* mode, OpenSource* source) {
  int64_t how = 0;
  return read_int(mode, &how) && open_source_as(object, (SourceMode)how, source);
}

int open_source_as(PyObject* object, SourceMode how, OpenSource* source) {
  Keeper* keeper = malloc(sizeof *keeper);
  if (keeper == NULL) {
    PyErr_NoMemory();
    return 0;
  }
  if (PyObject_GetBuffer(object, &keeper->buffer, PyBUF_SIMPLE) < 0) {
    free(keeper);
    return 0;
  }
  source->bytes = (tfn_source){.data = keeper->buffer.buf,
                               .size = (size_t)keeper->buffer.len,
                               .release = how == SOURCE_COPY ? NULL : queue_keeper,
                               .context = keeper,
                               .may_change = how == SOURCE_MUTABLE};
  source->origin = how == SOURCE_COPIED   ? TFN_PRIVATE_BINDING_COPY
                   : how == SOURCE_FROZEN ? TFN_PRIVATE_IMMUTABLE
                                          : TFN_PRIVATE_AS_ASKED;
  return 1;
}

void close_source(const OpenSource* source) {
  if (source->bytes.release == NULL && source->bytes.context != NULL)
    queue_keeper(source->bytes.context);
}
