/* Writing to a buffer, a bytearray or a file, in calls that no interrupt can come between. */
#include "binding.h"

#include <errno.h>

#include "streams.h"

/* encode_number(unsigned value, 4 or 8 bytes, or 0 for a varint) */
GLUE_FUNCTION(glue_encode_number) {
  int64_t width = 0;
  if (!check_count(count, 2, 2) || !read_int(args[1], &width)) return NULL;
  const uint64_t value = PyLong_AsUnsignedLongLong(args[0]);
  if (PyErr_Occurred()) return NULL;
  char encoded[TFN_MAX_VARINT_SIZE];
  return PyBytes_FromStringAndSize(encoded,
                                   tfn_private_encode_number(value, (int32_t)width, encoded));
}

static Py_ssize_t refuse_blocking(const char* reason) {
  PyObject* arguments = Py_BuildValue("is", EAGAIN, reason);
  if (arguments != NULL) PyErr_SetObject(PyExc_BlockingIOError, arguments);
  Py_XDECREF(arguments);
  return -1;
}

/* io.RawIOBase's own check runs Python code, where an interrupt could land. */
static int is_raw_file(PyObject* file) {
  PyObject* io = PyImport_AddModule("_io");
  PyObject* raw = io != NULL ? PyObject_GetAttrString(io, "_RawIOBase") : NULL;
  if (raw == NULL) return -1;
  const int is_raw = PyObject_IsInstance(file, raw);
  Py_DECREF(raw);
  return is_raw;
}

/* How many of `size` bytes a file has taken, given what its `write` returned; or -1. */
static Py_ssize_t count_taken(PyObject* file, PyObject* result, Py_ssize_t size) {
  const int is_blocked = result == Py_None ? is_raw_file(file) : 0;
  if (is_blocked != 0)
    return is_blocked < 0 ? -1 : refuse_blocking("the file is non-blocking, and full");
  if (!PyLong_Check(result) || result == Py_True) return size; /* many files return no count */
  int overflow = 0;
  const long long taken = PyLong_AsLongLongAndOverflow(result, &overflow);
  if (taken == 0 && size > 0) return refuse_blocking("the file takes no more bytes");
  if (taken >= 0 && taken <= size) return (Py_ssize_t)taken;
  PyErr_Format(PyExc_OSError, "the file claims to have written %S of %zd bytes", result, size);
  return -1;
}

/* count_taken(file, result, size) */
GLUE_FUNCTION(glue_count_taken) {
  int64_t size = 0;
  if (!check_count(count, 3, 3) || !read_int(args[2], &size)) return NULL;
  const Py_ssize_t taken = count_taken(args[0], args[1], size);
  return taken >= 0 ? PyLong_FromSsize_t(taken) : NULL;
}

typedef struct {
  PyObject* tuple; /* of bytes, or memoryviews of bytes in a row */
  Py_ssize_t count;
  Py_ssize_t size, written;
} Parts;

static int read_parts(PyObject* tuple, Parts* parts) {
  *parts = (Parts){.tuple = tuple, .count = PyTuple_Size(tuple)};
  for (Py_ssize_t i = 0; i < parts->count; ++i) {
    const Py_ssize_t size = PyObject_Length(PyTuple_GetItem(tuple, i));
    if (size < 0) return 0;
    parts->size += size;
  }
  return parts->count >= 0;
}

static PyObject* rest_of(PyObject* part, Py_ssize_t start) {
  if (start == 0) return Py_NewRef(part);
  PyObject* view = PyMemoryView_FromObject(part);
  PyObject* rest = view != NULL ? PySequence_GetSlice(view, start, PY_SSIZE_T_MAX) : NULL;
  Py_XDECREF(view);
  return rest;
}

static int send_to_file(PyObject* file, Parts* parts) {
  for (Py_ssize_t i = 0; i < parts->count; ++i) {
    PyObject* part = PyTuple_GetItem(parts->tuple, i);
    for (Py_ssize_t done = 0, size = PyObject_Length(part); done < size;) {
      PyObject* rest = rest_of(part, done);
      PyObject* result =
          rest != NULL ? PyObject_CallMethodObjArgs(file, write_name, rest, NULL) : NULL;
      const Py_ssize_t taken = result != NULL ? count_taken(file, result, size - done) : -1;
      Py_XDECREF(rest);
      Py_XDECREF(result);
      if (taken < 0) return 0;
      done += taken;
      parts->written += taken;
    }
  }
  return 1;
}

static int append_to_bytearray(PyObject* target, Parts* parts) {
  const Py_ssize_t before = PyByteArray_Size(target);
  for (Py_ssize_t i = 0; i < parts->count; ++i) {
    PyObject* same = PySequence_InPlaceConcat(target, PyTuple_GetItem(parts->tuple, i));
    if (same == NULL) {
      PyObject *type = NULL, *error = NULL, *traceback = NULL;
      PyErr_Fetch(&type, &error, &traceback);
      if (i > 0) PySequence_DelSlice(target, before, PY_SSIZE_T_MAX);
      PyErr_Restore(type, error, traceback);
      return 0;
    }
    Py_DECREF(same);
  }
  return 1;
}

static int copy_part(const Py_buffer* target, Py_ssize_t* offset, PyObject* part) {
  Py_buffer source;
  if (PyObject_GetBuffer(part, &source, PyBUF_SIMPLE) < 0) return 0;
  const int fits = source.len <= target->len - *offset;
  if (!fits) PyErr_SetString(PyExc_BufferError, "the stream's buffer is gone");
  PyThreadState* state = source.len >= TFN_PRIVATE_LONG_WORK ? PyEval_SaveThread() : NULL;
  if (fits && source.len > 0) memmove((char*)target->buf + *offset, source.buf, source.len);
  if (state != NULL) PyEval_RestoreThread(state);
  *offset += source.len;
  PyBuffer_Release(&source);
  return fits;
}

static int copy_to_array(PyObject* array, Py_ssize_t offset, const Parts* parts) {
  Py_buffer target;
  if (PyObject_GetBuffer(array, &target, PyBUF_WRITABLE) < 0) return 0;
  int copied = 1;
  for (Py_ssize_t i = 0; copied && i < parts->count; ++i)
    copied = copy_part(&target, &offset, PyTuple_GetItem(parts->tuple, i));
  PyBuffer_Release(&target);
  return copied;
}

/* write_parts(output, target, tuple of parts, failed): the target is fixed memory, a bytearray or,
 * if `failed` is not None, a file. All of the parts are written and counted, or none, unless the
 * file raises: then `failed[0]` is set. */
GLUE_FUNCTION(glue_write_parts) {
  tfn_handle output = 0;
  Parts parts;
  if (!check_count(count, 4, 4) || !read_handle(args[0], &output) || !read_parts(args[2], &parts))
    return NULL;
  const tfn_result offset = CALL(tfn_private_output_claim(output, parts.size));
  if (offset < 0) return finish_call(offset, NULL);
  PyObject* target = args[1];
  const int is_file = args[3] != Py_None;
  if (!is_file && !PyByteArray_Check(target))
    return copy_to_array(target, offset, &parts) ? Py_NewRef(Py_None) : NULL;
  if ((is_file ? send_to_file : append_to_bytearray)(target, &parts)) Py_RETURN_NONE;
  CALL(tfn_private_output_claim(output, parts.written - parts.size));
  if (is_file) PyList_SetItem(args[3], 0, Py_NewRef(Py_True));
  return NULL;
}

/* send(file, tuple of parts) */
GLUE_FUNCTION(glue_send) {
  Parts parts;
  if (!check_count(count, 2, 2) || !read_parts(args[1], &parts) || !send_to_file(args[0], &parts))
    return NULL;
  Py_RETURN_NONE;
}

PyMethodDef output_methods[] = {GLUE_METHOD(encode_number),
                                GLUE_METHOD(count_taken),
                                GLUE_METHOD(write_parts),
                                GLUE_METHOD(send),
                                {0}};
