/* Field calls, with Python objects as their keys and values. Each takes (owner, field, ...). */
#include "values.h"

#include <math.h>

#include "containers.h"

static PyObject* memory_hook;
PyObject* array_type;

static void read_integer(PyObject* object, tfn_value* value) {
  int overflow = 0;
  *value = (tfn_value){.kind = TFN_INT, .integer = PyLong_AsLongLongAndOverflow(object, &overflow)};
  if (overflow == 0) return;
  *value = (tfn_value){.kind = TFN_UINT, .integer = (int64_t)PyLong_AsUnsignedLongLong(object)};
  if (!PyErr_Occurred()) return;
  PyErr_Clear();
  *value = (tfn_value){.kind = TFN_BIG_INT, .real = PyLong_AsDouble(object)};
  if (!PyErr_Occurred()) return;
  PyErr_Clear();
  value->real = overflow * (double)INFINITY;
}

static int read_text(PyObject* object, int32_t kind, Argument* argument) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(object, &size);
  if (data == NULL) {
    /* Lone surrogates go on as invalid UTF-8, so that the library's error names the field. */
    PyErr_Clear();
    PyObject* bytes = PyUnicode_AsEncodedString(object, "utf-8", "surrogatepass");
    if (bytes == NULL) return 0;
    Py_XDECREF(argument->kept);
    argument->kept = bytes;
    data = PyBytes_AsString(bytes);
    size = PyBytes_Size(bytes);
  }
  argument->value = (tfn_value){.kind = kind, .data = data, .size = (size_t)size};
  return 1;
}

/* A pointer to raw memory has no handle, and neither has a null one. */
static int names_object(PyObject* object) {
  return PyObject_TypeCheck(object, owner_type) && !PyObject_TypeCheck(object, buffer_type) &&
         (((Owner*)object)->handle != 0 || !PyObject_HasAttrString(object, "_dtype"));
}

int read_value(PyObject* object, Argument* argument) {
  tfn_value* value = &argument->value;
  if (PyUnicode_CheckExact(object)) return read_text(object, TFN_STRING, argument);
  if (PyBool_Check(object)) {
    *value = (tfn_value){.kind = TFN_BOOL, .integer = object == Py_True};
  } else if (PyLong_CheckExact(object) || PyLong_Check(object)) {
    read_integer(object, value);
  } else if (PyUnicode_Check(object)) {
    return read_text(object, TFN_STRING, argument);
  } else if (PyBytes_Check(object)) {
    *value = (tfn_value){
        .kind = TFN_BYTES, .data = PyBytes_AsString(object), .size = (size_t)PyBytes_Size(object)};
  } else if (PyFloat_Check(object)) {
    *value = (tfn_value){.kind = TFN_REAL, .real = PyFloat_AsDouble(object)};
  } else if (names_object(object)) {
    *value = (tfn_value){.kind = TFN_MESSAGE, .integer = ((Owner*)object)->handle};
  } else if (argument->kept == NULL) {
    argument->kept = PyObject_CallFunctionObjArgs(coerce_hook, object, NULL);
    return argument->kept != NULL && read_value(argument->kept, argument);
  } else {
    PyObject* name = PyObject_CallFunctionObjArgs(naming_hook, object, NULL);
    Py_DECREF(argument->kept);
    argument->kept = name;
    return name != NULL && read_text(name, TFN_FOREIGN, argument);
  }
  return 1;
}

int is_plain(PyObject* object) {
  return PyUnicode_Check(object) || PyLong_Check(object) || PyBytes_Check(object) ||
         PyFloat_Check(object) ||
         (PyObject_TypeCheck(object, owner_type) && !PyObject_TypeCheck(object, buffer_type));
}

/* Nothing else has the hook's memoryview, so its memory stays for as long as it is kept. */
static int read_memory(Argument* argument) {
  Py_buffer memory;
  if (PyObject_GetBuffer(argument->kept, &memory, PyBUF_SIMPLE) < 0) return 0;
  argument->value = (tfn_value){.kind = TFN_BYTES, .data = memory.buf, .size = (size_t)memory.len};
  PyBuffer_Release(&memory);
  return 1;
}

int read_value_for(tfn_handle message, int32_t field, PyObject* object, Argument* argument) {
  if (PyUnicode_CheckExact(object) || PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
      is_plain(object) || memory_hook == NULL ||
      CALL(tfn_private_holds_bytes(message, field)) <= 0) { /* the caller's own call fails too */
    return read_value(object, argument);
  }
  argument->kept = PyObject_CallFunctionObjArgs(memory_hook, object, NULL);
  if (argument->kept == NULL) return 0;
  if (PyUnicode_Check(argument->kept)) return read_text(argument->kept, TFN_FOREIGN, argument);
  if (argument->kept != Py_None) return read_memory(argument);
  Py_CLEAR(argument->kept);
  return read_value(object, argument);
}

/* configure_memory(hook, ndarray): see memory_of in tfnative/_messages/raw_memory.py */
GLUE_FUNCTION(glue_configure_memory) {
  if (!check_count(count, 2, 2)) return NULL;
  memory_hook = Py_NewRef(args[0]);
  array_type = Py_NewRef(args[1]);
  Py_RETURN_NONE;
}

PyObject* make_text(const char* data, Py_ssize_t size) {
  PyObject* text = PyUnicode_DecodeUTF8(data, size, NULL);
  if (text != NULL || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return text;
  PyErr_Clear();
  return PyBytes_FromStringAndSize(data, size);
}

PyObject* make_value(const tfn_value* value) {
  switch (value->kind) {
    case TFN_INT:
      return PyLong_FromLongLong(value->integer);
    case TFN_UINT:
      return PyLong_FromUnsignedLongLong((uint64_t)value->integer);
    case TFN_BOOL:
      return PyBool_FromLong(value->integer != 0);
    case TFN_REAL:
      return PyFloat_FromDouble(value->real);
    case TFN_STRING:
      return make_text(value->data, (Py_ssize_t)value->size);
    default:
      return PyBytes_FromStringAndSize(value->data, (Py_ssize_t)value->size);
  }
}

int begin_call(Call* call, PyObject* const* args, Py_ssize_t count, Py_ssize_t required) {
  int64_t field = 0;
  call->key = NULL;
  call->key_argument.kept = NULL;
  if (!check_count(count, required, required + 1) || !read_handle(args[0], &call->message) ||
      !read_int(args[1], &field)) {
    return 0;
  }
  call->field = (int32_t)field;
  if (count == required) return 1;
  call->key = &call->key_argument.value;
  if (read_value(args[required], &call->key_argument)) return 1;
  Py_XDECREF(call->key_argument.kept);
  return 0;
}

PyObject* end_call(const Call* call, PyObject* result) {
  Py_XDECREF(call->key_argument.kept);
  return result;
}

/* Another thread may change the string between learning its size and reading it. */
static PyObject* read_long_string(tfn_handle message, int32_t field, const tfn_value* key,
                                  size_t size) {
  for (;;) {
    PyObject* bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (bytes == NULL) return NULL;
    tfn_value value;
    char* buffer = PyBytes_AsString(bytes);
    const tfn_result status = CALL(tfn_get(message, field, key, &value, buffer, size));
    if (status < 0 || (value.size == size && value.kind == TFN_BYTES))
      return finish_call(status, bytes);
    PyObject* result = value.size <= size ? make_value(&value) : NULL;
    Py_DECREF(bytes);
    if (value.size <= size) return result;
    size = value.size;
  }
}

PyObject* read_scalar(tfn_handle message, int32_t field, const tfn_value* key) {
  char buffer[512];
  tfn_value value;
  const tfn_result status = CALL(tfn_get(message, field, key, &value, buffer, sizeof buffer));
  if (status < 0) return finish_call(status, NULL);
  return value.size > sizeof buffer ? read_long_string(message, field, key, value.size)
                                    : make_value(&value);
}

/* get(owner, field[, key]) */
GLUE_FUNCTION(glue_get) {
  Call call;
  if (!begin_call(&call, args, count, 2)) return NULL;
  return end_call(&call, read_scalar(call.message, call.field, call.key));
}

/* string_size(owner, field[, key]): in bytes, without copying or pinning the string. */
GLUE_FUNCTION(glue_string_size) {
  Call call;
  if (!begin_call(&call, args, count, 2)) return NULL;
  tfn_value value = {0};
  const tfn_result status = CALL(tfn_get(call.message, call.field, call.key, &value, NULL, 0));
  return end_call(&call, finish_call(status, PyLong_FromSize_t(value.size)));
}

/* size(owner, field) */
GLUE_FUNCTION(glue_size) {
  Call call;
  if (!check_count(count, 2, 2) || !begin_call(&call, args, count, 2)) return NULL;
  const tfn_result size = CALL(tfn_size(call.message, call.field));
  return finish_call(size, PyLong_FromLongLong(size));
}

int begin_collecting(Collector* collector, PyObject* cls) {
  collector->cls = cls;
  collector->list = PyList_New(0);
  return collector->list != NULL;
}

int32_t collect_handle(void* context, tfn_handle handle) {
  Collector* collector = context;
  retake_gil(&collector->caller);
  return !append_new(collector->list, wrap_handle(collector->cls, handle));
}

int32_t collect(void* context, const tfn_value* value) {
  if (value->kind == TFN_MESSAGE) return collect_handle(context, value->integer);
  Collector* collector = context;
  retake_gil(&collector->caller);
  return !append_new(collector->list, make_value(value));
}

PyObject* end_collecting(Collector* collector, tfn_result status) {
  if (PyErr_Occurred()) Py_CLEAR(collector->list);
  return finish_call(status, collector->list);
}

PyObject* read_scalars(tfn_handle message, int32_t field) {
  Collector found;
  return COLLECT(&found, NULL, tfn_get_all(message, field, collect, &found));
}

/* get_all(owner, field) */
GLUE_FUNCTION(glue_get_all) {
  Call call;
  if (!check_count(count, 2, 2) || !begin_call(&call, args, count, 2)) return NULL;
  return read_scalars(call.message, call.field);
}

static PyObject* ask(PyObject* const* args, Py_ssize_t count,
                     tfn_result (*question)(tfn_handle, int32_t, const tfn_value*)) {
  Call call;
  if (!begin_call(&call, args, count, 2)) return NULL;
  const tfn_result answer = CALL(question(call.message, call.field, call.key));
  return end_call(&call, finish_call(answer, PyBool_FromLong(answer > 0)));
}

/* has(owner, field[, key]) and erase(owner, field, key) */
GLUE_FUNCTION(glue_has) { return ask(args, count, tfn_has); }
GLUE_FUNCTION(glue_erase) { return ask(args, count, tfn_erase); }

/* put(owner, field, value[, key]) */
GLUE_FUNCTION(glue_put) {
  Call call;
  if (!begin_call(&call, args, count, 3)) return NULL;
  Argument value = {.kept = NULL};
  PyObject* result = NULL;
  if (read_value_for(call.message, call.field, args[2], &value)) {
    result = finish_void_call(CALL(tfn_set(call.message, call.field, call.key, &value.value)));
  }
  Py_XDECREF(value.kept);
  return end_call(&call, result);
}

/* child(owner, field, cls, flags[, key]) */
GLUE_FUNCTION(glue_child) {
  Call call;
  int64_t flags = 0;
  if (!begin_call(&call, args, count, 4)) return NULL;
  if (!read_int(args[3], &flags)) return end_call(&call, NULL);
  return end_call(
      &call,
      wrap_handle(args[2], CALL(tfn_child(call.message, call.field, call.key, (uint32_t)flags))));
}

/* view(owner, field, flags[, key]) */
GLUE_FUNCTION(glue_view) {
  Call call;
  int64_t flags = 0;
  if (!begin_call(&call, args, count, 3)) return NULL;
  if (!read_int(args[2], &flags)) return end_call(&call, NULL);
  const tfn_result view = CALL(tfn_view(call.message, call.field, call.key, (uint32_t)flags));
  return end_call(&call, wrap_handle((PyObject*)buffer_type, view));
}

/* view_frozen(owner, field[, key]) */
GLUE_FUNCTION(glue_view_frozen) {
  Call call;
  if (!begin_call(&call, args, count, 2)) return NULL;
  const tfn_result view = CALL(tfn_private_view_frozen(call.message, call.field, call.key));
  return end_call(&call, wrap_handle((PyObject*)buffer_type, view));
}

PyMethodDef value_methods[] = {GLUE_METHOD(get),
                               GLUE_METHOD(get_all),
                               GLUE_METHOD(has),
                               GLUE_METHOD(erase),
                               GLUE_METHOD(put),
                               GLUE_METHOD(child),
                               GLUE_METHOD(view),
                               GLUE_METHOD(view_frozen),
                               GLUE_METHOD(size),
                               GLUE_METHOD(string_size),
                               GLUE_METHOD(configure_memory),
                               {0}};
