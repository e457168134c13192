/* Many strings out of one buffer and into one, for whole columns and string tensors. */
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

/* `spans` is pairs of start and size or, if `adjoining`, offsets: one more than there are strings.
 */
static PyObject* make_slices(const Py_buffer* data, const Py_buffer* spans, int as_text,
                             int adjoining) {
  Recent recents[RECENT_COUNT] = {0};
  int64_t span[2];
  const Py_ssize_t stride = adjoining ? sizeof *span : sizeof span;
  const Py_ssize_t count = spans->len / stride - adjoining;
  PyObject* list = PyList_New(count);
  for (Py_ssize_t i = 0; list != NULL && i < count; ++i) {
    memcpy(span, (const char*)spans->buf + i * stride, sizeof span);
    const int64_t start = span[0];
    const int64_t size = adjoining ? (int64_t)((uint64_t)span[1] - start) : span[1];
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

static PyObject* slices_of(PyObject* const* args, int as_text, int adjoining) {
  Py_buffer data;
  Py_buffer spans;
  if (PyObject_GetBuffer(args[0], &data, PyBUF_SIMPLE) < 0) return NULL;
  PyObject* list = NULL;
  if (PyObject_GetBuffer(args[1], &spans, PyBUF_SIMPLE) == 0) {
    list = make_slices(&data, &spans, as_text, adjoining);
    PyBuffer_Release(&spans);
  }
  PyBuffer_Release(&data);
  return list;
}

/* slices(data, int64 pairs of start and size, as_text) -> a list of bytes or of str */
GLUE_FUNCTION(glue_slices) {
  return check_count(count, 3, 3) ? slices_of(args, args[2] == Py_True, 0) : NULL;
}

/* split_strings(data, int64 offsets) -> a list of bytes */
GLUE_FUNCTION(glue_split_strings) {
  return check_count(count, 2, 2) ? slices_of(args, 0, 1) : NULL;
}

static const char* bytes_of(PyObject* string, Py_ssize_t* size) {
  char* data = NULL;
  if (PyBytes_CheckExact(string) || PyBytes_Check(string))
    return PyBytes_AsStringAndSize(string, &data, size) == 0 ? data : NULL;
  return PyUnicode_Check(string) ? PyUnicode_AsUTF8AndSize(string, size) : NULL;
}

typedef struct {
  const char* data;
  Py_ssize_t size;
} Text;

static PyObject* joined(const Text* texts, Py_ssize_t count, Py_ssize_t total) {
  const Py_ssize_t start = (count + 1) * (Py_ssize_t)sizeof(int64_t);
  PyObject* result = PyBytes_FromStringAndSize(NULL, start + total);
  if (result == NULL) return NULL;
  char* target = PyBytes_AsString(result);
  int64_t end = 0;
  memcpy(target, &end, sizeof end);
  PyThreadState* state = start + total >= TFN_PRIVATE_LONG_WORK ? PyEval_SaveThread() : NULL;
  for (Py_ssize_t i = 0; i < count; ++i) {
    memcpy(target + start + end, texts[i].data, texts[i].size);
    end += texts[i].size;
    memcpy(target + (i + 1) * sizeof end, &end, sizeof end);
  }
  if (state != NULL) PyEval_RestoreThread(state);
  return result;
}

/* join_strings(a list that nothing else holds) -> DT_STRING data, as tfn_tensor describes it; or
 * None unless each is bytes or valid text */
GLUE_FUNCTION(glue_join_strings) {
  const Py_ssize_t strings = check_count(count, 1, 1) ? PyList_Size(args[0]) : -1;
  if (strings < 0) return NULL;
  Text* texts = PyMem_Malloc(strings * sizeof(Text));
  if (texts == NULL) return PyErr_NoMemory();
  Py_ssize_t found = 0;
  Py_ssize_t total = 0;
  for (; found < strings; total += texts[found++].size) {
    texts[found].data = bytes_of(PyList_GetItem(args[0], found), &texts[found].size);
    if (texts[found].data == NULL) break;
  }
  if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_UnicodeError)) PyErr_Clear();
  PyObject* result = PyErr_Occurred()  ? NULL
                     : found < strings ? Py_NewRef(Py_None)
                                       : joined(texts, strings, total);
  PyMem_Free(texts);
  return result;
}

PyMethodDef slice_methods[] = {
    GLUE_METHOD(slices), GLUE_METHOD(split_strings), GLUE_METHOD(join_strings), {0}};
