/* PointerState, the base of every Pointer, and classes whose instances are quick to free. */
#include "binding.h"

#include <structmember.h>

typedef struct {
  Owner owner;
  PyObject *weak_references, *lifetime, *window;
} PointerState;

static PyTypeObject* state_type;

static int state_traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT((PyObject*)Py_TYPE(self));
  Py_VISIT(((PointerState*)self)->lifetime);
  Py_VISIT(((PointerState*)self)->window);
  return 0;
}

static int state_clear(PyObject* self) {
  Py_CLEAR(((PointerState*)self)->lifetime);
  Py_CLEAR(((PointerState*)self)->window);
  return 0;
}

static void state_dealloc(PyObject* self) {
  const tfn_handle handle = ((Owner*)self)->handle;
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  if (((PointerState*)self)->weak_references != NULL) PyObject_ClearWeakRefs(self);
  state_clear(self);
  PyObject_GC_Del(self);
  Py_DECREF(type);
  release_handle(handle);
}

#define STATE_SLOTS                                                                 \
  {Py_tp_dealloc, (void*)state_dealloc}, {Py_tp_traverse, (void*)state_traverse}, { \
    Py_tp_clear, (void*)state_clear                                                 \
  }
enum { STATE_FLAGS = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC };

/* plain_subclass(base): to free an instance of a class that Python made, CPython walks all of its
 * bases twice, which takes as long as reading a field. The walk ends at one of these. */
GLUE_FUNCTION(glue_plain_subclass) {
  static PyType_Slot slots[] = {STATE_SLOTS, {0}};
  static PyType_Spec spec = {"tfnative.Message", sizeof(PointerState), 0, STATE_FLAGS, slots};
  if (!check_count(count, 1, 1)) return NULL;
  if (!PyType_Check(args[0]) || !PyType_IsSubtype((PyTypeObject*)args[0], state_type))
    return PyErr_Format(PyExc_TypeError, "%R is not a class of pointers", args[0]);
  return PyType_FromSpecWithBases(&spec, args[0]);
}

PyMethodDef pointer_type_methods[] = {GLUE_METHOD(plain_subclass), {0}};

int add_pointer_type(PyObject* module) {
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(PointerState, weak_references), READONLY, NULL},
      {"_lifetime", T_OBJECT_EX, offsetof(PointerState, lifetime), 0, NULL},
      {"_window", T_OBJECT_EX, offsetof(PointerState, window), 0, NULL},
      {0}};
  static PyType_Slot slots[] = {STATE_SLOTS, {Py_tp_members, members}, {0}};
  static PyType_Spec spec = {"tfnative.PointerState", sizeof(PointerState), 0,
                             STATE_FLAGS | Py_TPFLAGS_IMMUTABLETYPE, slots};
  state_type = (PyTypeObject*)PyType_FromSpecWithBases(&spec, (PyObject*)owner_type);
  return state_type != NULL ? PyModule_AddType(module, state_type) : -1;
}
