/* A getter that was taken from a message and not called: `node.op`. It can still be called, and it
 * refuses whatever code for `_pb2` would do with the field's value. */
#include "accessors.h"

#include <structmember.h>

typedef struct {
  PyObject_HEAD Vectorcall vectorcall;
  Accessor* accessor;
  PyObject* message;
} Uncalled;

static PyTypeObject* uncalled_type;

static PyObject* description_of(PyObject* self) { return ((Uncalled*)self)->accessor->description; }

static PyObject* uncalled_vectorcall(PyObject* self, PyObject* const* args, size_t flagged,
                                     PyObject* names) {
  const Uncalled* getter = (Uncalled*)self;
  return call_accessor(getter->accessor, getter->message, args, ARGUMENT_COUNT(flagged), names);
}

static PyObject* uncalled_call(PyObject* self, PyObject* args, PyObject* keywords) {
  const Uncalled* getter = (Uncalled*)self;
  return call_with_tuple(getter->accessor, getter->message, args, keywords);
}

PyObject* new_uncalled(Accessor* accessor, PyObject* self) {
  Uncalled* getter = (Uncalled*)PyType_GenericAlloc(uncalled_type, 0);
  if (getter == NULL) return NULL;
  getter->vectorcall = uncalled_vectorcall;
  getter->accessor = (Accessor*)Py_NewRef((PyObject*)accessor);
  getter->message = Py_NewRef(self);
  return (PyObject*)getter;
}

static PyObject* refuse_use(PyObject* self, const char* use) {
  return PyObject_CallMethod(description_of(self), "refuse_use", "s", use);
}

/* For the slots that report an error as -1. */
static int fail_use(PyObject* self, const char* use) {
  Py_XDECREF(refuse_use(self, use));
  return -1;
}

#define UNUSED __attribute__((unused))

static PyObject* compare(PyObject* self, UNUSED PyObject* other, UNUSED int operation) {
  return refuse_use(self, "compared");
}
static int test(PyObject* self) { return fail_use(self, "tested"); }
static Py_hash_t hash(PyObject* self) { return fail_use(self, "hashed"); }
static PyObject* to_text(PyObject* self) { return refuse_use(self, "formatted"); }
static PyObject* format(PyObject* self, UNUSED PyObject* form) { return to_text(self); }
static PyObject* iterate(PyObject* self) { return refuse_use(self, "iterated"); }
static Py_ssize_t measure(PyObject* self) { return fail_use(self, "measured"); }
static int search(PyObject* self, UNUSED PyObject* item) { return fail_use(self, "searched"); }
static PyObject* subscript(PyObject* self, UNUSED PyObject* key) {
  return refuse_use(self, "subscripted");
}
static int change(PyObject* self, UNUSED PyObject* key, UNUSED PyObject* value) {
  return fail_use(self, "changed");
}
static PyObject* to_number(PyObject* self) { return refuse_use(self, "used as a number"); }
static PyObject* combine(PyObject* left, PyObject* right) {
  return refuse_use(Py_IS_TYPE(left, uncalled_type) ? left : right, "an operand");
}
/* Without this, NumPy would put the getter itself in an array. */
static PyObject* to_array(PyObject* self, UNUSED PyObject* args, UNUSED PyObject* keywords) {
  return refuse_use(self, "made an array");
}

static PyObject* get_attribute(PyObject* self, PyObject* name) {
  PyObject* value = PyObject_GenericGetAttr(self, name);
  if (value != NULL || !PyErr_ExceptionMatches(PyExc_AttributeError)) return value;
  PyErr_Clear();
  return PyObject_CallMethod(description_of(self), "refuse_attribute", "(OO)", name, Py_False);
}

static int set_attribute(PyObject* self, PyObject* name, UNUSED PyObject* value) {
  Py_XDECREF(PyObject_CallMethod(description_of(self), "refuse_attribute", "(OO)", name, Py_True));
  return -1;
}

static PyObject* described(PyObject* self, void* name) {
  return PyObject_GetAttrString(description_of(self), name);
}

static PyObject* uncalled_repr(PyObject* self) { return described(self, "uncalled_summary"); }

/* With a `__get__`, `inspect` and `help` take it for a method. */
static PyObject* stay_bound(PyObject* self, UNUSED PyObject* instance, UNUSED PyObject* type) {
  return Py_NewRef(self);
}

static PyObject* uncalled_reduce(PyObject* self, UNUSED PyObject* ignored) {
  return PyObject_CallMethod(description_of(self), "reduced_on", "(O)", ((Uncalled*)self)->message);
}

static int uncalled_traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT((PyObject*)Py_TYPE(self));
  Py_VISIT((PyObject*)((Uncalled*)self)->accessor);
  Py_VISIT(((Uncalled*)self)->message);
  return 0;
}

static void uncalled_dealloc(PyObject* self) {
  PyObject_GC_UnTrack(self);
  Py_DECREF((PyObject*)((Uncalled*)self)->accessor);
  Py_DECREF(((Uncalled*)self)->message);
  free_instance(self);
}

int add_uncalled_type(PyObject* module) {
  static PyGetSetDef properties[] = {{"__name__", described, NULL, NULL, "name"},
                                     {"__qualname__", described, NULL, NULL, "qualified_name"},
                                     {"__doc__", described, NULL, NULL, "doc"},
                                     {"__signature__", described, NULL, NULL, "bound_signature"},
                                     {0}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Uncalled, vectorcall), READONLY, NULL},
      {"__self__", T_OBJECT, offsetof(Uncalled, message), READONLY, NULL},
      {"__func__", T_OBJECT, offsetof(Uncalled, accessor), READONLY, NULL},
      {0}};
  static PyMethodDef methods[] = {
      {"__format__", format, METH_O, NULL},
      {"__array__", (PyCFunction)(void (*)(void))to_array, METH_VARARGS | METH_KEYWORDS, NULL},
      {"__reduce__", uncalled_reduce, METH_NOARGS, NULL},
      {0}};
  PyType_Slot slots[] = {{Py_tp_call, (void*)uncalled_call},
                         {Py_tp_richcompare, (void*)compare},
                         {Py_nb_bool, (void*)test},
                         {Py_tp_hash, (void*)hash},
                         {Py_tp_str, (void*)to_text},
                         {Py_tp_iter, (void*)iterate},
                         {Py_mp_length, (void*)measure},
                         {Py_sq_contains, (void*)search},
                         {Py_mp_subscript, (void*)subscript},
                         {Py_mp_ass_subscript, (void*)change},
                         {Py_nb_index, (void*)to_number},
                         {Py_nb_add, (void*)combine},
                         {Py_nb_subtract, (void*)combine},
                         {Py_nb_multiply, (void*)combine},
                         {Py_nb_true_divide, (void*)combine},
                         {Py_nb_floor_divide, (void*)combine},
                         {Py_tp_getattro, (void*)get_attribute},
                         {Py_tp_setattro, (void*)set_attribute},
                         {Py_tp_descr_get, (void*)stay_bound},
                         {Py_tp_repr, (void*)uncalled_repr},
                         {Py_tp_traverse, (void*)uncalled_traverse},
                         {Py_tp_dealloc, (void*)uncalled_dealloc},
                         {Py_tp_getset, properties},
                         {Py_tp_members, members},
                         {Py_tp_methods, methods},
                         {0}};
  const unsigned flags =
      Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  uncalled_type = add_type(module, "tfnative.UncalledGetter", sizeof(Uncalled), flags, slots);
  return uncalled_type != NULL ? 0 : -1;
}
