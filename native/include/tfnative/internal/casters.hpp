// What the pybind11 and nanobind casters share. `Load` gives false if an object is not of its type,
// so that another overload is tried. Any other failure waits for the conversion, which may throw.
// `ToPython` gives a new reference, or null if Python has raised.
#pragma once

#include <optional>

#include "tfnative/internal/python.hpp"
// Python.h has to come first.
#include "tfnative/internal/tensor.hpp"

#pragma GCC visibility push(hidden)

namespace tfnative::internal::python {

// For a parameter's type, the conversion that its caster is asked for.
template <class Class, class Parameter, class Bare = std::remove_reference_t<Parameter>>
using CastFor = std::conditional_t<
    std::is_pointer_v<Bare>,
    std::conditional_t<std::is_const_v<std::remove_pointer_t<Bare>>, const Class*, Class*>,
    std::conditional_t<std::is_const_v<Bare>, const Class&,
                       std::conditional_t<std::is_lvalue_reference_v<Parameter>, Class&, Class&&>>>;

template <class Binding>
class Loader {
 protected:
  template <class Attempt>
  bool Try(Attempt&& attempt) noexcept try {
    AddTranslatorOnce<Binding>();
    failure_ = nullptr;
    return attempt();
  } catch (...) {
    failure_ = std::current_exception();
    return true;
  }
  // Whether a call into Python gave something. It throws for any error but a wrong type.
  static bool Gave(const Object& result) {
    if (result) return true;
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) Binding::ThrowRaised();
    return PyErr_Clear(), false;
  }
  void Rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  std::exception_ptr failure_;
};

template <class Make>
PyObject* Caught(Make&& make) noexcept try {
  return make().release();
} catch (const Error&) {
  return Translate(std::current_exception()), nullptr;
} catch (...) {
  return PyErr_NoMemory();
}

template <class Given, class = void>
struct MessageTraits {
  static constexpr bool kIsMessage = false;
};
template <>
struct MessageTraits<Message> {
  static constexpr bool kIsMessage = true, kIsValue = false, kOnlyReads = true;
  static constexpr char kPythonName[] = "tfnative.MessageLite";
  using Held = Message;
};
template <class Given>
struct MessageTraits<Given, std::void_t<typename Given::TfnativeClass>> {
  using Class = typename Given::TfnativeClass;
  static constexpr bool kIsMessage = true, kIsValue = std::is_base_of_v<Valued, Given>;
  static constexpr bool kOnlyReads = !kIsValue && !std::is_base_of_v<Ptr<Class>, Given>;
  static constexpr const auto& kPythonName = Class::kPythonName;
  using Held = std::conditional_t<kOnlyReads, Ptr<const Class>, Ptr<Class>>;
};

// For a value, a Ptr or a Message. Only the conversion knows whether the parameter is const, so
// that is what refuses an argument.
template <class Given, class Binding>
class MessageCaster : public Loader<Binding> {
  using Traits = MessageTraits<Given>;
  using Held = typename Traits::Held;

 public:
  explicit operator const Given&() { return Usable(); }
  explicit operator const Given*() { return &Usable(); }
  explicit operator Given&() { return Writable(); }
  explicit operator Given*() { return &Writable(); }
  // A value is copied, as it is for any other caller.
  explicit operator Given&&() {
    if constexpr (Traits::kIsValue) {
      return std::move(copy_.emplace(Usable()));
    } else {
      return std::move(Writable());
    }
  }

 protected:
  bool Load(PyObject* object, bool may_convert) noexcept {
    return this->Try([&] {
      is_converted_ = may_convert && PyType_Check(object) == 0 &&
                      PyObject_HasAttrString(object, "DESCRIPTOR") != 0;
      const Object converted = is_converted_ ? CallInterop("from_pb2", object) : nullptr;
      const Object number = CallInterop("handle", is_converted_ ? converted.get() : object);
      if (!this->Gave(number)) return false;
      const tfn_handle handle = PyLong_AsLongLong(number.get());
      is_const_ = is_converted_ || (Check(tfn_flags(handle)) & TFN_CONST) != 0;
      if constexpr (std::is_same_v<Given, Message>) {
        message_ = Message(tfn_share(handle, is_const_ ? TFN_CONST : 0));
      } else {
        if (Check(tfn_type_of(handle)) != Traits::Class::tfnative_type.Id()) return false;
        message_ = Held(Own{tfn_share(handle, is_const_ || Traits::kOnlyReads ? TFN_CONST : 0)});
      }
      return true;
    });
  }

  template <class Parameter>
  bool CanGive() const noexcept {
    using Cast = CastFor<Given, Parameter>;
    constexpr bool kReads = std::is_const_v<std::remove_pointer_t<std::remove_reference_t<Cast>>> ||
                            (Traits::kIsValue && std::is_rvalue_reference_v<Cast>);
    return !this->failure_ && (kReads || Traits::kOnlyReads || !is_const_);
  }

  // The message is shared. A const value gives a const one, and a null pointer None.
  template <class Result>
  static PyObject* ToPython(Result& result) noexcept {
    return Caught([&] {
      Handle shared;
      if constexpr (Traits::kIsValue) {
        constexpr uint32_t kFlags = std::is_const_v<Result> ? TFN_CONST : TFN_CONST_IF_IT_IS;
        shared = Handle(tfn_share(result.TfnativeHandle(), kFlags));
      } else {
        shared = Handle(ShareOf(static_cast<const Handle&>(result)).result);
      }
      if (!shared) return Object(Py_BuildValue(""));
      return CallInterop("from_handle", Object(PyLong_FromLongLong(shared.get())).get());
    });
  }
  // By the bindings' own rule, a plain pointer is given away unless its policy says otherwise. One
  // to a child never is, as its parent owns it.
  template <class Result>
  static PyObject* PointeeToPython(Result* result, bool is_taken, bool is_automatic) noexcept {
    if (result == nullptr) return Py_BuildValue("");
    PyObject* object = ToPython(*result);
    if constexpr (Traits::kIsValue) {
      is_taken = object != nullptr && (is_taken || is_automatic) &&
                 tfn_ownership(result->TfnativeHandle()) == TFN_OWNED;
    }
    if (is_taken) delete result;
    return object;
  }

 private:
  const Given& Usable() {
    this->Rethrow();
    if constexpr (Traits::kIsValue) {
      return ObjectOf<const Given>(message_.TfnativeHandle());
    } else {
      return message_;
    }
  }
  Given& Writable() {
    this->Rethrow();
    if (!Traits::kOnlyReads && is_const_) Refuse();
    if constexpr (Traits::kIsValue) {
      return ObjectOf<Given>(message_.TfnativeHandle());
    } else {
      return message_;
    }
  }
  [[noreturn]] void Refuse() const {
    const auto type = static_cast<int32_t>(Check(tfn_type_of(message_.Handle::get())));
    const std::string start =
        std::string("this function may change its ") + tfn_type_name(type) + ", and ";
    if (!is_converted_)
      Throw(TFN_READ_ONLY,
            start + "was given a const one: get it with a mutable_ accessor, or pass a copy");
    Throw(TFN_BAD_TYPE, start +
                            "a _pb2 message would be copied, so the changes would be lost: pass "
                            "tfnative.interop.from_pb2(message)");
  }

  Held message_;
  std::optional<std::conditional_t<Traits::kIsValue, Given, char>> copy_;
  bool is_converted_ = false, is_const_ = false;
};

// For a result that is made in Python, and an argument that is kept in the caster.
template <class Given, class Binding>
class SimpleCaster : public Loader<Binding> {
 public:
  explicit operator const Given&() { return Loaded(); }
  explicit operator const Given*() { return &Loaded(); }
  explicit operator Given&() { return Loaded(); }
  explicit operator Given*() { return &Loaded(); }
  explicit operator Given&&() { return std::move(Loaded()); }

 protected:
  template <class Parameter>
  bool CanGive() const noexcept {
    return !this->failure_;
  }
  template <class... Arguments>
  static Object Call(const char* name, const char* format, Arguments... arguments) {
    const Object function = Import("tfnative.interop", name);
    return Object(function ? PyObject_CallFunction(function.get(), format, arguments...) : nullptr);
  }

  std::optional<Given> value_;

 private:
  Given& Loaded() { return this->Rethrow(), *value_; }
};

// `Info::type` is the enum's TypeRef.
template <class Enum, class Info, class Binding>
class EnumCaster : public SimpleCaster<Enum, Binding> {
 protected:
  bool Load(PyObject* object, bool) noexcept {
    return this->Try([&] {
      const Object number = this->Call("enum_number", "iO", Info::type.Id(), object);
      if (!this->Gave(number)) return false;
      this->value_ = static_cast<Enum>(PyLong_AsLong(number.get()));
      return true;
    });
  }
  static PyObject* ToPython(Enum value) noexcept {
    return Caught([&] { return EnumCaster::Call("enum_member", "ii", Info::type.Id(), +value); });
  }
};

// A span is a NumPy array that shares its elements.
template <class Element, class Binding>
class SpanCaster : public SimpleCaster<Span<Element>, Binding> {
  using Plain = std::remove_const_t<Element>;
  using Owner = std::shared_ptr<const void>;
  static_assert(!std::is_same_v<Plain, std::string_view>, "strings cross in their TensorProto");
  static constexpr int kIsWritable = std::is_const_v<Element> ? 0 : 1;
  static constexpr int32_t kDtype =
      DataTypeOf<std::conditional_t<std::is_enum_v<Plain>, int32_t, Plain>>();

 protected:
  bool Load(PyObject* object, bool) noexcept {
    return this->Try([&] {
      Object found = this->Call("span_parts", "Oii", object, kDtype, kIsWritable);
      if (!this->Gave(found)) return false;
      auto* elements = static_cast<Element*>(PyLong_AsVoidPtr(PyTuple_GetItem(found.get(), 1)));
      PyObject* shape = PyTuple_GetItem(found.get(), 2);
      std::vector<int64_t> dims;
      for (Py_ssize_t axis = 0; axis < PyTuple_Size(shape); ++axis)
        dims.push_back(PyLong_AsLongLong(PyTuple_GetItem(shape, axis)));
      this->value_.emplace(elements, Shape(dims.data(), dims.data() + dims.size()),
                           Owner(found.release(), LetGo));
      return true;
    });
  }
  static PyObject* ToPython(const Span<Element>& span) noexcept {
    return Caught([&]() -> Object {
      auto kept = std::make_unique<Owner>(span.TfnativeOwner());
      const Object owner(PyCapsule_New(kept.get(), nullptr, [](PyObject* capsule) {
        delete static_cast<Owner*>(PyCapsule_GetPointer(capsule, nullptr));
      }));
      if (!owner) return nullptr;
      (void)kept.release();
      const Object shape(PyList_New(0));
      for (const int64_t dim : span.shape()) {
        const Object size(shape ? PyLong_FromLongLong(dim) : nullptr);
        if (!size || PyList_Append(shape.get(), size.get()) != 0) return nullptr;
      }
      const auto address =
          static_cast<unsigned long long>(reinterpret_cast<uintptr_t>(span.data()));
      return SpanCaster::Call("span_array", "OKOii", owner.get(), address, shape.get(), kDtype,
                              kIsWritable);
    });
  }

 private:
  static void LetGo(PyObject* object) {
    if (Py_IsInitialized() == 0) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DecRef(object);
    PyGILState_Release(state);
  }
};

inline PyObject* BytesToPython(const Bytes& bytes) noexcept {
  return Caught([&] {
    const std::string copy = bytes;
    return Object(PyBytes_FromStringAndSize(copy.data(), static_cast<Py_ssize_t>(copy.size())));
  });
}

}  // namespace tfnative::internal::python

#pragma GCC visibility pop
