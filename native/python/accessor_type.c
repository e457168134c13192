/* Accessor as a Python type. The interpreter calls one as it calls a built-in method: with no
 * frame, and with no bound object in between. */
#include "accessors.h"

#include <structmember.h>

PyTypeObject* accessor_type;

static PyObject* refuse_self(const Accessor* accessor, PyObject* self) {
  return self != NULL ? PyObject_CallMethod(accessor->description, "refuse_self", "(O)", self)
                      : PyObject_CallMethod(accessor->description, "refuse_self", NULL);
}

PyObject* call_with_tuple(Accessor* accessor, PyObject* self, PyObject* args, PyObject* keywords) {
  const Py_ssize_t size = PyTuple_Size(args);
  const Py_ssize_t first = self == NULL;
  if (self == NULL && size > 0) self = PyTuple_GetItem(args, 0);
  if (self == NULL || !PyObject_TypeCheck(self, accessor->owner))
    return refuse_self(accessor, self);
  /* It gives the arguments in order or, for a form that Python has, a function of the message. */
  PyObject* bound = PyObject_CallMethod(accessor->description, "bind", "(NO)",
                                        PyTuple_GetSlice(args, first, size),
                                        keywords != NULL ? keywords : Py_None);
  PyObject* ordered[2] = {NULL, NULL};
  PyObject* result = NULL;
  if (bound != NULL && !PyTuple_Check(bound)) {
    result = PyObject_CallFunctionObjArgs(bound, self, NULL);
  } else if (bound != NULL && PyArg_UnpackTuple(bound, "accessor", accessor->least, accessor->most,
                                                &ordered[0], &ordered[1])) {
    result = accessor->role(accessor, self, ordered, PyTuple_Size(bound));
  }
  Py_XDECREF(bound);
  return result;
}

__attribute__((cold, noinline)) PyObject* call_unusually(Accessor* accessor, PyObject* self,
                                                         PyObject* const* args, Py_ssize_t count,
                                                         PyObject* names) {
  PyObject* keywords = PyDict_New();
  for (Py_ssize_t i = 0; keywords != NULL && names != NULL && i < PyTuple_Size(names); ++i) {
    if (PyDict_SetItem(keywords, PyTuple_GetItem(names, i), args[count + i]) < 0)
      Py_CLEAR(keywords);
  }
  PyObject* given = keywords != NULL ? tuple_of(args, count) : NULL;
  PyObject* result = given != NULL ? call_with_tuple(accessor, self, given, keywords) : NULL;
  Py_XDECREF(given);
  Py_XDECREF(keywords);
  return result;
}

static PyObject* accessor_vectorcall(PyObject* callable, PyObject* const* args, size_t flagged,
                                     PyObject* names) {
  Accessor* accessor = (Accessor*)callable;
  const Py_ssize_t count = ARGUMENT_COUNT(flagged);
  if (count == 0 || !PyObject_TypeCheck(args[0], accessor->owner))
    return refuse_self(accessor, count > 0 ? args[0] : NULL);
  return call_accessor(accessor, args[0], args + 1, count - 1, names);
}

static PyObject* accessor_call(PyObject* accessor, PyObject* args, PyObject* keywords) {
  return call_with_tuple((Accessor*)accessor, NULL, args, keywords);
}

/* `message.x`, when the call does not follow at once. */
static PyObject* accessor_get(PyObject* callable, PyObject* self, PyObject* Py_UNUSED(type)) {
  Accessor* accessor = (Accessor*)callable;
  if (self == NULL) return Py_NewRef(callable);
  if (!PyObject_TypeCheck(self, accessor->owner)) return refuse_self(accessor, self);
  return accessor->is_getter
             ? new_uncalled(accessor, self)
             : PyObject_CallMethod(accessor->description, "method_of", "(OO)", callable, self);
}

static PyObject* described(PyObject* self, void* name) {
  return PyObject_GetAttrString(((Accessor*)self)->description, name);
}

static PyObject* accessor_repr(PyObject* self) { return described(self, "summary"); }

static PyObject* accessor_reduce(PyObject* self, PyObject* Py_UNUSED(ignored)) {
  return described(self, "reduced");
}

static int is_sound(Accessor* accessor, const char* role) {
  PyObject* container = accessor->container;
  const int holds =
      container == Py_None ||
      (PyType_Check(container) && PyType_IsSubtype((PyTypeObject*)container, field_type));
  const int needs_handle = strcmp(role, "python") != 0;
  return holds && (!needs_handle || PyType_IsSubtype(accessor->owner, owner_type)) &&
         (accessor->delegated == Py_None || PyType_Check(accessor->delegated)) &&
         choose_role(accessor, role);
}

#define EACH_REFERENCE(each, accessor) \
  each((PyObject*)(accessor)->owner);  \
  each((accessor)->description);       \
  each((accessor)->find_class);        \
  each((PyObject*)(accessor)->cls);    \
  each((accessor)->container);         \
  each((accessor)->info);              \
  each((accessor)->delegated);         \
  each((accessor)->function)

static PyObject* accessor_new(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  static char* names[] = {"",
                          "",
                          "",
                          "info",
                          "number",
                          "flags",
                          "least",
                          "most",
                          "is_getter",
                          "is_map",
                          "holds_messages",
                          "returns_self",
                          "text_is_bytes",
                          "find_class",
                          "container",
                          "delegated",
                          "function",
                          NULL};
  Accessor given = {.vectorcall = accessor_vectorcall};
  given.info = given.find_class = given.container = given.delegated = given.function = Py_None;
  const char* role = NULL;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO!s|OiInnpppppOOOO", names, &given.description,
                                   &PyType_Type, &given.owner, &role, &given.info, &given.number,
                                   &given.flags, &given.least, &given.most, &given.is_getter,
                                   &given.is_map, &given.holds_messages, &given.returns_self,
                                   &given.text_is_bytes, &given.find_class, &given.container,
                                   &given.delegated, &given.function)) {
    return NULL;
  }
  if (!is_sound(&given, role))
    return PyErr_Format(PyExc_ValueError, "these do not describe a %s accessor", role);
  PyObject* self = PyType_GenericAlloc(type, 0);
  if (self == NULL) return NULL;
  EACH_REFERENCE(Py_IncRef, &given);
  memcpy(self + 1, (PyObject*)&given + 1, sizeof given - sizeof *self);
#ifdef Py_GIL_DISABLED
  /* Deferred counting spares each thread that calls the accessor a write to its reference count. */
  PyUnstable_Object_EnableDeferredRefcount(self);
#endif
  return self;
}

/* Each cycle passes through a class, which the collector can clear. */
static int accessor_traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT((PyObject*)Py_TYPE(self));
  EACH_REFERENCE(Py_VISIT, (Accessor*)self);
  return 0;
}

static void accessor_dealloc(PyObject* self) {
  PyObject_GC_UnTrack(self);
  EACH_REFERENCE(Py_DecRef, (Accessor*)self);
  free_instance(self);
}

int add_accessor_type(PyObject* module) {
  static PyGetSetDef properties[] = {{"__name__", described, NULL, NULL, "name"},
                                     {"__qualname__", described, NULL, NULL, "qualified_name"},
                                     {"__objclass__", described, NULL, NULL, "owner"},
                                     {"__doc__", described, NULL, NULL, "doc"},
                                     {"__signature__", described, NULL, NULL, "signature"},
                                     {0}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Accessor, vectorcall), READONLY, NULL}, {0}};
  static PyMethodDef methods[] = {{"__reduce__", accessor_reduce, METH_NOARGS, NULL}, {0}};
  PyType_Slot slots[] = {{Py_tp_new, (void*)accessor_new},
                         {Py_tp_call, (void*)accessor_call},
                         {Py_tp_descr_get, (void*)accessor_get},
                         {Py_tp_repr, (void*)accessor_repr},
                         {Py_tp_traverse, (void*)accessor_traverse},
                         {Py_tp_dealloc, (void*)accessor_dealloc},
                         {Py_tp_getset, properties},
                         {Py_tp_members, members},
                         {Py_tp_methods, methods},
                         {0}};
  const unsigned flags =
      Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR;
  accessor_type = add_type(module, "tfnative.Accessor", sizeof(Accessor), flags, slots);
  return accessor_type != NULL ? 0 : -1;
}
