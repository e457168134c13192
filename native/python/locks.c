/* Locks that no interrupt can leave held. */
#include "binding.h"

#include <pthread.h>
#include <stdatomic.h>

/* ---- Turn: lets one call at a time use a stream, and raises where a plain lock would hang ---- */

typedef struct {
  PyObject_HEAD pthread_mutex_t mutex; /* zeroed memory is an unlocked one */
  atomic_ulong holder;                 /* a thread, or 0 */
  atomic_ulong forks;                  /* when it was last taken */
} Turn;

static PyTypeObject* turn_type;
static unsigned long forks;
static void count_fork(void) { ++forks; }

/* For a moment only, so that signals are seen. */
static int wait_for(Turn* turn) {
  enum { MOMENT = 20000000, SECOND = 1000000000 };
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + MOMENT) / SECOND;
  until.tv_nsec = (until.tv_nsec + MOMENT) % SECOND;
  PyThreadState* state = PyEval_SaveThread();
  const int taken = pthread_mutex_timedlock(&turn->mutex, &until) == 0;
  PyEval_RestoreThread(state);
  return taken;
}

int take_turn(PyObject* self) {
  enum { MOMENTS_AFTER_FORK = 50 };
  if (!Py_IS_TYPE(self, turn_type)) return refuse("a stream has no turn") != NULL;
  Turn* turn = (Turn*)self;
  const unsigned long thread = (unsigned long)pthread_self();
  if (turn->holder == thread && turn->forks == forks) {
    return refuse("a stream cannot be used from inside one of its own calls") != NULL;
  }
  for (int waits = 1; pthread_mutex_trylock(&turn->mutex) != 0 && !wait_for(turn); ++waits) {
    if (turn->forks != forks && waits > MOMENTS_AFTER_FORK) {
      return refuse("another thread was using this stream when the process forked") != NULL;
    }
    if (PyErr_CheckSignals() < 0) return 0;
  }
  atomic_store_explicit(&turn->holder, thread, memory_order_relaxed);
  atomic_store_explicit(&turn->forks, forks, memory_order_relaxed);
  return 1;
}

void end_turn(PyObject* self) {
  Turn* turn = (Turn*)self;
  if (turn->holder == 0) return;
  atomic_store_explicit(&turn->holder, 0, memory_order_relaxed);
  pthread_mutex_unlock(&turn->mutex);
}

/* ---- Locked: holds a Turn or an RLock, until its block ends or it is dropped ---- */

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
  if (Py_IS_TYPE(args[0], turn_type) ? take_turn(args[0]) : call_lock(args[0], acquire_name)) {
    self->lock = Py_NewRef(args[0]);
  } else {
    Py_CLEAR(self);
  }
  return (PyObject*)self;
}

static void unlock(Locked* self) {
  if (self->lock == NULL) return;
  if (Py_IS_TYPE(self->lock, turn_type)) {
    end_turn(self->lock);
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
  PyType_Slot turn_slots[] = {{Py_tp_dealloc, (void*)free_instance}, {0}};
  pthread_atfork(NULL, NULL, count_fork);
  turn_type = add_type(module, "tfnative.Turn", sizeof(Turn), 0, turn_slots);
  if (turn_type == NULL) return -1;
  locked_type = add_context(module, "tfnative.Locked", sizeof(Locked), locked, locked_dealloc);
  acquire_name = PyUnicode_InternFromString("acquire");
  release_name = PyUnicode_InternFromString("release");
  return locked_type != NULL && acquire_name != NULL && release_name != NULL ? 0 : -1;
}
