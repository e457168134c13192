// Calling Python and raising its errors, for the pybind11 and nanobind casters. It calls only
// public names of tfnative's Python package, so an extension keeps working with later releases.
#pragma once

#include <Python.h>

#include <atomic>
#include <exception>
#include <memory>

#include "tfnative/tfnative.hpp"

#pragma GCC visibility push(hidden)

namespace tfnative::internal::python {

struct Release {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

// As with every function here that gives an Object, null means that Python has raised.
inline Object Import(const char* module, const char* name) {
  const Object imported(PyImport_ImportModule(module));
  return Object(imported ? PyObject_GetAttrString(imported.get(), name) : nullptr);
}

inline Object CallInterop(const char* name, PyObject* argument) {
  const Object function = argument != nullptr ? Import("tfnative.interop", name) : nullptr;
  return Object(function ? PyObject_CallFunctionObjArgs(function.get(), argument, nullptr)
                         : nullptr);
}

inline Object ClassFor(tfn_status status) {
  switch (status) {
    case TFN_BAD_HANDLE:
    case TFN_STALE:
      return Import("tfnative", "StalePointerError");
    case TFN_READ_ONLY:
      return Import("tfnative", "ReadOnlyError");
    case TFN_BAD_OWNERSHIP:
      return Import("tfnative", "OwnershipError");
    case TFN_DECODE_FAILED:
      return Import("tfnative", "DecodeError");
    case TFN_ENCODE_FAILED:
      return Import("tfnative", "EncodeError");
    case TFN_BAD_TENSOR:
    case TFN_COPY_NEEDED:
      return Import("tfnative", "TensorError");
    case TFN_PINNED:
      return Import("builtins", "BufferError");
    case TFN_BAD_TYPE:
      return Import("builtins", "TypeError");
    case TFN_BAD_VALUE:
      return Import("builtins", "ValueError");
    case TFN_BAD_INDEX:
      return Import("builtins", "IndexError");
    case TFN_BAD_KEY:
      return Import("builtins", "KeyError");
    case TFN_OVERFLOW:
      return Import("builtins", "OverflowError");
    case TFN_NO_MEMORY:
      return Import("builtins", "MemoryError");
    case TFN_ABI_MISMATCH:
      return Import("builtins", "ImportError");
    case TFN_IO_FAILED:
      return Import("builtins", "OSError");
    default:
      return Import("tfnative", "Error");
  }
}

// Any other exception goes on to the next translator.
inline void Translate(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const std::string_view text = error.what();
    const Object cls = ClassFor(error.status());
    const Object message(
        cls ? PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace")
            : nullptr);
    if (message) PyErr_SetObject(cls.get(), message.get());
  }
}

// `Binding::AddTranslator` runs once, as the first message crosses or the first Error is made.
template <class Binding>
void AddTranslatorOnce() {
  static std::atomic<bool> added{false};
  // A thread that Python does not know must not wait for the GIL: its owner may be waiting for it.
  if (added || Py_IsInitialized() == 0 || PyGILState_GetThisThreadState() == nullptr) return;
  if (!added.exchange(true)) added = Binding::AddTranslator();
}

}  // namespace tfnative::internal::python

#pragma GCC visibility pop
