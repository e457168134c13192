/* Context managers. In Python, an interrupt could land just inside __exit__ and skip all of it. */
#include "binding.h"

#include <pthread.h>

static void free_instance(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

/* ---- Turn: lets one call at a time use a stream, and raises where a plain lock would hang ---- */

typedef struct {
  PyObject_HEAD PyThread_type_lock lock;
  unsigned long holder; /* a thread, or 0 */
  unsigned long forks;  /* when it was last taken */
} Turn;

static unsigned long forks;
static void count_fork(void) { ++forks; }

static PyObject* refuse(const char* reason) {
  PyErr_SetString(PyExc_RuntimeError, reason);
  return NULL;
}

static PyObject* turn_enter(PyObject* self, PyObject* Py_UNUSED(nothing)) {
  enum { SECOND = 1000000 };
  Turn* turn = (Turn*)self;
  if (turn->lock == NULL) {
    turn->forks = forks;
    turn->lock = PyThread_allocate_lock();
    if (turn->lock == NULL) return PyErr_NoMemory();
  }
  if (turn->holder == PyThread_get_thread_ident() && turn->forks == forks) {
    return refuse("a stream cannot be used from inside one of its own calls");
  }
  while (!PyThread_acquire_lock(turn->lock, NOWAIT_LOCK)) {
    PyThreadState* state = PyEval_SaveThread();
    const PyLockStatus status = PyThread_acquire_lock_timed(turn->lock, SECOND, 1);
    PyEval_RestoreThread(state);
    if (status == PY_LOCK_ACQUIRED) break;
    if (turn->forks != forks) {
      return refuse("another thread was using this stream when the process forked");
    }
    if (PyErr_CheckSignals() < 0) return NULL;
  }
  turn->holder = PyThread_get_thread_ident();
  turn->forks = forks;
  Py_RETURN_NONE;
}

static PyObject* turn_exit(PyObject* self, PyObject* const* Py_UNUSED(args),
                           Py_ssize_t Py_UNUSED(count)) {
  Turn* turn = (Turn*)self;
  if (turn->holder != 0) PyThread_release_lock(turn->lock);
  turn->holder = 0;
  Py_RETURN_NONE;
}

static void turn_dealloc(PyObject* self) {
  if (((Turn*)self)->lock != NULL) PyThread_free_lock(((Turn*)self)->lock);
  free_instance(self);
}

/* ---- Holding: keeps what a subclass's `_take` returns, until the block ends ---- */

typedef struct {
  PyObject_HEAD PyObject* held;
} Holding;

/* `_take` gives a pair: what to hold, and the value of the `with`. */
static PyObject* holding_enter(PyObject* self, PyObject* Py_UNUSED(nothing)) {
  Holding* holding = (Holding*)self;
  if (holding->held != NULL) return refuse("this block is open already");
  PyObject* pair = PyObject_CallMethod(self, "_take", NULL);
  if (pair == NULL) return NULL;
  PyObject* value = PySequence_GetItem(pair, 1);
  if (value != NULL) holding->held = PySequence_GetItem(pair, 0);
  Py_DECREF(pair);
  return value;
}

static PyObject* holding_exit(PyObject* self, PyObject* const* Py_UNUSED(args),
                              Py_ssize_t Py_UNUSED(count)) {
  Py_CLEAR(((Holding*)self)->held);
  Py_RETURN_NONE;
}

static void holding_dealloc(PyObject* self) {
  Py_CLEAR(((Holding*)self)->held);
  free_instance(self);
}

/* ---- Closing: calls a subclass's `close` and, should that raise, its `_resume_closing` ---- */

static PyObject* closing_exit(PyObject* self, PyObject* const* Py_UNUSED(args),
                              Py_ssize_t Py_UNUSED(count)) {
  PyObject* result = PyObject_CallMethod(self, "close", NULL);
  if (result != NULL) {
    Py_DECREF(result);
    Py_RETURN_NONE;
  }
  PyObject *type = NULL, *error = NULL, *traceback = NULL;
  PyErr_Fetch(&type, &error, &traceback);
  result = PyObject_CallMethod(self, "_resume_closing", NULL);
  if (result == NULL) PyErr_WriteUnraisable(self);
  Py_XDECREF(result);
  PyErr_Restore(type, error, traceback);
  return NULL;
}

#define ENTER(function) {"__enter__", function, METH_NOARGS, NULL}
#define EXIT(function) {"__exit__", (PyCFunction)(void (*)(void))(function), METH_FASTCALL, NULL}

static int add_type(PyObject* module, const char* name, int size, PyMethodDef* methods,
                    destructor dealloc) {
  PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_dealloc, (void*)dealloc}, {0}};
  PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  PyObject* type = PyType_FromSpec(&spec);
  const int status = type != NULL ? PyModule_AddType(module, (PyTypeObject*)type) : -1;
  Py_XDECREF(type);
  return status;
}

int add_context_types(PyObject* module) {
  static PyMethodDef turn[] = {ENTER(turn_enter), EXIT(turn_exit), {0}};
  static PyMethodDef holding[] = {ENTER(holding_enter), EXIT(holding_exit), {0}};
  static PyMethodDef closing[] = {EXIT(closing_exit), {0}};
  pthread_atfork(NULL, NULL, count_fork);
  if (add_type(module, "tfnative.Turn", sizeof(Turn), turn, turn_dealloc) < 0 ||
      add_type(module, "tfnative.Holding", sizeof(Holding), holding, holding_dealloc) < 0) {
    return -1;
  }
  return add_type(module, "tfnative.Closing", sizeof(PyObject), closing, free_instance);
}
