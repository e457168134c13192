/* The glue beside the cffi module. It does what cffi cannot: it makes str and bytes in place, keeps
 * Python objects alive for C++, exports read-only buffers, and releases handles in tp_dealloc. */
#pragma once

#include <Python.h>

#include "tfnative/tfnative.h"

#if Py_LIMITED_API + 0 < 0x030B0000
/* The stable ABI names these from 3.11. Python 3.10 has them too, with the same layout. */
typedef struct {
  void* buf;
  PyObject* obj;
  Py_ssize_t len, itemsize;
  int readonly, ndim;
  char* format;
  Py_ssize_t *shape, *strides, *suboffsets;
  void* internal;
} Py_buffer;
PyAPI_FUNC(int) PyObject_GetBuffer(PyObject*, Py_buffer*, int);
PyAPI_FUNC(void) PyBuffer_Release(Py_buffer*);
PyAPI_FUNC(int) PyBuffer_FillInfo(Py_buffer*, PyObject*, void*, Py_ssize_t, int, int);
#define PyBUF_SIMPLE 0
#define PyBUF_WRITABLE 1
#ifndef Py_bf_getbuffer
#define Py_bf_getbuffer 1
#endif
#endif

#define GLUE_FUNCTION(name) \
  static PyObject* name(PyObject* Py_UNUSED(module), PyObject* const* args, Py_ssize_t count)
#define GLUE_METHOD(name) {#name, (PyCFunction)(void (*)(void))glue_##name, METH_FASTCALL, NULL}

/* Below this many bytes, work is quicker than handing the GIL to another thread and back. */
#define WORTH_RELEASING_GIL (32 << 10)

/* module.c */
PyObject* add_glue(PyObject* module);
extern PyObject* coerce_hook;
/* Ends every call into the library: raises if `result` is a status, else returns `value`, which it
 * steals. */
PyObject* finish_call(tfn_result result, PyObject* value);
/* The same for a new handle, which it releases if `value`, its number, could not be made. */
PyObject* finish_new_handle(tfn_handle handle, PyObject* value);
PyObject* finish_void_call(tfn_result result);
int check_count(Py_ssize_t count, Py_ssize_t least, Py_ssize_t most);
int read_int(PyObject* object, int64_t* number);
/* Steals `item`, which may be NULL after a failure. */
int append_new(PyObject* list, PyObject* item);

/* owner.c */
extern PyMethodDef owner_methods[];
extern PyTypeObject *owner_type, *buffer_type;
typedef struct {
  PyObject_HEAD tfn_handle handle;
  PyObject* handle_object;
} Owner;
int add_owner_types(PyObject* module);
/* An instance of `cls` that owns the handle, None for the null handle, or the status raised. */
PyObject* wrap_handle(PyObject* cls, tfn_result handle);
int read_handle(PyObject* object, tfn_handle* handle);

/* keeper.c */
typedef enum { SOURCE_COPY = 0, SOURCE_FROZEN = 1, SOURCE_MUTABLE = 2 } SourceMode;
/* Borrows an object's buffer. Pass the source to one library call, then to close_source. */
int open_source(PyObject* object, PyObject* mode, tfn_source* source);
void close_source(const tfn_source* source);
/* Lets go of the Python objects that C++ has finished with. */
void drain_keepers(void);

/* contexts.c */
int add_context_types(PyObject* module);

/* values.c */
/* A proto2 string need not be UTF-8. It then comes back as bytes, as in Google's protobuf. */
PyObject* make_text(const char* data, Py_ssize_t size);

extern PyMethodDef value_methods[], container_methods[], codec_methods[], loan_methods[],
    slice_methods[], dlpack_methods[];
