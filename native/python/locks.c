/* Locks that no interrupt can leave held. */
#include "binding.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* ---- StreamLock: lets one call at a time use a stream, and raises where a mutex hangs ---- */

typedef struct {
  PyObject_HEAD atomic_ulong holder; /* a thread, or 0 */
  atomic_ulong forks;                /* when it was last taken */
} StreamLock;

static PyTypeObject* stream_lock_type;
static unsigned long forks;
static void count_fork(void) { ++forks; }

static int try_lock(StreamLock* lock, unsigned long thread) {
  unsigned long nobody = 0;
  return atomic_compare_exchange_strong(&lock->holder, &nobody, thread);
}

/* It waits for about 20 ms at most, so that signals are seen. It polls, so that a call which has
   the stream to itself pays for no wake-up. */
static int wait_for(StreamLock* lock, unsigned long thread) {
  enum { SHORTEST = 10000, LONGEST = 1000000, MOMENT = 20000000 };
  PyThreadState* state = PyEval_SaveThread();
  struct timespec pause = {0, SHORTEST};
  int taken = 0;
  for (long waited = 0; !taken && waited < MOMENT; waited += pause.tv_nsec) {
    nanosleep(&pause, NULL);
    taken = try_lock(lock, thread);
    if (pause.tv_nsec < LONGEST) pause.tv_nsec *= 2;
  }
  PyEval_RestoreThread(state);
  return taken;
}

int lock_stream(PyObject* self) {
  enum { MOMENTS_AFTER_FORK = 50 };
  if (!Py_IS_TYPE(self, stream_lock_type)) return refuse("a stream has no lock") != NULL;
  StreamLock* lock = (StreamLock*)self;
  const unsigned long thread = (unsigned long)pthread_self();
  if (lock->holder == thread && lock->forks == forks) {
    return refuse("a stream cannot be used from inside one of its own calls") != NULL;
  }
  for (int waits = 1; !try_lock(lock, thread) && !wait_for(lock, thread); ++waits) {
    if (lock->forks != forks && waits > MOMENTS_AFTER_FORK) {
      return refuse("another thread was using this stream when the process forked") != NULL;
    }
    if (PyErr_CheckSignals() < 0) return 0;
  }
  atomic_store_explicit(&lock->forks, forks, memory_order_relaxed);
  return 1;
}

void unlock_stream(PyObject* self) {
  atomic_store_explicit(&((StreamLock*)self)->holder, 0, memory_order_release);
}

/* ---- Locked: holds a StreamLock or an RLock, until its block ends or it is dropped ---- */

/* CPython 3.14 can raise an interrupt after `__enter__`, and then not call `__exit__`. */
typedef struct {
  PyObject_HEAD PyObject* lock;
} Locked;

static PyTypeObject* locked_type;
static PyObject *acquire_name, *release_name;

static int call_lock(PyObject* lock, PyObject* name) {
  PyObject* result = PyObject_CallMethodObjArgs(lock, name, NULL);
  Py_XDECREF(result);
  return result != NULL;
}

/* locked(lock) */
GLUE_FUNCTION(glue_locked) {
  Locked* self = check_count(count, 1, 1) ? (Locked*)PyType_GenericAlloc(locked_type, 0) : NULL;
  if (self == NULL) return NULL;
  if (Py_IS_TYPE(args[0], stream_lock_type) ? lock_stream(args[0])
                                            : call_lock(args[0], acquire_name)) {
    self->lock = Py_NewRef(args[0]);
  } else {
    Py_CLEAR(self);
  }
  return (PyObject*)self;
}

static void unlock(Locked* self) {
  if (self->lock == NULL) return;
  if (Py_IS_TYPE(self->lock, stream_lock_type)) {
    unlock_stream(self->lock);
  } else {
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    if (!call_lock(self->lock, release_name)) PyErr_WriteUnraisable(self->lock);
    PyErr_Restore(type, error, traceback);
  }
  Py_CLEAR(self->lock);
}

static PyObject* locked_enter(PyObject* Py_UNUSED(self), PyObject* Py_UNUSED(nothing)) {
  Py_RETURN_NONE;
}

static PyObject* locked_exit(PyObject* self, PyObject* const* Py_UNUSED(args),
                             Py_ssize_t Py_UNUSED(count)) {
  unlock((Locked*)self);
  Py_RETURN_NONE;
}

static void locked_dealloc(PyObject* self) {
  unlock((Locked*)self);
  free_instance(self);
}

PyMethodDef lock_methods[] = {GLUE_METHOD(locked), {0}};

int add_lock_types(PyObject* module) {
  static PyMethodDef locked[] = {ENTER(locked_enter), EXIT(locked_exit), {0}};
  PyType_Slot stream_lock_slots[] = {{Py_tp_dealloc, (void*)free_instance}, {0}};
  pthread_atfork(NULL, NULL, count_fork);
  stream_lock_type =
      add_type(module, "tfnative.StreamLock", sizeof(StreamLock), 0, stream_lock_slots);
  if (stream_lock_type == NULL) return -1;
  locked_type = add_context(module, "tfnative.Locked", sizeof(Locked), locked, locked_dealloc);
  acquire_name = PyUnicode_InternFromString("acquire");
  release_name = PyUnicode_InternFromString("release");
  return locked_type != NULL && acquire_name != NULL && release_name != NULL ? 0 : -1;
}
