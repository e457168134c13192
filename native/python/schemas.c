/* Memory for what the library keeps of a loaded schema on Python's behalf. */
#include "binding.h"

#include "schemas.h"

/* A capsule goes only once nothing can come back to life. A finalizer of cffi's would run earlier,
 * beside those of objects that may still use the schema's classes. */
static void let_go(PyObject* capsule) {
  tfn_private_kept* kept = PyCapsule_GetPointer(capsule, NULL);
  CALL(tfn_private_let_go(kept));
  free(kept);
}

/* new_kept(): a capsule that owns a tfn_private_kept, and that struct's address. */
GLUE_FUNCTION(glue_new_kept) {
  (void)args;
  if (!check_count(count, 0, 0)) return NULL;
  tfn_private_kept* kept = calloc(1, sizeof *kept);
  if (kept == NULL) return PyErr_NoMemory();
  PyObject* capsule = PyCapsule_New(kept, NULL, let_go);
  if (capsule != NULL) return Py_BuildValue("(NN)", capsule, PyLong_FromVoidPtr(kept));
  free(kept);
  return NULL;
}

PyMethodDef schema_methods[] = {GLUE_METHOD(new_kept), {0}};
