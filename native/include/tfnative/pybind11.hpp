// Makes messages, enums and spans arguments and results of pybind11's functions, and
// tfnative::Error raise tfnative's own exceptions. Include it in every file that binds such a
// function.
#pragma once

#include <pybind11/pybind11.h>

#include "tfnative/internal/casters.hpp"

#pragma GCC visibility push(hidden)

namespace tfnative::internal::python {

struct Pybind11 {
  static bool AddTranslator() {
    const ::pybind11::gil_scoped_acquire gil;
    // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11's signature
    ::pybind11::register_local_exception_translator(
        [](std::exception_ptr thrown) { Translate(thrown); });
    return true;
  }
  [[noreturn]] static void ThrowRaised() { throw ::pybind11::error_already_set(); }

  static inline const bool kIsHooked = (before_error = AddTranslatorOnce<Pybind11>) != nullptr;
};

template <class Given, class Caster>
class Pybind11Caster : public Caster {
 public:
  template <class Parameter>
  using cast_op_type = CastFor<Given, Parameter>;

  bool load(::pybind11::handle source, bool convert) { return this->Load(source.ptr(), convert); }
  template <class Result>
  static ::pybind11::handle cast(Result&& result, ::pybind11::return_value_policy policy,
                                 ::pybind11::handle) {
    using Policy = ::pybind11::return_value_policy;
    PyObject* object = nullptr;
    if constexpr (std::is_pointer_v<std::decay_t<Result>>) {
      object = Caster::PointeeToPython(result, policy == Policy::take_ownership,
                                       policy == Policy::automatic);
    } else {
      object = Caster::ToPython(result);
    }
    if (object == nullptr) Pybind11::ThrowRaised();
    return object;
  }
};

}  // namespace tfnative::internal::python

#pragma GCC visibility pop

PYBIND11_NAMESPACE_BEGIN(PYBIND11_NAMESPACE)
PYBIND11_NAMESPACE_BEGIN(detail)

namespace tfn_python = ::tfnative::internal::python;

template <class Given>
class type_caster<Given, enable_if_t<tfn_python::MessageTraits<Given>::kIsMessage>>
    : public tfn_python::Pybind11Caster<Given,
                                        tfn_python::MessageCaster<Given, tfn_python::Pybind11>> {
 public:
  static constexpr auto name = const_name(tfn_python::MessageTraits<Given>::kPythonName);
};

#ifdef PYBIND11_HAS_NATIVE_ENUM
template <class Enum>
struct type_caster_enum_type_enabled<Enum, std::void_t<::tfnative::internal::EnumOf<Enum>>>
    : std::false_type {};
#endif

template <class Enum>
class type_caster<
    Enum, enable_if_t<std::is_enum_v<Enum> && std::is_class_v<::tfnative::internal::EnumOf<Enum>>>>
    : public tfn_python::Pybind11Caster<
          Enum,
          tfn_python::EnumCaster<Enum, ::tfnative::internal::EnumOf<Enum>, tfn_python::Pybind11>> {
 public:
  static constexpr auto name = const_name(::tfnative::internal::EnumOf<Enum>::kPythonName);
};

template <class Element>
class type_caster<::tfnative::Span<Element>>
    : public tfn_python::Pybind11Caster<::tfnative::Span<Element>,
                                        tfn_python::SpanCaster<Element, tfn_python::Pybind11>> {
 public:
  static constexpr auto name = const_name("numpy.ndarray");
};

template <>
class type_caster<::tfnative::internal::StringCopy> : public type_caster<std::string> {};
template <>
class type_caster<::tfnative::internal::BytesCopy> : public type_caster<std::string> {};

template <>
class type_caster<::tfnative::Bytes> {
 public:
  static constexpr auto name = const_name("bytes");

  static handle cast(const ::tfnative::Bytes& result, return_value_policy, handle) {
    PyObject* object = tfn_python::BytesToPython(result);
    if (object == nullptr) throw error_already_set();
    return object;
  }
};

PYBIND11_NAMESPACE_END(detail)
PYBIND11_NAMESPACE_END(PYBIND11_NAMESPACE)
