/* Tells a watch which line of Python made a call. It runs no bytecode, so no interrupt can come
 * between a new handle and its owner. */
#include "binding.h"

#include <string.h>

/* Steals `object`, which may be NULL. */
static PyObject* attribute_of(PyObject* object, const char* name) {
  PyObject* value = object != NULL ? PyObject_GetAttrString(object, name) : NULL;
  Py_XDECREF(object);
  return value;
}

static PyObject* code_attribute(PyObject* frame, const char* name) {
  return attribute_of(PyObject_GetAttrString(frame, "f_code"), name);
}

static const char* utf8_of(PyObject* text) {
  return text != NULL && PyUnicode_Check(text) ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
}

/* Whether the frame makes calls on its caller's behalf. */
static int is_library(PyObject* frame) {
  static const char* const packages[] = {"tfnative", "numpy", "copy", "pickle", "collections"};
  PyObject* globals = PyObject_GetAttrString(frame, "f_globals");
  PyObject* module = globals != NULL ? PyMapping_GetItemString(globals, "__name__") : NULL;
  const char* name = utf8_of(module);
  int found = 0;
  for (size_t i = 0; name != NULL && i < sizeof packages / sizeof *packages; ++i) {
    const size_t length = strlen(packages[i]);
    found |= strcspn(name, ".") == length && strncmp(name, packages[i], length) == 0;
  }
  Py_XDECREF(module);
  Py_XDECREF(globals);
  PyErr_Clear();
  return found;
}

__attribute__((cold, noinline)) void place_call(uint64_t finding) {
  PyObject *type = NULL, *value = NULL, *traceback = NULL, *call = NULL;
  PyErr_Fetch(&type, &value, &traceback);
  PyObject* frame = Py_XNewRef((PyObject*)PyEval_GetFrame());
  while (frame != NULL && frame != Py_None && is_library(frame)) {
    Py_XDECREF(call);
    call = code_attribute(frame, "co_name");
    frame = call != NULL ? attribute_of(frame, "f_back") : (Py_DECREF(frame), NULL);
  }
  PyObject* file = frame != NULL && frame != Py_None ? code_attribute(frame, "co_filename") : NULL;
  PyObject* place = file != NULL ? PyUnicode_FromFormat(
                                       "%S:%d", file, PyFrame_GetLineNumber((PyFrameObject*)frame))
                                 : NULL;
  const char* text = utf8_of(place);
  if (text != NULL) tfn_private_place_call(finding, utf8_of(call), text);
  Py_XDECREF(place);
  Py_XDECREF(file);
  Py_XDECREF(frame);
  Py_XDECREF(call);
  PyErr_Restore(type, value, traceback);
}
