// The C++ side of crossing.py: it holds a response, and sends it through a Python stage.
#include <Python.h>

#include <tfnative/tfnative.hpp>

namespace {

constexpr const char* kType = "tensorflow.RunCallableResponse";

// Both ways answer with the size of the tensor that came back.
PyObject* SizeOfTensor(const tfnative::Message& response) {
  constexpr int kFetch = 1, kTensorContent = 4;
  return PyLong_FromSize_t(response.Child(kFetch, 0).ViewOf(kTensorContent).bytes().size());
}

// Steals `argument`.
PyObject* Call(PyObject* stage, PyObject* argument) {
  if (argument == nullptr) return nullptr;
  PyObject* result = PyObject_CallOneArg(stage, argument);
  Py_DECREF(argument);
  return result;
}

PyObject* ByPointer(PyObject*, PyObject* const* arguments, Py_ssize_t) {
  PyObject* result = Call(arguments[1], PyLong_FromLongLong(PyLong_AsLongLong(arguments[0])));
  if (result == nullptr) return nullptr;
  const auto response =
      tfnative::Message::Share(PyLong_AsLongLong(PyTuple_GetItem(result, 0)), kType);
  Py_DECREF(result);
  return SizeOfTensor(response);
}

// libprotobuf writes straight into the bytes object, and parses the reply without copying its
// tensor, so the peer pays for no copy that it could avoid.
PyObject* ByBytes(PyObject*, PyObject* const* arguments, Py_ssize_t) {
  static const int32_t type = tfnative::TypeId(kType);
  const tfn_handle sent = PyLong_AsLongLong(arguments[0]);
  const int64_t size = tfnative::Check(tfn_byte_size(sent));
  PyObject* wire = PyBytes_FromStringAndSize(nullptr, size);
  if (wire != nullptr) tfnative::Check(tfn_serialize(sent, 0, PyBytes_AS_STRING(wire), size));
  PyObject* reply = Call(arguments[1], wire);
  if (reply == nullptr) return nullptr;
  const tfn_source source{PyBytes_AS_STRING(reply),
                          static_cast<size_t>(PyBytes_GET_SIZE(reply)),
                          [](void* bytes) { Py_DECREF(static_cast<PyObject*>(bytes)); },
                          reply,
                          0,
                          0};
  return SizeOfTensor(tfnative::Message(tfn_parse(type, 0, &source, 0)));
}

PyMethodDef methods[] = {
    {"by_pointer", reinterpret_cast<PyCFunction>(ByPointer), METH_FASTCALL, nullptr},
    {"by_bytes", reinterpret_cast<PyCFunction>(ByBytes), METH_FASTCALL, nullptr},
    {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "crossing_host", nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC PyInit_crossing_host() { return PyModule_Create(&module); }
