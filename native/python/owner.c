/* Owner, the base of every Python object that holds a handle, and Buffer, the Owner of a view. */
#include "binding.h"

#include <structmember.h>

typedef struct {
  Owner owner;
  tfn_span span;
} Buffer;

PyTypeObject *owner_type, *buffer_type;
static PyObject* tracker;

static void owner_dealloc(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Owner* owner = (Owner*)self;
  if (owner->handle != 0) tfn_release(owner->handle);
  Py_XDECREF(owner->handle_object);
  if (PyType_HasFeature(type, Py_TPFLAGS_HAVE_GC)) {
    PyObject_GC_Del(self);
  } else {
    PyObject_Free(self);
  }
  Py_DECREF(type);
  drain_keepers();
}

static PyObject* owner_handle(PyObject* self, void* Py_UNUSED(closure)) {
  Owner* owner = (Owner*)self;
  if (owner->handle_object == NULL) owner->handle_object = PyLong_FromLongLong(owner->handle);
  return Py_XNewRef(owner->handle_object);
}

static int buffer_get(PyObject* self, Py_buffer* view, int flags) {
  const tfn_span* span = &((Buffer*)self)->span;
  return PyBuffer_FillInfo(view, self, span->data, (Py_ssize_t)span->size, !span->writable, flags);
}

PyObject* wrap_handle(PyObject* cls, tfn_result handle) {
  if (handle <= 0) return finish_void_call(handle);
  PyObject* self = NULL;
  if (PyType_Check(cls) && PyType_IsSubtype((PyTypeObject*)cls, owner_type)) {
    self = PyType_GenericAlloc((PyTypeObject*)cls, 0);
  } else {
    PyErr_Format(PyExc_TypeError, "%R is not a tfnative class", cls);
  }
  if (self == NULL) {
    tfn_release(handle);
    return NULL;
  }
  ((Owner*)self)->handle = handle;
  if (PyObject_TypeCheck(self, buffer_type)) handle = tfn_view_span(handle, &((Buffer*)self)->span);
  self = finish_call(handle, self);
  if (self != NULL && tracker != NULL) {
    PyObject* track = Py_NewRef(tracker);
    PyObject* ignored = PyObject_CallFunctionObjArgs(track, self, NULL);
    if (ignored == NULL) Py_CLEAR(self);
    Py_XDECREF(ignored);
    Py_DECREF(track);
  }
  return self;
}

int read_handle(PyObject* object, tfn_handle* handle) {
  if (PyObject_TypeCheck(object, owner_type)) {
    *handle = ((Owner*)object)->handle;
    return 1;
  }
  PyObject* name = PyObject_GetAttrString((PyObject*)Py_TYPE(object), "__name__");
  if (name != NULL) PyErr_Format(PyExc_TypeError, "expected a tfnative object, not %S", name);
  Py_XDECREF(name);
  return 0;
}

/* Calls `args[1]` with the arguments after it. No Python runs from there until the handle has an
 * owner, so no interrupt can come between. */
static int call_for_handle(PyObject* const* args, Py_ssize_t count, tfn_handle* handle) {
  PyObject* rest = check_count(count, 2, 16) ? PyTuple_New(count - 2) : NULL;
  if (rest == NULL) return 0;
  for (Py_ssize_t i = 2; i < count; ++i) PyTuple_SetItem(rest, i - 2, Py_NewRef(args[i]));
  PyObject* number = PyObject_CallObject(args[1], rest);
  Py_DECREF(rest);
  const int made = number != NULL && read_int(number, handle);
  Py_XDECREF(number);
  return made;
}

/* own(cls, function, *arguments): an instance that owns the handle that a C function returns. */
GLUE_FUNCTION(glue_own) {
  tfn_handle handle = 0;
  return call_for_handle(args, count, &handle) ? wrap_handle(args[0], handle) : NULL;
}

/* own_each(cls, function, *arguments): a list of them, where it returns a view of new handles. */
GLUE_FUNCTION(glue_own_each) {
  tfn_handle view = 0;
  tfn_span span = {0};
  if (!call_for_handle(args, count, &view)) return NULL;
  tfn_view_span(view, &span);
  const tfn_handle* handles = span.data;
  const Py_ssize_t size = (Py_ssize_t)(span.size / sizeof *handles);
  PyObject* list = PyList_New(0);
  for (Py_ssize_t i = 0; i < size; ++i) {
    if (list == NULL) {
      tfn_release(handles[i]);
    } else if (!append_new(list, wrap_handle(args[0], handles[i]))) {
      Py_CLEAR(list);
    }
  }
  tfn_release(view);
  return list;
}

/* set_tracker(function or None): it is called with each new Owner. Returns the one before. */
GLUE_FUNCTION(glue_set_tracker) {
  if (!check_count(count, 1, 1)) return NULL;
  PyObject* before = tracker != NULL ? tracker : Py_NewRef(Py_None);
  tracker = args[0] != Py_None ? Py_NewRef(args[0]) : NULL;
  return before;
}

PyMethodDef owner_methods[] = {
    GLUE_METHOD(own), GLUE_METHOD(own_each), GLUE_METHOD(set_tracker), {0}};

int add_owner_types(PyObject* module) {
  static PyGetSetDef owner_properties[] = {{"_handle", owner_handle, NULL, NULL, NULL}, {0}};
  static PyType_Slot owner_slots[] = {
      {Py_tp_dealloc, (void*)owner_dealloc}, {Py_tp_getset, owner_properties}, {0}};
  static PyType_Spec owner_spec = {
      "tfnative.Owner", sizeof(Owner), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, owner_slots};
  static PyMemberDef buffer_members[] = {
      {"_pins", T_INT, offsetof(Buffer, span.pins), READONLY, NULL}, {0}};
  static PyType_Slot buffer_slots[] = {{Py_tp_dealloc, (void*)owner_dealloc},
                                       {Py_bf_getbuffer, (void*)buffer_get},
                                       {Py_tp_members, buffer_members},
                                       {0}};
  static PyType_Spec buffer_spec = {"tfnative.Buffer", sizeof(Buffer), 0,
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE |
                                        Py_TPFLAGS_DISALLOW_INSTANTIATION |
                                        Py_TPFLAGS_IMMUTABLETYPE,
                                    buffer_slots};
  owner_type = (PyTypeObject*)PyType_FromSpec(&owner_spec);
  if (owner_type == NULL || PyModule_AddType(module, owner_type) < 0) return -1;
  buffer_type = (PyTypeObject*)PyType_FromSpecWithBases(&buffer_spec, (PyObject*)owner_type);
  return buffer_type != NULL ? PyModule_AddType(module, buffer_type) : -1;
}
