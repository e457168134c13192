// Makes the typed classes arguments and results of pybind11's functions, and tfnative::Error raise
// tfnative's own exceptions. Include it in every file that binds such a function.
#pragma once

#include <pybind11/pybind11.h>

#include "tfnative/internal/python.hpp"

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

}  // namespace tfnative::internal::python

#pragma GCC visibility pop

PYBIND11_NAMESPACE_BEGIN(PYBIND11_NAMESPACE)
PYBIND11_NAMESPACE_BEGIN(detail)

template <class Given>
class type_caster<Given, std::void_t<typename Given::TfnativeClass>>
    : public ::tfnative::internal::python::Caster<::tfnative::internal::python::ClassOf<Given>,
                                                  ::tfnative::internal::python::Pybind11> {
 public:
  static constexpr auto name = const_name(Given::kPythonName);
  template <class Parameter>
  using cast_op_type = ::tfnative::internal::python::CastFor<Given, Parameter>;

  bool load(handle source, bool convert) { return this->Load(source.ptr(), convert); }
  static handle cast(const Given& message, return_value_policy, handle) {
    PyObject* object = type_caster::ToPython(message);
    if (object == nullptr) throw error_already_set();
    return object;
  }
  static handle cast(const Given* message, return_value_policy policy, handle parent) {
    if (message == nullptr) return none().release();
    const std::unique_ptr<const Given> given(
        policy == return_value_policy::take_ownership ? message : nullptr);
    return cast(*message, policy, parent);
  }
};

PYBIND11_NAMESPACE_END(detail)
PYBIND11_NAMESPACE_END(PYBIND11_NAMESPACE)
