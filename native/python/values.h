/* Python objects as the keys and values of field calls. */
#pragma once

#include "binding.h"

/* `kept` holds what `value` points into, when that is not the caller's own object. */
typedef struct {
  tfn_value value;
  PyObject* kept;
} Argument;

typedef struct {
  tfn_handle message;
  int32_t field;
  const tfn_value* key;
  Argument key_argument;
} Call;

/* Whether it becomes a value with no Python code run. */
int is_plain(PyObject* object);
int read_value(PyObject* object, Argument* argument);
extern PyObject* array_type; /* NumPy's */
/* Reads a value that is to go into a field, where an array may stand for its bytes. */
int read_value_for(tfn_handle message, int32_t field, PyObject* object, Argument* argument);
PyObject* make_value(const tfn_value* value);
PyObject* read_scalar(tfn_handle message, int32_t field, const tfn_value* key);
/* A list of a repeated field's scalars, or of a map's keys. */
PyObject* read_scalars(tfn_handle message, int32_t field);

/* Makes a list of what a call visits with `collect`. Handles get owners of the class `cls`. */
typedef struct {
  Caller caller;
  PyObject* list;
  PyObject* cls;
} Collector;

int32_t collect(void* collector, const tfn_value* value);
int32_t collect_handle(void* collector, tfn_handle handle);
int begin_collecting(Collector* collector, PyObject* cls);
PyObject* end_collecting(Collector* collector, tfn_result status);
#define COLLECT(collector, cls, call)                                     \
  (begin_collecting((collector), (cls))                                   \
       ? end_collecting((collector), CALL_AS(&(collector)->caller, call)) \
       : NULL)

/* Reads the owner, the field and, if it follows the `required` arguments, the key. */
int begin_call(Call* call, PyObject* const* args, Py_ssize_t count, Py_ssize_t required);
PyObject* end_call(const Call* call, PyObject* result);
