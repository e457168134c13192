// What the pybind11 and nanobind casters share. It calls only public names of tfnative's Python
// package, so an extension keeps working with later releases.
#pragma once

#include <Python.h>

#include <atomic>
#include <exception>
#include <memory>

#include "tfnative/internal/message.hpp"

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

// For a parameter's type, the conversion that its caster is asked for.
template <class Class, class Parameter, class Bare = std::remove_reference_t<Parameter>>
using CastFor = std::conditional_t<
    std::is_pointer_v<Bare>,
    std::conditional_t<std::is_const_v<std::remove_pointer_t<Bare>>, const Class*, Class*>,
    std::conditional_t<std::is_const_v<Bare>, const Class&,
                       std::conditional_t<std::is_lvalue_reference_v<Parameter>, Class&, Class&&>>>;

// Only the conversion knows whether the parameter is const, so that is what refuses an argument.
template <class Class, class Binding>
class Caster {
 public:
  explicit operator const Class&() { return Usable(); }
  explicit operator const Class*() { return &Usable(); }
  explicit operator Class&() { return Writable(); }
  explicit operator Class*() { return &Writable(); }
  explicit operator Class&&() { return std::move(Writable()); }

 protected:
  // False if the object is not of this type, so that another overload is tried.
  bool Load(PyObject* object, bool may_convert) noexcept try {
    AddTranslatorOnce<Binding>();
    failure_ = nullptr;
    is_converted_ = may_convert && PyType_Check(object) == 0 &&
                    PyObject_HasAttrString(object, "DESCRIPTOR") != 0;
    const Object converted = is_converted_ ? CallInterop("from_pb2", object) : nullptr;
    const Object number = CallInterop("handle", is_converted_ ? converted.get() : object);
    if (!number && PyErr_ExceptionMatches(PyExc_TypeError) != 0) return PyErr_Clear(), false;
    if (!number) Binding::ThrowRaised();
    const tfn_handle handle = PyLong_AsLongLong(number.get());
    if (std::string_view(Class::kTypeName) !=
        tfn_type_name(static_cast<int32_t>(Check(tfn_type_of(handle)))))
      return false;
    is_const_ = is_converted_ || (Check(tfn_flags(handle)) & TFN_CONST) != 0;
    message_ = Class(Own{tfn_share(handle, is_const_ || kOnlyReads ? TFN_CONST : 0)});
    return true;
  } catch (...) {
    failure_ = std::current_exception();
    return true;
  }

  template <class Parameter>
  bool CanGive() const noexcept {
    using Wanted = std::remove_pointer_t<std::remove_reference_t<CastFor<Class, Parameter>>>;
    return !failure_ && (std::is_const_v<Wanted> || kOnlyReads || !is_const_);
  }

  // A new reference: None for a null pointer, and null if Python has raised.
  static PyObject* ToPython(const Handle& message) noexcept {
    if (!message) return Py_BuildValue("");
    const Object number(PyLong_FromLongLong(message.get()));
    return CallInterop("from_handle", number.get()).release();
  }

 private:
  static constexpr bool kOnlyReads = std::is_same_v<Class, typename Class::Const>;

  Class& Usable() {
    if (failure_) std::rethrow_exception(failure_);
    return message_;
  }
  Class& Writable() {
    if (failure_ || kOnlyReads || !is_const_) return Usable();
    const std::string start =
        std::string("this function may change its ") + Class::kTypeName + ", and ";
    if (!is_converted_)
      Throw(TFN_READ_ONLY,
            start + "was given a const one: get it with a mutable_ accessor, or pass a copy");
    Throw(TFN_BAD_TYPE, start +
                            "a _pb2 message would be copied, so the changes would be lost: pass "
                            "tfnative.interop.from_pb2(message)");
  }

  Class message_;
  std::exception_ptr failure_;
  bool is_converted_ = false, is_const_ = false;
};

// `*pointer` can be returned too.
template <class Given>
using ClassOf = std::conditional_t<std::is_same_v<Given, typename Given::Const>, Given,
                                   typename Given::TfnativeClass>;

}  // namespace tfnative::internal::python

#pragma GCC visibility pop
