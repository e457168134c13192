// Makes the typed classes arguments and results of nanobind's functions, and tfnative::Error raise
// tfnative's own exceptions. Include it in every file that binds such a function.
#pragma once

#include <nanobind/nanobind.h>

#include "tfnative/internal/python.hpp"

#pragma GCC visibility push(hidden)

namespace tfnative::internal::python {

struct Nanobind {
  static bool AddTranslator() {
    if (!::nanobind::is_alive()) return false;
    const ::nanobind::gil_scoped_acquire gil;
    ::nanobind::register_exception_translator(
        [](const std::exception_ptr& thrown, void*) { Translate(thrown); });
    return true;
  }
  [[noreturn]] static void ThrowRaised() { throw ::nanobind::python_error(); }

  static inline const bool kIsHooked = (before_error = AddTranslatorOnce<Nanobind>) != nullptr;
};

}  // namespace tfnative::internal::python

#pragma GCC visibility pop

NAMESPACE_BEGIN(NB_NAMESPACE)
NAMESPACE_BEGIN(detail)

template <class Given>
struct type_caster<Given, enable_if_t<std::is_class_v<typename Given::TfnativeClass>>>
    : ::tfnative::internal::python::Caster<::tfnative::internal::python::ClassOf<Given>,
                                           ::tfnative::internal::python::Nanobind> {
  using Value = Given;
  static constexpr auto Name = const_name(Given::kPythonName);
  template <class Parameter>
  using Cast = ::tfnative::internal::python::CastFor<Given, Parameter>;

  template <class Parameter>
  bool can_cast() const noexcept {
    return this->template CanGive<Parameter>();
  }
  bool from_python(handle source, uint32_t flags, cleanup_list*) noexcept {
    return this->Load(source.ptr(), (flags & static_cast<uint32_t>(cast_flags::convert)) != 0);
  }
  static handle from_cpp(const Given& message, rv_policy, cleanup_list*) noexcept {
    return type_caster::ToPython(message);
  }
  static handle from_cpp(const Given* message, rv_policy policy, cleanup_list*) noexcept {
    if (message == nullptr) return none().release();
    const std::unique_ptr<const Given> given(policy == rv_policy::take_ownership ? message
                                                                                 : nullptr);
    return type_caster::ToPython(*message);
  }
};

NAMESPACE_END(detail)
NAMESPACE_END(NB_NAMESPACE)
