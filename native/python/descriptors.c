/* Accessors as method descriptors, which the interpreter calls with no frame and no bound method.
 * A descriptor gives its C function no context, so each accessor takes a function of its own. */
#include "accessors.h"

/* Slots are numbered in octal, by pasting digits. */
#define TIMES_8(each, n) \
  each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define TIMES_64(each, n) \
  TIMES_8(each, n##0)     \
  TIMES_8(each, n##1)     \
  TIMES_8(each, n##2)     \
  TIMES_8(each, n##3)     \
  TIMES_8(each, n##4) TIMES_8(each, n##5) TIMES_8(each, n##6) TIMES_8(each, n##7)
#define TIMES_512(each, n) \
  TIMES_64(each, n##0)     \
  TIMES_64(each, n##1)     \
  TIMES_64(each, n##2)     \
  TIMES_64(each, n##3)     \
  TIMES_64(each, n##4) TIMES_64(each, n##5) TIMES_64(each, n##6) TIMES_64(each, n##7)
#define TIMES_1024(each, first, second) TIMES_512(each, first) TIMES_512(each, second)
#define EACH_SLOT(each)    \
  TIMES_1024(each, 00, 01) \
  TIMES_1024(each, 02, 03) \
  TIMES_1024(each, 04, 05) TIMES_1024(each, 06, 07) TIMES_1024(each, 010, 011)
/* Loaded types have the last ones, so that they take none from the built-in types. */
enum { BUILT_IN_SLOTS = 4096, SLOTS = 5120 };

typedef PyObject* (*Trampoline)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*);

static Accessor* accessors[SLOTS];
static atomic_long next_built_in, next_loaded = BUILT_IN_SLOTS;

#define DEFINE(slot)                                                                    \
  static PyObject* call_##slot(PyObject* self, PyObject* const* args, Py_ssize_t count, \
                               PyObject* keywords) {                                    \
    return call_accessor(self, args, count, keywords, accessors[slot]);                 \
  }
#define NAME(slot) call_##slot,

EACH_SLOT(DEFINE)
static const Trampoline trampolines[SLOTS] = {EACH_SLOT(NAME)};

/* Descriptors point into it, so it lasts for good, as the slot does. */
static PyMethodDef* new_definition(PyObject* name, PyObject* doc, long slot) {
  const char* name_text = PyUnicode_AsUTF8AndSize(name, NULL);
  const char* doc_text = name_text != NULL ? PyUnicode_AsUTF8AndSize(doc, NULL) : NULL;
  if (doc_text == NULL) return NULL;
  static PyMethodDef definitions[SLOTS];
  Py_INCREF(name);
  Py_INCREF(doc);
  definitions[slot] = (PyMethodDef){name_text, (PyCFunction)(void (*)(void))trampolines[slot],
                                    METH_FASTCALL | METH_KEYWORDS, doc_text};
  return &definitions[slot];
}

/* add_method(accessor, cls, name, doc, is_loaded) -> whether a slot was left for it */
GLUE_FUNCTION(glue_add_method) {
  if (!check_count(count, 5, 5) || !check_owner_class(args[1])) return NULL;
  if (!Py_IS_TYPE(args[0], accessor_type))
    return PyErr_Format(PyExc_TypeError, "%R is not an Accessor", args[0]);
  const int is_loaded = args[4] == Py_True;
  const long slot = atomic_fetch_add(is_loaded ? &next_loaded : &next_built_in, 1);
  if (slot >= (is_loaded ? SLOTS : BUILT_IN_SLOTS)) Py_RETURN_FALSE;
  PyMethodDef* definition = new_definition(args[2], args[3], slot);
  if (definition == NULL) return NULL;
  accessors[slot] = (Accessor*)Py_NewRef(args[0]);
  PyObject* method = PyDescr_NewMethod((PyTypeObject*)args[1], definition);
  const int added = method != NULL && PyObject_SetAttr(args[1], args[2], method) == 0;
  Py_XDECREF(method);
  return added ? Py_NewRef(Py_True) : NULL;
}

PyMethodDef descriptor_methods[] = {GLUE_METHOD(add_method), {0}};
