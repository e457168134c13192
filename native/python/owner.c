/* Owner, the base of every Python object that holds a handle, and Buffer, the Owner of a view. */
#include "binding.h"

#include <stdatomic.h>
#include <structmember.h>

typedef struct {
  Owner owner;
  tfn_span span;
} Buffer;

PyTypeObject *owner_type, *buffer_type;
static _Atomic(PyObject*) tracker;

#ifdef Py_GIL_DISABLED
static PyMutex tracker_mutex;
#define WITH_TRACKER(statement) \
  (PyMutex_Lock(&tracker_mutex), (statement), PyMutex_Unlock(&tracker_mutex))
#else
#define WITH_TRACKER(statement) (statement)
#endif

void release_handle(tfn_handle handle) {
  if (handle != 0) CALL(tfn_release(handle));
  drain_keepers();
}

static void owner_dealloc(PyObject* self) {
  const tfn_handle handle = ((Owner*)self)->handle;
  free_instance(self);
  release_handle(handle);
}

static PyObject* owner_handle(PyObject* self, void* Py_UNUSED(closure)) {
  return PyLong_FromLongLong(((Owner*)self)->handle);
}

static int buffer_get(PyObject* self, Py_buffer* view, int flags) {
  const tfn_span* span = &((Buffer*)self)->span;
  return PyBuffer_FillInfo(view, self, span->data, (Py_ssize_t)span->size, !span->writable, flags);
}

int is_tracking(void) { return atomic_load_explicit(&tracker, memory_order_relaxed) != NULL; }

static PyObject* tracked(PyObject* self) {
  if (self == NULL || !is_tracking()) return self;
  PyObject* track = NULL;
  WITH_TRACKER(track = Py_XNewRef(atomic_load(&tracker)));
  if (track == NULL) return self;
  PyObject* ignored = PyObject_CallFunctionObjArgs(track, self, NULL);
  if (ignored == NULL) Py_CLEAR(self);
  Py_XDECREF(ignored);
  Py_DECREF(track);
  return self;
}

static PyObject* take_handle(PyTypeObject* cls, tfn_handle handle) {
  PyObject* self = cls != NULL ? PyType_GenericAlloc(cls, 0) : NULL;
  if (self == NULL) return finish_new_handle(handle, NULL);
  ((Owner*)self)->handle = handle;
  return self;
}

PyObject* new_owner(PyTypeObject* cls, tfn_result handle) {
  if (handle <= 0) return finish_void_call(handle);
  return tracked(finish_call(TFN_OK, take_handle(cls, handle)));
}

int check_owner_class(PyObject* cls) {
  if (PyType_Check(cls) && PyType_IsSubtype((PyTypeObject*)cls, owner_type)) return 1;
  PyErr_Format(PyExc_TypeError, "%R is not a tfnative class", cls);
  return 0;
}

/* A frame of its own: CPython may end the thread in a tracker, and ASan then misreads any frame
 * with a local that was left. */
__attribute__((noinline)) static tfn_result find_span(Buffer* buffer) {
  return CALL(tfn_view_span(buffer->owner.handle, &buffer->span));
}

PyObject* wrap_handle(PyObject* cls, tfn_result handle) {
  if (handle <= 0) return finish_void_call(handle);
  PyObject* self = take_handle(check_owner_class(cls) ? (PyTypeObject*)cls : NULL, handle);
  if (self != NULL && PyObject_TypeCheck(self, buffer_type)) handle = find_span((Buffer*)self);
  return tracked(finish_call(handle, self));
}

int read_handle(PyObject* object, tfn_handle* handle) {
  if (PyObject_TypeCheck(object, owner_type)) {
    *handle = ((Owner*)object)->handle;
    return 1;
  }
  PyObject* name = PyObject_CallFunctionObjArgs(naming_hook, object, NULL);
  if (name != NULL) PyErr_Format(PyExc_TypeError, "expected a tfnative object, not %S", name);
  Py_XDECREF(name);
  return 0;
}

/* Calls `args[1]` with the arguments after it. No Python runs from there until the handle has an
 * owner, so no interrupt can come between. */
static int call_for_handle(PyObject* const* args, Py_ssize_t count, tfn_handle* handle) {
  PyObject* rest = check_count(count, 2, 16) ? tuple_of(args + 2, count - 2) : NULL;
  if (rest == NULL) return 0;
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
  CALL(tfn_view_span(view, &span));
  const tfn_handle* handles = span.data;
  const Py_ssize_t size = (Py_ssize_t)(span.size / sizeof *handles);
  PyObject* list = PyList_New(0);
  for (Py_ssize_t i = 0; i < size; ++i) {
    if (list == NULL) {
      CALL(tfn_release(handles[i]));
    } else if (!append_new(list, wrap_handle(args[0], handles[i]))) {
      Py_CLEAR(list);
    }
  }
  CALL(tfn_release(view));
  return list;
}

/* set_tracker(function or None): it is called with each new Owner. Returns the one before. */
GLUE_FUNCTION(glue_set_tracker) {
  if (!check_count(count, 1, 1)) return NULL;
  PyObject* before = NULL;
  WITH_TRACKER(before = atomic_exchange(&tracker, args[0] != Py_None ? Py_NewRef(args[0]) : NULL));
  return before != NULL ? before : Py_NewRef(Py_None);
}

PyMethodDef owner_methods[] = {
    GLUE_METHOD(own), GLUE_METHOD(own_each), GLUE_METHOD(set_tracker), {0}};

int add_owner_types(PyObject* module) {
  static PyGetSetDef owner_properties[] = {{"_handle", owner_handle, NULL, NULL, NULL}, {0}};
  static PyType_Slot owner_slots[] = {
      {Py_tp_dealloc, (void*)owner_dealloc}, {Py_tp_getset, owner_properties}, {0}};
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
  owner_type = add_type(module, "tfnative.Owner", sizeof(Owner), Py_TPFLAGS_BASETYPE, owner_slots);
  if (owner_type == NULL) return -1;
  buffer_type = (PyTypeObject*)PyType_FromSpecWithBases(&buffer_spec, (PyObject*)owner_type);
  return buffer_type != NULL ? PyModule_AddType(module, buffer_type) : -1;
}
