/* What each kind of accessor does. */
#include "accessors.h"
#include "containers.h"

static tfn_handle handle_of(PyObject* self) { return ((Owner*)self)->handle; }

/* Found late, because classes refer to each other. The result is borrowed. */
static PyObject* class_of(Accessor* accessor) {
  PyObject* known = atomic_load_explicit(&accessor->cls, memory_order_acquire);
  if (known != NULL) return known;
  PyObject* found = PyObject_CallNoArgs(accessor->find_class);
  if (found != NULL && (!accessor->holds_messages || check_owner_class(found)) &&
      atomic_compare_exchange_strong(&accessor->cls, &known, found)) {
    return found;
  }
  Py_XDECREF(found);
  return known;
}

PyObject* read_at(Accessor* accessor, tfn_handle message, const tfn_value* key) {
  if (accessor->find_class == Py_None) return read_scalar(message, accessor->number, key);
  PyObject* cls = class_of(accessor);
  if (cls == NULL) return NULL;
  if (accessor->holds_messages) {
    return new_owner((PyTypeObject*)cls,
                     CALL(tfn_child(message, accessor->number, key, accessor->flags)));
  }
  PyObject* number = read_scalar(message, accessor->number, key);
  if (number == NULL) return NULL;
  PyObject* member = PyDict_GetItemWithError(cls, number); /* the dict never changes */
  member = member != NULL || PyErr_Occurred() ? Py_XNewRef(member) : PyObject_GetItem(cls, number);
  Py_DECREF(number);
  return member;
}

PyObject* read_field(Accessor* accessor, tfn_handle message, PyObject* key) {
  Argument given = {.kept = NULL};
  PyObject* value = read_value(key, &given) ? read_at(accessor, message, &given.value) : NULL;
  Py_XDECREF(given.kept);
  return value;
}

PyObject* read_next_child(Accessor* accessor, tfn_handle message, int64_t index) {
  PyObject* cls = class_of(accessor);
  if (cls == NULL) return NULL;
  const tfn_handle child =
      CALL(tfn_private_next_child(message, accessor->number, index, accessor->flags));
  return child != 0 ? new_owner((PyTypeObject*)cls, child) : NULL;
}

#define ROLE(name)                                                     \
  static PyObject* name(Accessor* accessor, PyObject* self,            \
                        __attribute__((unused)) PyObject* const* args, \
                        __attribute__((unused)) Py_ssize_t count)

/* (...): whatever the accessor's Python function takes. */
ROLE(role_python) {
  return PyObject_CallFunctionObjArgs(accessor->function, self, count > 0 ? args[0] : NULL,
                                      count > 1 ? args[1] : NULL, NULL);
}

/* ([key]): with no key, a repeated field or a map gives its live container. */
ROLE(role_get) {
  if (accessor->delegated != Py_None &&
      PyObject_TypeCheck(self, (PyTypeObject*)accessor->delegated)) {
    return role_python(accessor, self, args, count);
  }
  if (count == 0 && accessor->container != Py_None) return new_field(accessor, handle_of(self));
  return count == 0 ? read_at(accessor, handle_of(self), NULL)
                    : read_field(accessor, handle_of(self), args[0]);
}

/* ([key]) */
ROLE(role_has) {
  Argument key = {.kept = NULL};
  PyObject* result = NULL;
  if (count == 0 || read_value(args[0], &key)) {
    const tfn_result has =
        CALL(tfn_has(handle_of(self), accessor->number, count > 0 ? &key.value : NULL));
    result = finish_call(has, PyBool_FromLong(has > 0));
  }
  Py_XDECREF(key.kept);
  return result;
}

ROLE(role_size) {
  const tfn_result size = CALL(tfn_size(handle_of(self), accessor->number));
  return size >= 0 ? PyLong_FromLongLong(size) : finish_call(size, NULL);
}

static PyObject* finish_change(const Accessor* accessor, PyObject* self, tfn_result status) {
  return finish_call(status, Py_NewRef(accessor->returns_self ? self : Py_None));
}

static int read_new_value(const Accessor* accessor, PyObject* self, PyObject* object,
                          Argument* argument) {
  if (!accessor->text_is_bytes || !PyUnicode_Check(object))
    return read_value_for(handle_of(self), accessor->number, object, argument);
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(object, &size);
  argument->value = (tfn_value){.kind = TFN_BYTES, .data = data, .size = (size_t)size};
  return data != NULL;
}

/* ([key, ]value) */
ROLE(role_set) {
  Argument key = {.kept = NULL};
  Argument value = {.kept = NULL};
  PyObject* result = NULL;
  if ((count == 1 || read_value(args[0], &key)) &&
      read_new_value(accessor, self, args[count - 1], &value)) {
    result = finish_change(accessor, self,
                           CALL(tfn_set(handle_of(self), accessor->number,
                                        count > 1 ? &key.value : NULL, &value.value)));
  }
  Py_XDECREF(key.kept);
  Py_XDECREF(value.kept);
  return result;
}

/* (value) */
ROLE(role_add) {
  Argument value = {.kept = NULL};
  PyObject* result = NULL;
  if (read_new_value(accessor, self, args[0], &value)) {
    result = finish_change(
        accessor, self,
        CALL(tfn_splice(handle_of(self), accessor->number, TFN_END, 0, &value.value, 1)));
  }
  Py_XDECREF(value.kept);
  return result;
}

ROLE(role_add_child) {
  PyObject* cls = class_of(accessor);
  if (cls == NULL) return NULL;
  return new_owner((PyTypeObject*)cls, CALL(tfn_add_child(handle_of(self), accessor->number,
                                                          TFN_END, accessor->flags)));
}

int choose_role(Accessor* accessor, const char* name) {
  static const struct {
    const char* name;
    Role role;
    Py_ssize_t least, most;
  } roles[] = {{"get", role_get, 0, 1},      {"has", role_has, 0, 1},
               {"size", role_size, 0, 0},    {"set", role_set, 1, 2},
               {"add", role_add, 1, 1},      {"add_child", role_add_child, 0, 0},
               {"python", role_python, 0, 2}};
  for (size_t i = 0; i < sizeof roles / sizeof roles[0]; ++i) {
    if (strcmp(name, roles[i].name) == 0 && accessor->least >= roles[i].least &&
        accessor->most <= roles[i].most)
      accessor->role = roles[i].role;
  }
  return accessor->role != NULL && (accessor->role != role_add_child || accessor->holds_messages);
}
