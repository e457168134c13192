/* Many strings out of one buffer, for the calls that give whole columns. */
#include "binding.h"

/* A column of text often has few distinct values, such as ops, so recent short ones are shared. */
enum { RECENT_COUNT = 64, SHORT_TEXT = 32 };
typedef struct {
  const char* data;
  Py_ssize_t size;
  PyObject* text; /* borrowed from the list */
} Recent;

static PyObject* make_shared_text(const char* data, Py_ssize_t size, Recent* recents) {
  if (size == 0 || size > SHORT_TEXT) return make_text(data, size);
  const unsigned char first = data[0];
  const unsigned char last = data[size - 1];
  Recent* recent = &recents[(size * 7 + first * 3L + last) % RECENT_COUNT];
  if (recent->size == size && memcmp(recent->data, data, size) == 0) return Py_NewRef(recent->text);
  *recent = (Recent){data, size, make_text(data, size)};
  return recent->text;
}

static PyObject* make_slices(const Py_buffer* data, const Py_buffer* spans, int as_text) {
  Recent recents[RECENT_COUNT] = {0};
  int64_t span[2];
  const Py_ssize_t count = spans->len / (Py_ssize_t)sizeof span;
  PyObject* list = PyList_New(count);
  for (Py_ssize_t i = 0; list != NULL && i < count; ++i) {
    memcpy(span, (const char*)spans->buf + i * sizeof span, sizeof span);
    const int64_t start = span[0];
    const int64_t size = span[1];
    PyObject* slice = NULL;
    if (start < 0 || size < 0 || start > data->len - size) {
      PyErr_Format(PyExc_IndexError, "span %zd is outside the buffer", i);
    } else {
      const char* bytes = (const char*)data->buf + start;
      slice =
          as_text ? make_shared_text(bytes, size, recents) : PyBytes_FromStringAndSize(bytes, size);
    }
    if (slice == NULL || PyList_SetItem(list, i, slice) < 0) Py_CLEAR(list);
  }
  return list;
}

/* slices(data, int64 pairs of start and size, as_text) -> a list of bytes or of str */
GLUE_FUNCTION(glue_slices) {
  Py_buffer data;
  Py_buffer spans;
  if (!check_count(count, 3, 3) || PyObject_GetBuffer(args[0], &data, PyBUF_SIMPLE) < 0)
    return NULL;
  PyObject* list = NULL;
  if (PyObject_GetBuffer(args[1], &spans, PyBUF_SIMPLE) == 0) {
    list = make_slices(&data, &spans, args[2] == Py_True);
    PyBuffer_Release(&spans);
  }
  PyBuffer_Release(&data);
  return list;
}

PyMethodDef slice_methods[] = {GLUE_METHOD(slices), {0}};
