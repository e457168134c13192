/* Calls on many values of a list or a map at once. Each takes (owner, field, ...). */
#include "containers.h"

#include "values.h"

typedef struct {
  tfn_value* values;
  PyObject** kept;
  size_t count;
} Values;

/* With keys, one comes before each value. */
typedef enum { NO_KEYS, WITH_KEYS } Layout;

/* Whether it fails or not, end_with_values must follow. */
static int read_values(const Call* call, PyObject* tuple, Layout layout, Values* read) {
  *read = (Values){0};
  const Py_ssize_t size = PyTuple_Size(tuple);
  if (size < 0) return 0;
  read->values = PyMem_Malloc(size * (sizeof(tfn_value) + sizeof(PyObject*)));
  if (read->values == NULL) return PyErr_NoMemory() != NULL;
  read->kept = (PyObject**)(read->values + size);
  int ok = 1;
  for (Py_ssize_t i = 0; ok && i < size; ++i, ++read->count) {
    Argument argument = {.kept = NULL};
    PyObject* item = PyTuple_GetItem(tuple, i);
    ok = layout == WITH_KEYS && i % 2 == 0
             ? read_value(item, &argument)
             : read_value_for(call->message, call->field, item, &argument);
    read->values[i] = argument.value;
    read->kept[i] = argument.kept;
  }
  return ok;
}

static PyObject* end_with_values(const Values* read, PyObject* result) {
  for (size_t i = 0; i < read->count; ++i) Py_XDECREF(read->kept[i]);
  PyMem_Free(read->values);
  return result;
}

/* A slice or an index. */
static int read_slice(PyObject* object, tfn_private_range* slice) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Check(object)) {
    if (PySlice_Unpack(object, &start, &stop, &step) < 0) return 0;
  } else {
    start = PyNumber_AsSsize_t(object, PyExc_IndexError);
    if (start == -1 && PyErr_Occurred()) return 0;
  }
  *slice = (tfn_private_range){start, stop, step};
  return 1;
}

static int begin_exact_call(Call* call, PyObject* const* args, Py_ssize_t count,
                            Py_ssize_t expected) {
  return check_count(count, expected, expected) && begin_call(call, args, count, expected);
}

/* splice(owner, field, start, removed, tuple of values) */
GLUE_FUNCTION(glue_splice) {
  Call call;
  Values added;
  int64_t start = 0;
  int64_t removed = 0;
  if (!begin_exact_call(&call, args, count, 5) || !read_int(args[2], &start) ||
      !read_int(args[3], &removed)) {
    return NULL;
  }
  if (!read_values(&call, args[4], NO_KEYS, &added)) return end_with_values(&added, NULL);
  const tfn_result status =
      CALL(tfn_splice(call.message, call.field, start, removed, added.values, added.count));
  return end_with_values(&added, finish_void_call(status));
}

/* get_slice(owner, field, slice or index, the class of messages, flags): a list */
GLUE_FUNCTION(glue_get_slice) {
  Call call;
  tfn_private_range slice;
  int64_t flags = 0;
  if (!begin_exact_call(&call, args, count, 5) || !read_slice(args[2], &slice) ||
      !read_int(args[4], &flags)) {
    return NULL;
  }
  Collector found;
  return COLLECT(
      &found, args[3],
      tfn_private_get_slice(call.message, call.field, &slice, (uint32_t)flags, collect, &found));
}

/* key_at(owner, field, index): a list of that one key */
GLUE_FUNCTION(glue_key_at) {
  Call call;
  int64_t index = 0;
  if (!begin_exact_call(&call, args, count, 3) || !read_int(args[2], &index)) return NULL;
  Collector found;
  return COLLECT(&found, NULL,
                 tfn_private_key_at(call.message, call.field, index, collect, &found));
}

/* set_slice(owner, field, slice or index, tuple of values) */
GLUE_FUNCTION(glue_set_slice) {
  Call call;
  tfn_private_range slice;
  Values given;
  if (!begin_exact_call(&call, args, count, 4) || !read_slice(args[2], &slice)) return NULL;
  if (!read_values(&call, args[3], NO_KEYS, &given)) return end_with_values(&given, NULL);
  const tfn_result status =
      CALL(tfn_private_set_slice(call.message, call.field, &slice, given.values, given.count));
  return end_with_values(&given, finish_void_call(status));
}

/* delete_slice(owner, field, slice or index) */
GLUE_FUNCTION(glue_delete_slice) {
  Call call;
  tfn_private_range slice;
  if (!begin_exact_call(&call, args, count, 3) || !read_slice(args[2], &slice)) return NULL;
  return finish_void_call(CALL(tfn_private_delete_slice(call.message, call.field, &slice)));
}

/* insert(owner, field, value, index) */
GLUE_FUNCTION(glue_insert) {
  Call call;
  if (!check_count(count, 4, 4) || !begin_call(&call, args, count, 3)) return NULL;
  Argument value = {.kept = NULL};
  PyObject* result = NULL;
  if (read_value_for(call.message, call.field, args[2], &value)) {
    result = finish_void_call(
        CALL(tfn_private_insert(call.message, call.field, call.key, &value.value)));
  }
  Py_XDECREF(value.kept);
  return end_call(&call, result);
}

/* put_all(owner, field, flags, (key, value, key, value...)) */
GLUE_FUNCTION(glue_put_all) {
  Call call;
  Values entries;
  int64_t flags = 0;
  if (!begin_exact_call(&call, args, count, 4) || !read_int(args[2], &flags)) return NULL;
  if (!read_values(&call, args[3], WITH_KEYS, &entries)) return end_with_values(&entries, NULL);
  const tfn_result status = CALL(tfn_private_put_all(call.message, call.field, (uint32_t)flags,
                                                     entries.values, entries.count));
  return end_with_values(&entries, finish_void_call(status));
}

/* exchange(owner, field, expected, replacement, key): each of the two is () or (value,). */
GLUE_FUNCTION(glue_exchange) {
  Call call;
  Values expected = {0};
  Values replacement = {0};
  if (!check_count(count, 5, 5) || !begin_call(&call, args, count, 4)) return NULL;
  PyObject* result = NULL;
  if (read_values(&call, args[2], NO_KEYS, &expected) &&
      read_values(&call, args[3], NO_KEYS, &replacement)) {
    const tfn_result done = CALL(tfn_private_exchange(
        call.message, call.field, call.key, expected.count > 0 ? expected.values : NULL,
        replacement.count > 0 ? replacement.values : NULL));
    result = finish_call(done, PyBool_FromLong(done > 0));
  }
  return end_call(&call, end_with_values(&expected, end_with_values(&replacement, result)));
}

/* reorder(owner, field, tuple of the values seen, a buffer of as many int64 indexes) */
GLUE_FUNCTION(glue_reorder) {
  Call call;
  Values seen;
  Py_buffer order;
  if (!begin_exact_call(&call, args, count, 4) ||
      PyObject_GetBuffer(args[3], &order, PyBUF_SIMPLE) < 0) {
    return NULL;
  }
  PyObject* result = NULL;
  if (read_values(&call, args[2], NO_KEYS, &seen) &&
      check_count(order.len / (Py_ssize_t)sizeof(int64_t), (Py_ssize_t)seen.count,
                  (Py_ssize_t)seen.count)) {
    const tfn_result done =
        CALL(tfn_private_reorder(call.message, call.field, seen.values, order.buf, seen.count));
    result = finish_call(done, PyBool_FromLong(done > 0));
  }
  PyBuffer_Release(&order);
  return end_with_values(&seen, result);
}

PyMethodDef container_methods[] = {GLUE_METHOD(reorder),      GLUE_METHOD(splice),
                                   GLUE_METHOD(get_slice),    GLUE_METHOD(set_slice),
                                   GLUE_METHOD(delete_slice), GLUE_METHOD(insert),
                                   GLUE_METHOD(put_all),      GLUE_METHOD(exchange),
                                   GLUE_METHOD(key_at),       {0}};
