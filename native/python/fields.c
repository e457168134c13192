/* Field, the base of live sequences and mappings: their length, subscripts and iteration. */
#include "accessors.h"

typedef struct {
  PyObject_HEAD Accessor* accessor;
  tfn_handle handle;          /* its own, because the caller's pointer may be moved or closed */
  _Atomic(PyObject*) message; /* an Owner that has taken the handle over, once Python needs one */
} Field;

typedef struct {
  PyObject_HEAD Field* field;
  atomic_long index; /* negative after the end */
} Elements;

PyTypeObject* field_type;
static PyTypeObject* elements_type;

PyObject* new_field(Accessor* accessor, tfn_handle message) {
  const tfn_handle shared = CALL(tfn_share(message, accessor->flags));
  Field* field =
      shared > 0 ? (Field*)PyType_GenericAlloc((PyTypeObject*)accessor->container, 0) : NULL;
  if (field == NULL) return finish_new_handle(shared, NULL);
  field->accessor = (Accessor*)Py_NewRef((PyObject*)accessor);
  if (is_tracking()) { /* a tracker sees only Owners */
    field->message = new_owner(owner_type, shared);
    if (field->message == NULL) Py_CLEAR(field);
  }
  if (field != NULL) field->handle = shared;
  return (PyObject*)field;
}

static PyObject* field_new(PyTypeObject* type, PyObject* Py_UNUSED(args),
                           PyObject* Py_UNUSED(keywords)) {
  return PyErr_Format(PyExc_TypeError, "%R comes only from a message's accessor", type);
}

static void field_dealloc(PyObject* self) {
  const Field* field = (Field*)self;
  const tfn_handle handle = field->handle;
  PyObject* message = field->message;
  Py_DECREF((PyObject*)field->accessor);
  free_instance(self);
  message != NULL ? Py_DecRef(message) : release_handle(handle);
}

static Py_ssize_t field_length(PyObject* self) {
  const Field* field = (Field*)self;
  const tfn_result size = CALL(tfn_size(field->handle, field->accessor->number));
  if (size < 0) finish_call(size, NULL);
  return size < 0 ? -1 : size;
}

/* A slice, or an index that may count from the end, goes to the subclass's `_select`. */
static PyObject* field_subscript(PyObject* self, PyObject* key) {
  const Field* field = (Field*)self;
  if (field->accessor->is_map) return read_field(field->accessor, field->handle, key);
  int overflow = 0;
  const tfn_value index = {
      .kind = TFN_INT,
      .integer = PyLong_CheckExact(key) ? PyLong_AsLongLongAndOverflow(key, &overflow) : -1};
  return index.integer >= 0 ? read_at(field->accessor, field->handle, &index)
                            : PyObject_CallMethod(self, "_select", "(O)", key);
}

/* Scalars and keys are a snapshot. Messages are found as their turn comes. */
static PyObject* field_iterate(PyObject* self) {
  Field* field = (Field*)self;
  const Accessor* accessor = field->accessor;
  if (accessor->holds_messages && !accessor->is_map) {
    Elements* elements = (Elements*)PyType_GenericAlloc(elements_type, 0);
    if (elements != NULL) elements->field = (Field*)Py_NewRef(self);
    return (PyObject*)elements;
  }
  const int is_plain = accessor->is_map || accessor->find_class == Py_None;
  PyObject* list = is_plain ? read_scalars(field->handle, accessor->number)
                            : PyObject_CallMethod(self, "_all", NULL);
  PyObject* iterator = list != NULL ? PyObject_GetIter(list) : NULL;
  Py_XDECREF(list);
  return iterator;
}

static PyObject* field_message(PyObject* self, void* Py_UNUSED(closure)) {
  Field* field = (Field*)self;
  PyObject* known = field->message;
  if (known != NULL) return Py_NewRef(known);
  Owner* made = (Owner*)PyType_GenericAlloc(owner_type, 0);
  if (made == NULL) return NULL;
  made->handle = field->handle;
  if (atomic_compare_exchange_strong(&field->message, &known, (PyObject*)made))
    return Py_NewRef((PyObject*)made);
  made->handle = 0;
  Py_DECREF((PyObject*)made);
  return Py_NewRef(known);
}

static PyObject* field_info(PyObject* self, void* Py_UNUSED(closure)) {
  return Py_NewRef(((Field*)self)->accessor->info);
}

static PyObject* elements_next(PyObject* self) {
  Elements* elements = (Elements*)self;
  const Field* field = elements->field;
  const long index = atomic_load_explicit(&elements->index, memory_order_relaxed);
  PyObject* child = index >= 0 ? read_next_child(field->accessor, field->handle, index) : NULL;
  atomic_store_explicit(&elements->index, child != NULL ? index + 1 : -1, memory_order_relaxed);
  return child;
}

static void elements_dealloc(PyObject* self) {
  Py_DECREF((PyObject*)((Elements*)self)->field);
  free_instance(self);
}

int add_field_types(PyObject* module) {
  static PyGetSetDef properties[] = {
      {"_message", field_message, NULL, NULL, NULL}, {"_field", field_info, NULL, NULL, NULL}, {0}};
  PyType_Slot field_slots[] = {{Py_tp_new, (void*)field_new},
                               {Py_tp_dealloc, (void*)field_dealloc},
                               {Py_mp_length, (void*)field_length},
                               {Py_sq_length, (void*)field_length},
                               {Py_mp_subscript, (void*)field_subscript},
                               {Py_tp_iter, (void*)field_iterate},
                               {Py_tp_getset, properties},
                               {0}};
  PyType_Slot elements_slots[] = {{Py_tp_dealloc, (void*)elements_dealloc},
                                  {Py_tp_iter, (void*)PyObject_SelfIter},
                                  {Py_tp_iternext, (void*)elements_next},
                                  {0}};
  field_type = add_type(module, "tfnative.Field", sizeof(Field), Py_TPFLAGS_BASETYPE, field_slots);
  if (field_type == NULL) return -1;
  elements_type = add_type(module, "tfnative.Elements", sizeof(Elements),
                           Py_TPFLAGS_DISALLOW_INSTANTIATION, elements_slots);
  return elements_type != NULL ? 0 : -1;
}
