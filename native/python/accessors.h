/* An Accessor is one method of a message class, such as `name` or `set_name`, for either API. */
#pragma once

#include <stdatomic.h>

#include "values.h"

typedef struct Accessor Accessor;
typedef PyObject* (*Role)(Accessor* accessor, PyObject* self, PyObject* const* args,
                          Py_ssize_t count);

struct Accessor {
  PyObject_HEAD Role role;
  int32_t number;
  uint32_t flags;         /* of the handles that it makes */
  Py_ssize_t least, most; /* arguments */
  int is_map;
  int holds_messages;
  int returns_self;
  PyObject* bind;         /* puts keyword arguments in order, or raises */
  PyObject* find_class;   /* gives the class of messages or the members of an enum; or None */
  _Atomic(PyObject*) cls; /* what that gave */
  PyObject* container;    /* a subclass of Field, or None */
  PyObject* info;
  PyTypeObject* delegated; /* or NULL; its instances are read by `delegate` */
  PyObject* delegate;
};

extern PyTypeObject *accessor_type, *field_type;

/* `self` must be an Owner. */
PyObject* call_accessor(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords,
                        Accessor* accessor);
/* One value of the accessor's field. For a singular one, read_at takes a NULL key. */
PyObject* read_field(Accessor* accessor, tfn_handle message, PyObject* key);
PyObject* read_at(Accessor* accessor, tfn_handle message, const tfn_value* key);

/* fields.c */
PyObject* new_field(Accessor* accessor, tfn_handle message);
