/* Calls that take or make whole buffers: parsing, serializing and tensors. */
#include "values.h"

/* parse(cls, type id, arena or None, data, mode, handle flags) */
GLUE_FUNCTION(glue_parse) {
  int64_t type = 0;
  int64_t flags = 0;
  tfn_handle arena = 0;
  tfn_source source;
  if (!check_count(count, 6, 6) || !read_int(args[1], &type) ||
      (args[2] != Py_None && !read_handle(args[2], &arena)) || !read_int(args[5], &flags) ||
      !open_source(args[3], args[4], &source)) {
    return NULL;
  }
  const tfn_result message = CALL(tfn_parse((int32_t)type, arena, &source, (uint32_t)flags));
  close_source(&source);
  return wrap_handle(args[0], message);
}

static PyObject* read_into(PyObject* const* args, Py_ssize_t count,
                           tfn_result (*read)(tfn_handle, const tfn_source*)) {
  tfn_handle message = 0;
  tfn_source source;
  if (!check_count(count, 3, 3) || !read_handle(args[0], &message) ||
      !open_source(args[1], args[2], &source)) {
    return NULL;
  }
  const tfn_result status = CALL(read(message, &source));
  close_source(&source);
  return finish_void_call(status);
}

/* parse_into(owner, data, mode) and merge_bytes(owner, data, mode) */
GLUE_FUNCTION(glue_parse_into) { return read_into(args, count, tfn_parse_into); }
GLUE_FUNCTION(glue_merge_bytes) { return read_into(args, count, tfn_merge_bytes); }

/* serialize(owner, flags[, most]): None if it takes more than `most` bytes */
GLUE_FUNCTION(glue_serialize) {
  tfn_handle message = 0;
  int64_t flags = 0;
  int64_t most = INT64_MAX;
  if (!check_count(count, 2, 3) || !read_handle(args[0], &message) || !read_int(args[1], &flags) ||
      (count == 3 && !read_int(args[2], &most))) {
    return NULL;
  }
  char small[2048];
  tfn_result size = CALL(tfn_serialize(message, (uint32_t)flags, small, sizeof small));
  if (size >= 0 && (size_t)size <= sizeof small) return PyBytes_FromStringAndSize(small, size);
  if (size > most) Py_RETURN_NONE;
  /* Another thread may change the message between learning its size and writing it. */
  while (size >= 0) {
    const tfn_result room = size;
    PyObject* bytes = PyBytes_FromStringAndSize(NULL, room);
    if (bytes == NULL) return NULL;
    char* buffer = PyBytes_AsString(bytes);
    size = CALL(tfn_serialize(message, (uint32_t)flags, buffer, (size_t)room));
    if (size == room) return bytes;
    const int written = size >= 0 && size < room;
    PyObject* shorter = written ? PyBytes_FromStringAndSize(buffer, size) : NULL;
    Py_DECREF(bytes);
    if (written) return shorter;
  }
  return finish_call(size, NULL);
}

/* serialize_into(owner, flags, buffer) -> the size; the bytes are written only if they fit */
GLUE_FUNCTION(glue_serialize_into) {
  tfn_handle message = 0;
  int64_t flags = 0;
  Py_buffer target;
  if (!check_count(count, 3, 3) || !read_handle(args[0], &message) || !read_int(args[1], &flags) ||
      PyObject_GetBuffer(args[2], &target, PyBUF_WRITABLE) < 0) {
    return NULL;
  }
  const tfn_result size =
      CALL(tfn_serialize(message, (uint32_t)flags, target.buf, (size_t)target.len));
  PyBuffer_Release(&target);
  return finish_call(size, PyLong_FromLongLong(size));
}

/* serialize_chunks(owner, flags) */
GLUE_FUNCTION(glue_serialize_chunks) {
  tfn_handle message = 0;
  int64_t flags = 0;
  if (!check_count(count, 2, 2) || !read_handle(args[0], &message) || !read_int(args[1], &flags))
    return NULL;
  Collector views;
  return COLLECT(&views, (PyObject*)buffer_type,
                 tfn_serialize_chunks(message, (uint32_t)flags, collect_handle, &views));
}

/* tensor_get(owner, flags, max_bytes, max_rank) -> (dtype, shape, stored, Buffer) */
GLUE_FUNCTION(glue_tensor_get) {
  tfn_handle message = 0;
  int64_t flags = 0;
  int64_t max_bytes = 0;
  int64_t max_rank = 0;
  if (!check_count(count, 4, 4) || !read_handle(args[0], &message) || !read_int(args[1], &flags) ||
      !read_int(args[2], &max_bytes) || !read_int(args[3], &max_rank)) {
    return NULL;
  }
  tfn_tensor tensor;
  const tfn_result view =
      CALL(tfn_tensor_get(message, (uint32_t)flags, max_bytes, (int32_t)max_rank, &tensor));
  PyObject* buffer = wrap_handle((PyObject*)buffer_type, view);
  if (buffer == NULL) return NULL;
  PyObject* shape = PyTuple_New(tensor.rank);
  for (int i = 0; shape != NULL && i < tensor.rank; ++i) {
    PyObject* dim = PyLong_FromLongLong(tensor.dims[i]);
    if (dim == NULL || PyTuple_SetItem(shape, i, dim) < 0) Py_CLEAR(shape);
  }
  return Py_BuildValue("iNLN", tensor.dtype, shape, (long long)tensor.stored, buffer);
}

/* tensor_set(owner, dtype, shape, data, mode): a Buffer from tfn_view_new is shared as it is. */
GLUE_FUNCTION(glue_tensor_set) {
  tfn_handle message = 0;
  int64_t dtype = 0;
  int64_t dims[TFN_MAX_RANK];
  if (!check_count(count, 5, 5) || !read_handle(args[0], &message) || !read_int(args[1], &dtype))
    return NULL;
  const Py_ssize_t rank = PyTuple_Size(args[2]);
  if (rank < 0) return NULL;
  for (Py_ssize_t i = 0; i < rank && i < TFN_MAX_RANK; ++i) {
    if (!read_int(PyTuple_GetItem(args[2], i), &dims[i])) return NULL;
  }
  tfn_source source = {0};
  if (Py_TYPE(args[3]) == buffer_type) {
    source.view = ((Owner*)args[3])->handle;
  } else if (!open_source(args[3], args[4], &source)) {
    return NULL;
  }
  const tfn_result status =
      CALL(tfn_tensor_set(message, (int32_t)dtype, dims, (int32_t)rank, &source));
  close_source(&source);
  return finish_void_call(status);
}

PyMethodDef codec_methods[] = {
    GLUE_METHOD(parse),      GLUE_METHOD(parse_into),     GLUE_METHOD(merge_bytes),
    GLUE_METHOD(serialize),  GLUE_METHOD(serialize_into), GLUE_METHOD(serialize_chunks),
    GLUE_METHOD(tensor_get), GLUE_METHOD(tensor_set),     {0}};
