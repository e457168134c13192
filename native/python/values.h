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

int read_value(PyObject* object, Argument* argument);
PyObject* make_value(const tfn_value* value);
/* A visitor of scalars. */
int32_t append_value(void* list, const tfn_value* value);
/* Reads the owner, the field and, if it follows the `required` arguments, the key. */
int begin_call(Call* call, PyObject* const* args, Py_ssize_t count, Py_ssize_t required);
PyObject* end_call(const Call* call, PyObject* result);
