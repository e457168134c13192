/* Giving input streams their bytes, and the calls of a CodedInputStream. */
#include "binding.h"
#include "streams.h"

/* array_input(cls, data, mode, block size) */
GLUE_FUNCTION(glue_array_input) {
  int64_t mode = 0;
  int64_t block_size = 0;
  tfn_source source;
  if (!check_count(count, 4, 4) || !read_int(args[2], &mode) || !read_int(args[3], &block_size) ||
      !open_source_as(args[1], mode == SOURCE_COPY ? SOURCE_FROZEN : (SourceMode)mode, &source)) {
    return NULL;
  }
  return wrap_handle(
      args[0], CALL(tfn_private_array_input(&source, mode != SOURCE_COPY, (int32_t)block_size)));
}

/* hold(input, immutable data) */
GLUE_FUNCTION(glue_hold) {
  tfn_handle input = 0;
  tfn_source source;
  if (!check_count(count, 2, 2) || !read_handle(args[0], &input) ||
      !open_source_as(args[1], SOURCE_FROZEN, &source)) {
    return NULL;
  }
  return finish_void_call(CALL(tfn_private_input_hold(input, &source)));
}

static PyObject* read_coded(PyObject* stream, tfn_handle coded, int32_t method, int64_t argument) {
  for (int at_end = 0;;) {
    int64_t value = 0;
    const tfn_result needed = CALL(tfn_private_coded_read(coded, at_end, method, argument, &value));
    if (needed <= 0) return finish_call(needed, PyLong_FromLongLong(value));
    PyObject* is_short = PyObject_CallMethod(stream, "_runs_short", "L", (long long)needed);
    if (is_short == NULL) return NULL;
    at_end = is_short == Py_True;
    Py_DECREF(is_short);
  }
}

/* coded_read(coded, a lock to take or None, method[, an int or a message]): it calls
 * `coded._runs_short(bytes)` to read on. */
GLUE_FUNCTION(glue_coded_read) {
  tfn_handle coded = 0;
  int64_t method = 0;
  int64_t argument = 0;
  if (!check_count(count, 3, 4) || !read_handle(args[0], &coded) || !read_int(args[2], &method))
    return NULL;
  const int takes_message = method == TFN_PARSE_MESSAGE || method == TFN_MERGE_MESSAGE;
  if (count == 4 && !(takes_message ? read_handle : read_int)(args[3], &argument)) return NULL;
  if (args[1] != Py_None && !lock_stream(args[1])) return NULL;
  PyObject* value = read_coded(args[0], coded, (int32_t)method, argument);
  if (args[1] != Py_None) unlock_stream(args[1]);
  return value;
}

PyMethodDef input_methods[] = {
    GLUE_METHOD(array_input), GLUE_METHOD(hold), GLUE_METHOD(coded_read), {0}};
