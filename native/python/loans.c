/* Borrowing a host's message for as long as a Python object lives. */
#include "binding.h"

/* borrow(cls, type_id, address, flags, keeper or None): the keeper is any object with a buffer. */
GLUE_FUNCTION(glue_borrow) {
  int64_t type = 0, flags = 0;
  if (!check_count(count, 5, 5) || !read_int(args[1], &type) || !read_int(args[3], &flags)) {
    return NULL;
  }
  void* address = PyLong_AsVoidPtr(args[2]);
  if (address == NULL && PyErr_Occurred()) return NULL;
  OpenSource kept = {0};
  if (args[4] != Py_None && !open_source_as(args[4], SOURCE_FROZEN, &kept)) return NULL;
  return wrap_handle(args[0], CALL(tfn_borrow((int32_t)type, address, (uint32_t)flags,
                                              kept.bytes.release, kept.bytes.context)));
}

PyMethodDef loan_methods[] = {GLUE_METHOD(borrow), {0}};
