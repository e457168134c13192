/* FeatureColumns owns the arrays that Examples are decoded into, from one chunk to the next. It
 * hands each to a Memory, which NumPy or Arrow wraps. Only one thread at a time may use it. */
#include "binding.h"

#include <structmember.h>

#include "records.h"

/* ---- Memory: a writable block from malloc ---- */

typedef struct {
  PyObject_HEAD char* data;
  Py_ssize_t size;
} Memory;

static PyTypeObject* memory_type;

static void memory_dealloc(PyObject* self) {
  free(((Memory*)self)->data);
  free_instance(self);
}

static int memory_get(PyObject* self, Py_buffer* view, int flags) {
  static int64_t nothing;
  const Memory* memory = (Memory*)self;
  void* data = memory->data != NULL ? (void*)memory->data : &nothing;
  return PyBuffer_FillInfo(view, self, data, memory->size, 0, flags);
}

/* The next batch is likely to be much like this one, so its array starts a little larger. */
static PyObject* hand_over(tfn_private_array* array) {
  enum { TOLERATED_WASTE = 256 };
  Memory* memory = (Memory*)PyType_GenericAlloc(memory_type, 0);
  if (memory == NULL) return NULL;
  const size_t size = array->size;
  const int is_wasteful = array->capacity - size > size / 4 + TOLERATED_WASTE;
  char* shrunk = is_wasteful ? realloc(array->data, size + 1) : NULL;
  memory->data = shrunk != NULL ? shrunk : array->data;
  memory->size = (Py_ssize_t)size;
  *array = (tfn_private_array){.expected = size + size / 8};
  return (PyObject*)memory;
}

/* ---- FeatureColumns ---- */

typedef struct {
  PyObject_HEAD Py_buffer plan;
  Py_ssize_t count;
  tfn_private_feature_column* columns;
  /* For each column, how many of its strings hold a bytes object in place of their address. */
  size_t* made;
  Py_ssize_t rows;
  Py_ssize_t input_size;
} FeatureColumns;

static tfn_private_string* strings_of(const FeatureColumns* self, Py_ssize_t index) {
  return (tfn_private_string*)self->columns[index].values.data;
}

static void drop_rows(FeatureColumns* self) {
  for (Py_ssize_t index = 0; index < self->count; ++index) {
    while (self->made[index] > 0)
      Py_DecRef((PyObject*)strings_of(self, index)[--self->made[index]].data);
  }
  self->rows = self->input_size = 0;
}

/* The strings point into a chunk, which does not last as long as the batch. */
static int make_objects(FeatureColumns* self, Py_ssize_t index) {
  tfn_private_string* strings = strings_of(self, index);
  const size_t count = self->columns[index].values.size / sizeof *strings;
  for (size_t* made = &self->made[index]; *made < count; ++*made) {
    tfn_private_string* string = &strings[*made];
    string->data = PyBytes_FromStringAndSize(string->data, (Py_ssize_t)string->size);
    if (string->data == NULL) return 0;
  }
  return 1;
}

static int decode(FeatureColumns* self, tfn_private_run* run) {
  if (self->rows == 0) drop_rows(self);
  Caller caller;
  enter_library(&caller);
  caller.state.saved = let_go_of_gil();
  const tfn_result status = leave_library(
      &caller, tfn_private_decode_examples(self->plan.buf, run, self->columns, self->rows));
  int is_done = status == TFN_OK;
  for (Py_ssize_t index = 0; is_done && index < self->count; ++index)
    is_done = !self->columns[index].has_strings || make_objects(self, index);
  if (!is_done) {
    drop_rows(self);
    if (status != TFN_OK) finish_call(status, NULL);
    return 0;
  }
  self->rows += (Py_ssize_t)run->done;
  for (size_t i = 0; i < run->done; ++i) self->input_size += run->records[i].size;
  return 1;
}

static PyObject* add_between(FeatureColumns* self, const Py_buffer* data, const Py_buffer* spans,
                             int64_t start, int64_t stop) {
  const tfn_private_slice* records = spans->buf;
  int is_inside = 0 <= start && start <= stop && (size_t)stop <= spans->len / sizeof *records;
  for (int64_t i = start; is_inside && i < stop; ++i) {
    is_inside = records[i].start >= 0 && records[i].size >= 0 &&
                records[i].start <= data->len - records[i].size;
  }
  if (!is_inside) return PyErr_Format(PyExc_IndexError, "a span is outside the buffer");
  tfn_private_run run = {data->buf, records + start, stop - start, 0, NULL, 0};
  return decode(self, &run) ? Py_BuildValue("Lz", start + (long long)run.done, run.malformed)
                            : NULL;
}

/* add(data, int64 pairs of start and size, start, stop) -> the first record that was not added,
 * and what is malformed in it or None */
static PyObject* columns_add(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  int64_t start = 0;
  int64_t stop = 0;
  Py_buffer data;
  Py_buffer spans;
  if (!check_count(count, 4, 4) || !read_int(args[2], &start) || !read_int(args[3], &stop) ||
      PyObject_GetBuffer(args[0], &data, PyBUF_SIMPLE) < 0) {
    return NULL;
  }
  PyObject* result = NULL;
  if (PyObject_GetBuffer(args[1], &spans, PyBUF_SIMPLE) == 0) {
    result = add_between((FeatureColumns*)self, &data, &spans, start, stop);
    PyBuffer_Release(&spans);
  }
  PyBuffer_Release(&data);
  return result;
}

/* finish() -> the count of rows. Each array can then be taken once, until `add` starts anew. */
static PyObject* columns_finish(PyObject* self, PyObject* Py_UNUSED(nothing)) {
  const Py_ssize_t rows = ((FeatureColumns*)self)->rows;
  ((FeatureColumns*)self)->rows = 0;
  return PyLong_FromSsize_t(rows);
}

/* Gives -1 after an error. */
static Py_ssize_t finished_column(PyObject* self, PyObject* number) {
  int64_t index = 0;
  if (!read_int(number, &index)) return -1;
  const FeatureColumns* columns = (FeatureColumns*)self;
  if (columns->rows == 0 && index >= 0 && index < columns->count) return index;
  refuse("there is no such finished column");
  return -1;
}

static PyObject* take_array(PyObject* self, PyObject* number, size_t offset) {
  const Py_ssize_t index = finished_column(self, number);
  if (index < 0) return NULL;
  tfn_private_feature_column* column = &((FeatureColumns*)self)->columns[index];
  if (column->has_strings && offset == offsetof(tfn_private_feature_column, values))
    return refuse("these values are strings");
  return hand_over((tfn_private_array*)((char*)column + offset));
}

/* Each of these takes a column's index, and gives the Memory of the array with that name. */
#define FOR_EACH_ARRAY(DO) DO(values) DO(joined) DO(splits) DO(present) DO(steps) DO(has_steps)
#define DEFINE_TAKER(name)                                                       \
  static PyObject* take_##name(PyObject* self, PyObject* number) {               \
    return take_array(self, number, offsetof(tfn_private_feature_column, name)); \
  }
#define TAKER_METHOD(name) {#name, take_##name, METH_O, NULL},
FOR_EACH_ARRAY(DEFINE_TAKER)

static PyObject* columns_list_count(PyObject* self, PyObject* number) {
  const Py_ssize_t index = finished_column(self, number);
  return index < 0 ? NULL : PyLong_FromLongLong(((FeatureColumns*)self)->columns[index].list_count);
}

static PyObject* columns_string_count(PyObject* self, PyObject* number) {
  const Py_ssize_t index = finished_column(self, number);
  return index < 0 ? NULL : PyLong_FromSize_t(((FeatureColumns*)self)->made[index]);
}

/* strings(index) -> a list of bytes */
static PyObject* columns_strings(PyObject* object, PyObject* number) {
  FeatureColumns* self = (FeatureColumns*)object;
  const Py_ssize_t index = finished_column(object, number);
  PyObject* list = index < 0 ? NULL : PyList_New((Py_ssize_t)self->made[index]);
  while (list != NULL && self->made[index] > 0) {
    const size_t last = --self->made[index];
    PyList_SetItem(list, (Py_ssize_t)last, (PyObject*)strings_of(self, index)[last].data);
  }
  return list;
}

/* move_strings(index, a new NumPy array of `string_count` objects) */
static PyObject* columns_move_strings(PyObject* object, PyObject* const* args, Py_ssize_t count) {
  FeatureColumns* self = (FeatureColumns*)object;
  const Py_ssize_t index = check_count(count, 2, 2) ? finished_column(object, args[0]) : -1;
  Py_buffer target;
  if (index < 0 || PyObject_GetBuffer(args[1], &target, PyBUF_WRITABLE | PyBUF_FORMAT) < 0)
    return NULL;
  PyObject** slots = (PyObject**)target.buf;
  const size_t made = self->made[index];
  const int fits = strcmp(target.format, "O") == 0 && (size_t)target.len == made * sizeof *slots;
  if (fits) {
    const tfn_private_string* strings = strings_of(self, index);
    self->made[index] = 0;
    for (size_t i = 0; i < made; ++i) {
      Py_XDECREF(slots[i]);
      slots[i] = (PyObject*)strings[i].data;
    }
  }
  PyBuffer_Release(&target);
  return fits ? Py_NewRef(Py_None) : refuse("the array does not fit these strings");
}

/* FeatureColumns(the buffer of a plan's tfn_private_state, its count of features) */
static PyObject* columns_new(PyTypeObject* type, PyObject* args, PyObject* Py_UNUSED(keywords)) {
  PyObject* plan = NULL;
  Py_ssize_t count = 0;
  if (!PyArg_ParseTuple(args, "On", &plan, &count)) return NULL;
  FeatureColumns* self = (FeatureColumns*)PyType_GenericAlloc(type, 0);
  if (self == NULL) return NULL;
  self->columns = PyMem_Calloc(count, sizeof *self->columns);
  self->made = PyMem_Calloc(count, sizeof *self->made);
  if (self->columns == NULL || self->made == NULL) {
    PyErr_NoMemory();
  } else if (PyObject_GetBuffer(plan, &self->plan, PyBUF_SIMPLE) == 0) {
    self->count = count;
    return (PyObject*)self;
  }
  Py_DECREF(self);
  return NULL;
}

#define FREE_ARRAY(name) free(self->columns[index].name.data);

static void columns_dealloc(PyObject* object) {
  FeatureColumns* self = (FeatureColumns*)object;
  drop_rows(self);
  for (Py_ssize_t index = 0; index < self->count; ++index) {
    FOR_EACH_ARRAY(FREE_ARRAY)
  }
  PyMem_Free(self->columns);
  PyMem_Free(self->made);
  PyBuffer_Release(&self->plan);
  free_instance(object);
}

int add_feature_column_types(PyObject* module) {
  static PyMethodDef methods[] = {
      {"add", (PyCFunction)(void (*)(void))columns_add, METH_FASTCALL, NULL},
      {"finish", columns_finish, METH_NOARGS, NULL},
      {"list_count", columns_list_count, METH_O, NULL},
      {"string_count", columns_string_count, METH_O, NULL},
      {"strings", columns_strings, METH_O, NULL},
      {"move_strings", (PyCFunction)(void (*)(void))columns_move_strings, METH_FASTCALL, NULL},
      FOR_EACH_ARRAY(TAKER_METHOD){0}};
  static PyMemberDef members[] = {
      {"rows", T_PYSSIZET, offsetof(FeatureColumns, rows), READONLY, NULL},
      {"input_size", T_PYSSIZET, offsetof(FeatureColumns, input_size), READONLY, NULL},
      {0}};
  PyType_Slot slots[] = {{Py_tp_new, (void*)columns_new},
                         {Py_tp_dealloc, (void*)columns_dealloc},
                         {Py_tp_methods, methods},
                         {Py_tp_members, members},
                         {0}};
  PyType_Slot memory_slots[] = {
      {Py_tp_dealloc, (void*)memory_dealloc}, {Py_bf_getbuffer, (void*)memory_get}, {0}};
  memory_type = add_type(module, "tfnative.Memory", sizeof(Memory),
                         Py_TPFLAGS_DISALLOW_INSTANTIATION, memory_slots);
  if (memory_type == NULL) return -1;
  return add_type(module, "tfnative.FeatureColumns", sizeof(FeatureColumns), 0, slots) ? 0 : -1;
}
