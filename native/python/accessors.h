/* An Accessor is one method of a message class, such as `name` or `set_name`, for either API; or
 * any other getter that Python implements. */
#pragma once

#include <stdatomic.h>

#include "values.h"

#if defined(Py_LIMITED_API) && Py_LIMITED_API < 0x030C0000
/* The stable ABI names these from 3.12. Python 3.10 and 3.11 have them too, with the same values.
 */
#undef Py_TPFLAGS_HAVE_VECTORCALL
#define Py_TPFLAGS_HAVE_VECTORCALL (1UL << 11)
#endif
#define ARGUMENT_COUNT(flagged) ((Py_ssize_t)((flagged) & (SIZE_MAX >> 1)))
typedef PyObject* (*Vectorcall)(PyObject*, PyObject* const*, size_t, PyObject*);

typedef struct Accessor Accessor;
typedef PyObject* (*Role)(Accessor* accessor, PyObject* self, PyObject* const* args,
                          Py_ssize_t count);

struct Accessor {
  PyObject_HEAD Vectorcall vectorcall;
  Role role;
  PyTypeObject* owner; /* `self` must be one of these */
  int32_t number;
  uint32_t flags;         /* of the handles that it makes */
  Py_ssize_t least, most; /* arguments */
  int is_getter;
  int is_map;
  int holds_messages;
  int returns_self;
  int text_is_bytes;      /* a str stands for its UTF-8 */
  PyObject* description;  /* a Description, which has its names and words its errors */
  PyObject* find_class;   /* gives the class of messages or the members of an enum; or None */
  _Atomic(PyObject*) cls; /* what that gave */
  PyObject* container;    /* a subclass of Field, or None */
  PyObject* info;
  PyObject* delegated; /* a class whose instances go to `function`, or None */
  PyObject* function;  /* Python's part of the work, or None */
};

extern PyTypeObject *accessor_type, *field_type;

/* accessor_type.c */
/* Unless `self` is NULL, it goes before `args`. */
PyObject* call_with_tuple(Accessor* accessor, PyObject* self, PyObject* args, PyObject* keywords);
PyObject* call_unusually(Accessor* accessor, PyObject* self, PyObject* const* args,
                         Py_ssize_t count, PyObject* names);
/* `self` must be of the accessor's class. */
static inline PyObject* call_accessor(Accessor* accessor, PyObject* self, PyObject* const* args,
                                      Py_ssize_t count, PyObject* names) {
  return names == NULL && count >= accessor->least && count <= accessor->most
             ? accessor->role(accessor, self, args, count)
             : call_unusually(accessor, self, args, count, names);
}

/* uncalled.c */
PyObject* new_uncalled(Accessor* accessor, PyObject* self);

/* roles.c */
int choose_role(Accessor* accessor, const char* name);
/* NULL, with no error, past the end. */
PyObject* read_next_child(Accessor* accessor, tfn_handle message, int64_t index);
/* One value of the accessor's field. For a singular one, read_at takes a NULL key. */
PyObject* read_field(Accessor* accessor, tfn_handle message, PyObject* key);
PyObject* read_at(Accessor* accessor, tfn_handle message, const tfn_value* key);

/* fields.c */
PyObject* new_field(Accessor* accessor, tfn_handle message);
