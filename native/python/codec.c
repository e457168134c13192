/* Calls that take or make whole buffers: parsing and serializing. */
#include "copies.h"
#include "values.h"

/* parse(cls, type id, arena or None, data, mode, handle flags) */
GLUE_FUNCTION(glue_parse) {
  int64_t type = 0;
  int64_t flags = 0;
  tfn_handle arena = 0;
  OpenSource source;
  if (!check_count(count, 6, 6) || !read_int(args[1], &type) ||
      (args[2] != Py_None && !read_handle(args[2], &arena)) || !read_int(args[5], &flags) ||
      !open_source(args[3], args[4], &source)) {
    return NULL;
  }
  const tfn_result message =
      CALL(tfn_private_parse((int32_t)type, arena, &source.bytes, source.origin, (uint32_t)flags));
  close_source(&source);
  return wrap_handle(args[0], message);
}

/* parse_writable(cls, type id, arena or None, data) */
GLUE_FUNCTION(glue_parse_writable) {
  int64_t type = 0;
  tfn_handle arena = 0;
  OpenSource source;
  if (!check_count(count, 4, 4) || !read_int(args[1], &type) ||
      (args[2] != Py_None && !read_handle(args[2], &arena)) ||
      !open_source_as(args[3], SOURCE_MUTABLE, &source)) {
    return NULL;
  }
  return wrap_handle(args[0], CALL(tfn_parse_writable((int32_t)type, arena, &source.bytes)));
}

/* view_source(data, mode) -> Buffer */
GLUE_FUNCTION(glue_view_source) {
  OpenSource source;
  if (!check_count(count, 2, 2) || !open_source(args[0], args[1], &source)) return NULL;
  const tfn_result view = CALL(tfn_private_view_source(&source.bytes, source.origin));
  close_source(&source);
  return wrap_handle((PyObject*)buffer_type, view);
}

static PyObject* read_into(PyObject* const* args, Py_ssize_t count,
                           tfn_result (*read)(tfn_handle, const tfn_source*, int32_t)) {
  tfn_handle message = 0;
  OpenSource source;
  if (!check_count(count, 3, 3) || !read_handle(args[0], &message) ||
      !open_source(args[1], args[2], &source)) {
    return NULL;
  }
  const tfn_result status = CALL(read(message, &source.bytes, source.origin));
  close_source(&source);
  return finish_void_call(status);
}

/* parse_into(owner, data, mode) and merge_bytes(owner, data, mode) */
GLUE_FUNCTION(glue_parse_into) { return read_into(args, count, tfn_private_parse_into); }
GLUE_FUNCTION(glue_merge_bytes) { return read_into(args, count, tfn_private_merge_bytes); }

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

typedef struct {
  Caller caller;
  PyObject* bytes;
} NewBytes;

static void* allocate_bytes(void* context, size_t size) {
  NewBytes* made = context;
  retake_gil(&made->caller);
  made->bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  if (made->bytes != NULL) return PyBytes_AsString(made->bytes);
  PyErr_Clear();
  return NULL;
}

typedef struct {
  tfn_handle message;
  int64_t flags, align;
} Writing;

static int read_writing(PyObject* const* args, Writing* how) {
  return read_handle(args[0], &how->message) && read_int(args[1], &how->flags) &&
         read_int(args[2], &how->align);
}

/* serialize_aligned(owner, flags, align) */
GLUE_FUNCTION(glue_serialize_aligned) {
  Writing how;
  if (!check_count(count, 3, 3) || !read_writing(args, &how)) return NULL;
  NewBytes made = {.bytes = NULL};
  const tfn_result size =
      CALL_AS(&made.caller, tfn_private_serialize_new(how.message, (uint32_t)how.flags,
                                                      (size_t)how.align, allocate_bytes, &made));
  return finish_call(size, made.bytes);
}

/* serialize_into(owner, flags, align, buffer) -> the size; the bytes are written only if they fit
 */
GLUE_FUNCTION(glue_serialize_into) {
  Writing how;
  Py_buffer target;
  if (!check_count(count, 4, 4) || !read_writing(args, &how) ||
      PyObject_GetBuffer(args[3], &target, PyBUF_WRITABLE) < 0) {
    return NULL;
  }
  const tfn_result size = CALL(tfn_serialize_aligned(
      how.message, (uint32_t)how.flags, (size_t)how.align, target.buf, (size_t)target.len));
  PyBuffer_Release(&target);
  return finish_call(size, PyLong_FromLongLong(size));
}

/* serialize_chunks(owner, flags, align) */
GLUE_FUNCTION(glue_serialize_chunks) {
  Writing how;
  if (!check_count(count, 3, 3) || !read_writing(args, &how)) return NULL;
  Collector views;
  return COLLECT(&views, (PyObject*)buffer_type,
                 tfn_serialize_chunks_aligned(how.message, (uint32_t)how.flags, (size_t)how.align,
                                              collect_handle, &views));
}

PyMethodDef codec_methods[] = {GLUE_METHOD(parse),
                               GLUE_METHOD(parse_writable),
                               GLUE_METHOD(view_source),
                               GLUE_METHOD(parse_into),
                               GLUE_METHOD(merge_bytes),
                               GLUE_METHOD(serialize),
                               GLUE_METHOD(serialize_aligned),
                               GLUE_METHOD(serialize_into),
                               GLUE_METHOD(serialize_chunks),
                               {0}};
