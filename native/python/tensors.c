/* A tensor's elements, to and from buffers. */
#include "binding.h"
#include "tensor_values.h"

/* Gives (dtype, shape, stored, Buffer), or raises the view's status. */
static PyObject* elements_of(tfn_result view, const tfn_tensor* tensor) {
  PyObject* buffer = wrap_handle((PyObject*)buffer_type, view);
  if (buffer == NULL) return NULL;
  PyObject* shape = PyTuple_New(tensor->rank);
  for (int i = 0; shape != NULL && i < tensor->rank; ++i) {
    PyObject* dim = PyLong_FromLongLong(tensor->dims[i]);
    if (dim == NULL || PyTuple_SetItem(shape, i, dim) < 0) Py_CLEAR(shape);
  }
  return Py_BuildValue("iNLN", tensor->dtype, shape, (long long)tensor->stored, buffer);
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
  return elements_of(view, &tensor);
}

/* tensor_stored(owner, max_rank) gives the same, with only the stored elements. */
GLUE_FUNCTION(glue_tensor_stored) {
  tfn_handle message = 0;
  int64_t max_rank = 0;
  if (!check_count(count, 2, 2) || !read_handle(args[0], &message) ||
      !read_int(args[1], &max_rank)) {
    return NULL;
  }
  tfn_tensor tensor;
  const tfn_result view = CALL(tfn_private_tensor_stored(message, (int32_t)max_rank, &tensor));
  return elements_of(view, &tensor);
}

typedef struct {
  tfn_handle message;
  int32_t dtype, rank;
  int64_t dims[TFN_MAX_RANK];
} Target;

/* Reads (owner, dtype, shape). The library refuses a rank that is past `dims`. */
static int read_target(PyObject* const* args, Target* target) {
  int64_t dtype = 0;
  if (!read_handle(args[0], &target->message) || !read_int(args[1], &dtype)) return 0;
  const Py_ssize_t rank = PyTuple_Size(args[2]);
  for (Py_ssize_t i = 0; i < rank && i < TFN_MAX_RANK; ++i) {
    if (!read_int(PyTuple_GetItem(args[2], i), &target->dims[i])) return 0;
  }
  target->dtype = (int32_t)dtype;
  target->rank = (int32_t)rank;
  return rank >= 0;
}

/* tensor_set(owner, dtype, shape, data, mode): a Buffer from tfn_view_new is shared as it is. */
GLUE_FUNCTION(glue_tensor_set) {
  Target to;
  if (!check_count(count, 5, 5) || !read_target(args, &to)) return NULL;
  OpenSource source = {0};
  if (Py_TYPE(args[3]) == buffer_type) {
    source.bytes.view = ((Owner*)args[3])->handle;
  } else if (!open_source(args[3], args[4], &source)) {
    return NULL;
  }
  const tfn_result status = CALL(
      tfn_private_tensor_set(to.message, to.dtype, to.dims, to.rank, &source.bytes, source.origin));
  close_source(&source);
  return finish_void_call(status);
}

/* tensor_allocate(owner, dtype, shape) -> Buffer */
GLUE_FUNCTION(glue_tensor_allocate) {
  Target to;
  if (!check_count(count, 3, 3) || !read_target(args, &to)) return NULL;
  return wrap_handle((PyObject*)buffer_type,
                     CALL(tfn_tensor_allocate(to.message, to.dtype, to.dims, to.rank)));
}

PyMethodDef tensor_methods[] = {GLUE_METHOD(tensor_get),
                                GLUE_METHOD(tensor_stored),
                                GLUE_METHOD(tensor_set),
                                GLUE_METHOD(tensor_allocate),
                                {0}};
