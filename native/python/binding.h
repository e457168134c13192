/* The glue beside the cffi module. It does what cffi cannot: it makes str and bytes in place, keeps
 * Python objects alive for C++, exports read-only buffers, releases handles in tp_dealloc, and
 * makes the hot calls with no Python frame. */
#pragma once

#include <Python.h>

#include "caller.h"
#include "tfnative/tfnative.h"

#if defined(Py_LIMITED_API) && Py_LIMITED_API < 0x030B0000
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
#define PyBUF_FORMAT 4
#define PyBUF_ND 8
#ifndef Py_bf_getbuffer
#define Py_bf_getbuffer 1
#endif
#endif

/* The headers of Python 3.12 and 3.13.0 take no reference here, because their constants are
 * immortal. One wheel also runs on 3.10 and 3.11, where they are not. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

#define GLUE_FUNCTION(name) \
  static PyObject* name(PyObject* Py_UNUSED(module), PyObject* const* args, Py_ssize_t count)
#define GLUE_METHOD(name) {#name, (PyCFunction)(void (*)(void))glue_##name, METH_FASTCALL, NULL}

/* A call into the library keeps the GIL until it has to wait, or finds that its work is long. */
typedef struct {
  tfn_private_caller state;
  tfn_private_caller** slot;
} Caller;

void* let_go_of_gil(void);
/* places.c */
void place_call(uint64_t finding);

static inline void enter_library(Caller* caller) {
  *caller = (Caller){{let_go_of_gil, NULL, 0, 0}, tfn_private_caller_slot()};
  *caller->slot = &caller->state;
}

/* A callback starts with this. */
static inline void retake_gil(Caller* caller) {
  if (caller->state.saved == NULL) return;
  PyEval_RestoreThread(caller->state.saved);
  caller->state.saved = NULL;
}

static inline tfn_result leave_library(Caller* caller, tfn_result result) {
  *caller->slot = NULL;
  retake_gil(caller);
  if (caller->state.finding != 0) place_call(caller->state.finding);
  return result;
}

#define CALL_AS(caller, call) (enter_library(caller), leave_library((caller), (call)))
#define CALL(call)              \
  __extension__({               \
    Caller own_caller;          \
    CALL_AS(&own_caller, call); \
  })

/* module.c */
PyObject* add_glue(PyObject* module);
extern PyObject *coerce_hook, *naming_hook, *write_name;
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
PyObject* tuple_of(PyObject* const* items, Py_ssize_t count);
/* Returns the type, which lasts for good, or NULL. */
PyTypeObject* add_type(PyObject* module, const char* name, int size, unsigned flags,
                       PyType_Slot* slots);
/* Ends a tp_dealloc. */
void free_instance(PyObject* self);

/* owner.c */
extern PyMethodDef owner_methods[];
extern PyTypeObject *owner_type, *buffer_type;
typedef struct {
  PyObject_HEAD tfn_handle handle;
} Owner;
int add_owner_types(PyObject* module);
/* An instance of `cls` that owns the handle, None for the null handle, or the status raised. */
PyObject* wrap_handle(PyObject* cls, tfn_result handle);
/* The same where `cls` is known to be a class of Owners, and not of Buffers. */
PyObject* new_owner(PyTypeObject* cls, tfn_result handle);
void release_handle(tfn_handle handle);
int is_tracking(void);
int check_owner_class(PyObject* cls);
int read_handle(PyObject* object, tfn_handle* handle);

/* pointer_type.c */
extern PyMethodDef pointer_type_methods[];
int add_pointer_type(PyObject* module);

/* keeper.c */
typedef enum {
  SOURCE_COPY,
  SOURCE_FROZEN,
  SOURCE_MUTABLE,
  SOURCE_COPIED,
  SOURCE_ALIASED
} SourceMode;
/* Borrows an object's buffer. Pass the source to one library call, then to close_source. */
int open_source(PyObject* object, PyObject* mode, tfn_source* source);
int open_source_as(PyObject* object, SourceMode how, tfn_source* source);
void close_source(const tfn_source* source);
/* Lets go of the Python objects that C++ has finished with. */
void drain_keepers(void);

/* contexts.c */
#define ENTER(function) {"__enter__", function, METH_NOARGS, NULL}
#define EXIT(function) {"__exit__", (PyCFunction)(void (*)(void))(function), METH_FASTCALL, NULL}
int add_context_types(PyObject* module);
PyTypeObject* add_context(PyObject* module, const char* name, int size, PyMethodDef* methods,
                          destructor dealloc);
/* Raises RuntimeError. */
PyObject* refuse(const char* reason);

/* window.c */
int add_window_type(PyObject* module);

/* feature_columns.c */
int add_feature_column_types(PyObject* module);

/* locks.c */
int add_lock_types(PyObject* module);
int lock_stream(PyObject* lock);
void unlock_stream(PyObject* lock);

/* accessor_type.c, uncalled.c and fields.c */
int add_accessor_type(PyObject* module);
int add_uncalled_type(PyObject* module);
int add_field_types(PyObject* module);

/* values.c */
/* A proto2 string need not be UTF-8. It then comes back as bytes, as in Google's protobuf. */
PyObject* make_text(const char* data, Py_ssize_t size);

extern PyMethodDef value_methods[], container_methods[], codec_methods[], tensor_methods[],
    loan_methods[], schema_methods[], slice_methods[], dlpack_methods[], construct_methods[],
    input_methods[], output_methods[], lock_methods[];
