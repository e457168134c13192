/* Context managers. In Python, an interrupt could land just inside __exit__ and skip all of it. */
#include "binding.h"

#include <stdatomic.h>

PyObject* refuse(const char* reason) {
  PyErr_SetString(PyExc_RuntimeError, reason);
  return NULL;
}

/* ---- Holding: keeps what a subclass's `_take` returns, until the block ends ---- */

typedef struct {
  PyObject_HEAD _Atomic(PyObject*) held;
} Holding;

/* `_take` gives a pair: what to hold, and the value of the `with`. */
static PyObject* holding_enter(PyObject* self, PyObject* Py_UNUSED(nothing)) {
  Holding* holding = (Holding*)self;
  if (holding->held != NULL) return refuse("this block is open already");
  PyObject* pair = PyObject_CallMethod(self, "_take", NULL);
  if (pair == NULL) return NULL;
  PyObject* value = PySequence_GetItem(pair, 1);
  if (value != NULL) Py_DecRef(atomic_exchange(&holding->held, PySequence_GetItem(pair, 0)));
  Py_DECREF(pair);
  return value;
}

static PyObject* holding_exit(PyObject* self, PyObject* const* Py_UNUSED(args),
                              Py_ssize_t Py_UNUSED(count)) {
  Py_DecRef(atomic_exchange(&((Holding*)self)->held, NULL));
  Py_RETURN_NONE;
}

static void holding_dealloc(PyObject* self) {
  Py_DecRef(atomic_exchange(&((Holding*)self)->held, NULL));
  free_instance(self);
}

/* ---- Closing: calls a subclass's `close` and, should that raise, its `_resume_closing` ---- */

/* What the block raised is first stored as `_block_error`, where the subclass has that name. */
static PyObject* closing_exit(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  const int has_raised = count > 1 && args[1] != Py_None;
  if (has_raised && PyObject_HasAttrString((PyObject*)Py_TYPE(self), "_block_error") &&
      PyObject_SetAttrString(self, "_block_error", args[1]) < 0) {
    return NULL;
  }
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

PyTypeObject* add_context(PyObject* module, const char* name, int size, PyMethodDef* methods,
                          destructor dealloc) {
  PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_dealloc, (void*)dealloc}, {0}};
  return add_type(module, name, size, Py_TPFLAGS_BASETYPE, slots);
}

int add_context_types(PyObject* module) {
  static PyMethodDef holding[] = {ENTER(holding_enter), EXIT(holding_exit), {0}};
  static PyMethodDef closing[] = {EXIT(closing_exit), {0}};
  const int added =
      add_context(module, "tfnative.Holding", sizeof(Holding), holding, holding_dealloc) != NULL &&
      add_context(module, "tfnative.Closing", sizeof(PyObject), closing, free_instance) != NULL;
  return added ? 0 : -1;
}
