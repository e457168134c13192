/* Setting the glue up, and turning statuses into exceptions. */
#include "binding.h"

PyObject *coerce_hook, *naming_hook, *write_name;
static PyObject* error_classes;

void* let_go_of_gil(void) { return PyEval_SaveThread(); }

static void raise_status(tfn_result status) {
  const char* text = tfn_error_message();
  /* A long message is cut, perhaps inside a character. */
  PyObject* message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
  PyObject* key = PyLong_FromLongLong(status);
  if (message != NULL && key != NULL) {
    PyObject* cls = error_classes != NULL ? PyDict_GetItem(error_classes, key) : NULL;
    PyErr_SetObject(cls != NULL ? cls : PyExc_RuntimeError, message);
  }
  Py_XDECREF(message);
  Py_XDECREF(key);
}

PyObject* finish_call(tfn_result result, PyObject* value) {
  if (result < 0) {
    Py_CLEAR(value);
    raise_status(result);
  }
  drain_keepers();
  return value;
}

PyObject* finish_new_handle(tfn_handle handle, PyObject* value) {
  if (handle > 0 && value == NULL) CALL(tfn_release(handle));
  return finish_call(handle, value);
}

PyObject* finish_void_call(tfn_result result) { return finish_call(result, Py_NewRef(Py_None)); }

int check_count(Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
  if (count >= least && count <= most) return 1;
  PyErr_Format(PyExc_TypeError, "expected %zd to %zd arguments, not %zd", least, most, count);
  return 0;
}

int read_int(PyObject* object, int64_t* number) {
  *number = PyLong_AsLongLong(object);
  return *number != -1 || !PyErr_Occurred();
}

int append_new(PyObject* list, PyObject* item) {
  const int appended = item != NULL && PyList_Append(list, item) == 0;
  Py_XDECREF(item);
  return appended;
}

PyObject* tuple_of(PyObject* const* items, Py_ssize_t count) {
  PyObject* tuple = PyTuple_New(count);
  for (Py_ssize_t i = 0; tuple != NULL && i < count; ++i)
    PyTuple_SetItem(tuple, i, Py_NewRef(items[i]));
  return tuple;
}

PyTypeObject* add_type(PyObject* module, const char* name, int size, unsigned flags,
                       PyType_Slot* slots) {
  PyType_Spec spec = {name, size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | flags, slots};
  PyTypeObject* type = (PyTypeObject*)PyType_FromSpec(&spec);
  return type != NULL && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void free_instance(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyType_HasFeature(type, Py_TPFLAGS_HAVE_GC) ? PyObject_GC_Del(self) : PyObject_Free(self);
  Py_DECREF(type);
}

/* configure(classes by status, coerce, the name of a value's type) */
GLUE_FUNCTION(glue_configure) {
  if (!check_count(count, 3, 3)) return NULL;
  error_classes = Py_NewRef(args[0]);
  coerce_hook = Py_NewRef(args[1]);
  naming_hook = Py_NewRef(args[2]);
  Py_RETURN_NONE;
}

static PyMethodDef module_methods[] = {GLUE_METHOD(configure), {0}};

PyObject* add_glue(PyObject* module) {
  if (module == NULL || add_owner_types(module) < 0 || add_pointer_type(module) < 0 ||
      add_context_types(module) < 0 || add_lock_types(module) < 0 ||
      add_accessor_type(module) < 0 || add_uncalled_type(module) < 0 ||
      add_field_types(module) < 0 || add_window_type(module) < 0 ||
      add_feature_column_types(module) < 0) {
    return NULL;
  }
  write_name = PyUnicode_InternFromString("write");
  if (write_name == NULL) return NULL;
#ifdef Py_GIL_DISABLED
  if (PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0) return NULL;
#endif
  PyMethodDef* tables[] = {
      module_methods, owner_methods, value_methods,  container_methods,    codec_methods,
      loan_methods,   slice_methods, dlpack_methods, construct_methods,    input_methods,
      output_methods, lock_methods,  tensor_methods, pointer_type_methods, schema_methods};
  for (size_t i = 0; i < sizeof tables / sizeof tables[0]; ++i) {
    if (PyModule_AddFunctions(module, tables[i]) < 0) return NULL;
  }
  return module;
}
