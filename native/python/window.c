/* Window, the base of ByteBuffer: it exports a part of another buffer. Before 3.12, a Python class
 * cannot be a buffer. */
#include "binding.h"

#include <structmember.h>

/* The collector is not told of `whole`: it may clear a memoryview that is still exported. */
typedef struct {
  PyObject_HEAD Py_buffer whole;
  Py_ssize_t position, limit;
} Window;

static PyObject* window_new(PyTypeObject* type, PyObject* args, PyObject* Py_UNUSED(keywords)) {
  PyObject* memory = NULL;
  if (!PyArg_UnpackTuple(args, "Window", 1, 1, &memory)) return NULL;
  Window* self = (Window*)PyType_GenericAlloc(type, 0);
  if (self != NULL && PyObject_GetBuffer(memory, &self->whole, PyBUF_SIMPLE) < 0) Py_CLEAR(self);
  if (self != NULL) self->limit = self->whole.len;
  return (PyObject*)self;
}

static void window_dealloc(PyObject* self) {
  PyBuffer_Release(&((Window*)self)->whole);
  free_instance(self);
}

static int window_get(PyObject* self, Py_buffer* view, int flags) {
  const Py_buffer* whole = &((Window*)self)->whole;
  const Py_ssize_t position = ((Window*)self)->position, limit = ((Window*)self)->limit;
  if (position < 0 || position > limit || limit > whole->len) {
    view->obj = NULL;
    PyErr_SetString(PyExc_ValueError, "operation forbidden on a released buffer");
    return -1;
  }
  return PyBuffer_FillInfo(view, self, (char*)whole->buf + position, limit - position,
                           whole->readonly, flags);
}

int add_window_type(PyObject* module) {
  static PyMemberDef members[] = {{"_whole", T_OBJECT, offsetof(Window, whole.obj), READONLY, NULL},
                                  {"_position", T_PYSSIZET, offsetof(Window, position), 0, NULL},
                                  {"_limit", T_PYSSIZET, offsetof(Window, limit), 0, NULL},
                                  {0}};
  PyType_Slot slots[] = {{Py_tp_new, (void*)window_new},
                         {Py_tp_dealloc, (void*)window_dealloc},
                         {Py_bf_getbuffer, (void*)window_get},
                         {Py_tp_members, members},
                         {0}};
  return add_type(module, "tfnative.Window", sizeof(Window), Py_TPFLAGS_BASETYPE, slots) != NULL
             ? 0
             : -1;
}
