/* A DLPack capsule's element type and flags. The structs are those of DLPack's ABI, version 1. */
#include "binding.h"

typedef struct {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} DataType;

typedef struct {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  DataType dtype;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
} Tensor;

typedef struct ManagedTensor {
  Tensor tensor;
  void* context;
  void (*deleter)(struct ManagedTensor*);
} ManagedTensor;

typedef struct VersionedTensor {
  uint32_t major;
  uint32_t minor;
  void* context;
  void (*deleter)(struct VersionedTensor*);
  uint64_t flags;
  Tensor tensor;
} VersionedTensor;

static Tensor* tensor_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor")) {
    return &((ManagedTensor*)PyCapsule_GetPointer(capsule, "dltensor"))->tensor;
  }
  if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
    VersionedTensor* versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (versioned->major == 1) return &versioned->tensor;
  }
  PyErr_Format(PyExc_BufferError, "__dlpack__ gave %R, not an unused tensor of DLPack 1", capsule);
  return NULL;
}

/* dlpack_code(capsule[, new code]) -> the DLDataTypeCode that it had */
GLUE_FUNCTION(glue_dlpack_code) {
  int64_t code = 0;
  if (!check_count(count, 1, 2) || (count == 2 && !read_int(args[1], &code))) return NULL;
  Tensor* tensor = tensor_in(args[0]);
  if (tensor == NULL) return NULL;
  const uint8_t before = tensor->dtype.code;
  if (count == 2) tensor->dtype.code = (uint8_t)code;
  return PyLong_FromLong(before);
}

/* dlpack_mark_copied(capsule): only a versioned one has flags */
GLUE_FUNCTION(glue_dlpack_mark_copied) {
  enum { IS_COPIED = 2 };
  if (!check_count(count, 1, 1) || tensor_in(args[0]) == NULL) return NULL;
  if (PyCapsule_IsValid(args[0], "dltensor_versioned"))
    ((VersionedTensor*)PyCapsule_GetPointer(args[0], "dltensor_versioned"))->flags |= IS_COPIED;
  Py_RETURN_NONE;
}

PyMethodDef dlpack_methods[] = {GLUE_METHOD(dlpack_code), GLUE_METHOD(dlpack_mark_copied), {0}};
