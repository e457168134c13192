/* A constructor's dicts and lists, flattened for one call into the library. */
#include "construct.h"

#include "descriptors.h"
#include "values.h"

enum { ON_STACK = 64, DEEPEST = 256 };

/* It keeps each value's object, because the GIL may be given up while the library reads them. */
typedef struct {
  Py_ssize_t count, room;
  int may_take_arrays; /* only a loaded type has elements that are payloads */
  tfn_value* values;
  PyObject** kept;
  tfn_value first_values[ON_STACK];
  PyObject* first_kept[ON_STACK];
} Flat;

static int grow(Flat* flat) {
  const Py_ssize_t room = 4 * flat->room;
  tfn_value* values = PyMem_Malloc(room * (sizeof(tfn_value) + sizeof(PyObject*)));
  if (values == NULL) return PyErr_NoMemory() != NULL;
  memcpy(values, flat->values, flat->count * sizeof(tfn_value));
  flat->kept =
      (PyObject**)memcpy(values + room, (void*)flat->kept, flat->count * sizeof(PyObject*));
  if (flat->values != flat->first_values) PyMem_Free(flat->values);
  flat->values = values;
  flat->room = room;
  return 1;
}

/* A container that no other thread changes while it is read. */
static PyObject* steady(PyObject* object) {
#ifdef Py_GIL_DISABLED
  if (PyDict_CheckExact(object)) return PyDict_Copy(object);
  if (PyList_CheckExact(object)) return PyList_AsTuple(object);
#endif
  return Py_NewRef(object);
}

static int flatten(Flat* flat, PyObject* given, int depth);

/* Adds a contiguous NumPy array of plain numbers. For any other, it gives 0 with no error. */
static int flatten_array(Flat* flat, PyObject* array) {
  if (flat->count == flat->room && !grow(flat)) return 0;
  PyObject* view = PyMemoryView_FromObject(array); /* so that the array cannot be resized */
  Py_buffer memory;
  if (view == NULL || PyObject_GetBuffer(view, &memory, PyBUF_ND | PyBUF_FORMAT) < 0) {
    Py_XDECREF(view);
    if (!PyErr_ExceptionMatches(PyExc_MemoryError)) PyErr_Clear();
    return 0;
  }
  const int is_plain = strlen(memory.format) == 1 && strchr("?bBhHiIlLqQefd", memory.format[0]);
  flat->kept[flat->count] = view;
  flat->values[flat->count++] =
      (tfn_value){.kind = TFN_PRIVATE_ARRAY, .data = memory.buf, .size = (size_t)memory.len};
  PyBuffer_Release(&memory);
  return is_plain;
}

/* These two give how many items they added, or -1. */
static Py_ssize_t flatten_dict(Flat* flat, PyObject* dict, int depth) {
  PyObject *key = NULL, *value = NULL;
  Py_ssize_t count = 0;
  for (Py_ssize_t position = 0; count >= 0 && PyDict_Next(dict, &position, &key, &value);) {
    Py_INCREF(value);
    count = flatten(flat, key, depth) && flatten(flat, value, depth) ? count + 1 : -1;
    Py_DECREF(value);
  }
  return count;
}

static Py_ssize_t flatten_list(Flat* flat, PyObject* list, int depth) {
  const int is_list = PyList_CheckExact(list);
  Py_ssize_t count = 0;
  for (; count < Py_SIZE(list); ++count) {
    PyObject* item = is_list ? PyList_GetItem(list, count) : PyTuple_GetItem(list, count);
    const int is_array = flat->may_take_arrays && (PyObject*)Py_TYPE(item) == array_type;
    if (!(is_array ? flatten_array(flat, item) : flatten(flat, item, depth))) return -1;
  }
  return count;
}

/* Gives 0 after an error, and also for an object that takes the slow way. */
static int flatten(Flat* flat, PyObject* given, int depth) {
  if (depth > DEEPEST || (flat->count == flat->room && !grow(flat))) return 0;
  PyObject* object = steady(given);
  if (object == NULL) return 0;
  const Py_ssize_t index = flat->count++;
  flat->kept[index] = object;
  Argument argument = {{.kind = TFN_PRIVATE_NONE}, NULL};
  if (PyDict_CheckExact(object)) {
    argument.value =
        (tfn_value){.kind = TFN_PRIVATE_DICT, .integer = flatten_dict(flat, object, depth + 1)};
    if (argument.value.integer < 0) return 0;
  } else if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) {
    argument.value =
        (tfn_value){.kind = TFN_PRIVATE_LIST, .integer = flatten_list(flat, object, depth + 1)};
    if (argument.value.integer < 0) return 0;
  } else if (object != Py_None) {
    const int is_read = (PyUnicode_CheckExact(object) || is_plain(object)) &&
                        read_value(object, &argument) && argument.kept == NULL;
    Py_XDECREF(argument.kept);
    if (!is_read) return 0;
  }
  flat->values[index] = argument.value;
  return 1;
}

/* construct(cls, type id, fields): None unless every value is plain and suits its field */
GLUE_FUNCTION(glue_construct) {
  int64_t type = 0;
  if (!check_count(count, 3, 3) || !check_owner_class(args[0]) || !read_int(args[1], &type))
    return NULL;
  if (PyDict_Size(args[2]) == 0)
    return new_owner((PyTypeObject*)args[0], CALL(tfn_new((int32_t)type, 0)));
  Flat flat;
  flat.count = 0;
  flat.may_take_arrays = type >= tfn_private_built_in_types();
  flat.room = ON_STACK;
  flat.values = flat.first_values;
  flat.kept = flat.first_kept;
  const tfn_result message =
      !PyErr_Occurred() && flatten(&flat, args[2], 0)
          ? CALL(tfn_private_construct((int32_t)type, flat.values, (size_t)flat.count, 0))
          : 0;
  PyObject* result = PyErr_Occurred() ? NULL : new_owner((PyTypeObject*)args[0], message);
  for (Py_ssize_t i = 0; i < flat.count; ++i) Py_DECREF(flat.kept[i]);
  if (flat.values != flat.first_values) PyMem_Free(flat.values);
  return result;
}

PyMethodDef construct_methods[] = {GLUE_METHOD(construct), {0}};
