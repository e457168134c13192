/* What each kind of accessor does. */
#include "accessors.h"

PyTypeObject* accessor_type;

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

#define ROLE(name)                                                     \
  static PyObject* name(Accessor* accessor, PyObject* self,            \
                        __attribute__((unused)) PyObject* const* args, \
                        __attribute__((unused)) Py_ssize_t count)

/* ([key]): with no key, a repeated field or a map gives its live container. */
ROLE(role_get) {
  if (accessor->delegated != NULL && PyObject_TypeCheck(self, accessor->delegated)) {
    return PyObject_CallFunctionObjArgs(accessor->delegate, self, count > 0 ? args[0] : NULL, NULL);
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

/* ([key, ]value) */
ROLE(role_set) {
  Argument key = {.kept = NULL};
  Argument value = {.kept = NULL};
  PyObject* result = NULL;
  if ((count == 1 || read_value(args[0], &key)) && read_value(args[count - 1], &value)) {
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
  if (read_value(args[0], &value)) {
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

/* Steals `given`, the tuple of positional arguments, which may be NULL after a failure. */
static PyObject* call_bound(Accessor* accessor, PyObject* self, PyObject* given,
                            PyObject* keywords) {
  PyObject* bound = given != NULL ? PyObject_Call(accessor->bind, given, keywords) : NULL;
  Py_XDECREF(given);
  PyObject* args[2] = {NULL, NULL};
  PyObject* result = NULL;
  if (bound != NULL && !PyTuple_Check(bound)) { /* a rarer form, which Python has */
    result = PyObject_CallFunctionObjArgs(bound, self, NULL);
  } else if (bound != NULL && PyArg_UnpackTuple(bound, "accessor", accessor->least, accessor->most,
                                                &args[0], &args[1])) {
    result = accessor->role(accessor, self, args, PyTuple_Size(bound));
  }
  Py_XDECREF(bound);
  return result;
}

__attribute__((cold, noinline)) static PyObject* call_with_keywords(
    Accessor* accessor, PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  PyObject* keywords = PyDict_New();
  for (Py_ssize_t i = 0; keywords != NULL && names != NULL && i < PyTuple_Size(names); ++i) {
    if (PyDict_SetItem(keywords, PyTuple_GetItem(names, i), args[count + i]) < 0)
      Py_CLEAR(keywords);
  }
  if (keywords == NULL) return NULL;
  PyObject* result = call_bound(accessor, self, tuple_of(args, count), keywords);
  Py_DECREF(keywords);
  return result;
}

/* Not inlined, because every descriptor's function calls it. */
__attribute__((noinline)) PyObject* call_accessor(PyObject* self, PyObject* const* args,
                                                  Py_ssize_t count, PyObject* keywords,
                                                  Accessor* accessor) {
  if (keywords != NULL || count < accessor->least || count > accessor->most) {
    return call_with_keywords(accessor, self, args, count, keywords);
  }
  return accessor->role(accessor, self, args, count);
}

/* accessor(message, ...), for reflection and for a method that got no descriptor. */
static PyObject* accessor_call(PyObject* accessor, PyObject* args, PyObject* keywords) {
  tfn_handle unused = 0;
  PyObject* self = PyTuple_GetItem(args, 0);
  if (self == NULL || !read_handle(self, &unused)) return NULL;
  const Py_ssize_t count = PyTuple_Size(args) - 1;
  if (count <= 2 && (keywords == NULL || PyDict_Size(keywords) == 0)) {
    PyObject* rest[2] = {NULL, NULL};
    for (Py_ssize_t i = 0; i < count; ++i) rest[i] = PyTuple_GetItem(args, i + 1);
    return call_accessor(self, rest, count, NULL, (Accessor*)accessor);
  }
  return call_bound((Accessor*)accessor, self, PyTuple_GetSlice(args, 1, count + 1), keywords);
}

static int choose_role(Accessor* accessor, const char* name) {
  static const struct {
    const char* name;
    Role role;
    Py_ssize_t least, most;
  } roles[] = {{"get", role_get, 0, 1},   {"has", role_has, 0, 1},
               {"size", role_size, 0, 0}, {"set", role_set, 1, 2},
               {"add", role_add, 1, 1},   {"add_child", role_add_child, 0, 0}};
  for (size_t i = 0; i < sizeof roles / sizeof roles[0]; ++i) {
    if (strcmp(name, roles[i].name) == 0 && accessor->least >= roles[i].least &&
        accessor->most <= roles[i].most)
      accessor->role = roles[i].role;
  }
  return accessor->role != NULL && (accessor->role != role_add_child || accessor->holds_messages);
}

static PyObject* accessor_new(PyTypeObject* type, PyObject* args, PyObject* Py_UNUSED(keywords)) {
  Accessor* self = (Accessor*)PyType_GenericAlloc(type, 0);
  if (self == NULL) return NULL;
  const char* role = NULL;
  PyObject* delegate = NULL;
  const int parsed =
      PyArg_ParseTuple(args, "siInnpppOOOOO", &role, &self->number, &self->flags, &self->least,
                       &self->most, &self->is_map, &self->holds_messages, &self->returns_self,
                       &self->bind, &self->find_class, &self->container, &self->info, &delegate) &&
      (delegate == Py_None ||
       PyArg_ParseTuple(delegate, "O!O", &PyType_Type, &self->delegated, &self->delegate));
  Py_XINCREF(self->bind);
  Py_XINCREF(self->find_class);
  Py_XINCREF(self->container);
  Py_XINCREF(self->info);
  Py_XINCREF((PyObject*)self->delegated);
  Py_XINCREF(self->delegate);
  if (parsed) {
    PyObject* container = self->container;
    const int holds =
        container == Py_None ||
        (PyType_Check(container) && PyType_IsSubtype((PyTypeObject*)container, field_type));
    if (holds && choose_role(self, role)) return (PyObject*)self;
    PyErr_Format(PyExc_ValueError, "these do not describe a %s accessor", role);
  }
  Py_DECREF(self);
  return NULL;
}

static void accessor_dealloc(PyObject* self) {
  Accessor* accessor = (Accessor*)self;
  Py_XDECREF(accessor->bind);
  Py_XDECREF(accessor->find_class);
  Py_DecRef(accessor->cls);
  Py_XDECREF(accessor->container);
  Py_XDECREF(accessor->info);
  Py_XDECREF((PyObject*)accessor->delegated);
  Py_XDECREF(accessor->delegate);
  free_instance(self);
}

int add_accessor_type(PyObject* module) {
  PyType_Slot slots[] = {{Py_tp_new, (void*)accessor_new},
                         {Py_tp_call, (void*)accessor_call},
                         {Py_tp_dealloc, (void*)accessor_dealloc},
                         {0}};
  accessor_type = add_type(module, "tfnative.Accessor", sizeof(Accessor), 0, slots);
  return accessor_type != NULL ? 0 : -1;
}
