// Makes messages, enums and spans arguments and results of nanobind's functions, and
// tfnative::Error raise tfnative's own exceptions. Include it in every file that binds such a
// function.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "tfnative/internal/casters.hpp"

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

template <class Given, class Caster>
struct NanobindCaster : Caster {
  using Value = Given;
  template <class Parameter>
  using Cast = CastFor<Given, Parameter>;

  template <class Parameter>
  bool can_cast() const noexcept {
    return this->template CanGive<Parameter>();
  }
  bool from_python(::nanobind::handle source, uint32_t flags,
                   ::nanobind::detail::cleanup_list*) noexcept {
    constexpr auto kConvert = static_cast<uint32_t>(::nanobind::detail::cast_flags::convert);
    return this->Load(source.ptr(), (flags & kConvert) != 0);
  }
  template <class Result>
  static ::nanobind::handle from_cpp(Result&& result, ::nanobind::rv_policy policy,
                                     ::nanobind::detail::cleanup_list*) noexcept {
    using Policy = ::nanobind::rv_policy;
    if constexpr (std::is_pointer_v<std::decay_t<Result>>) {
      return Caster::PointeeToPython(result, policy == Policy::take_ownership,
                                     policy == Policy::automatic);
    } else {
      return Caster::ToPython(result);
    }
  }
};

template <class Enum>
struct BoundEnum;

}  // namespace tfnative::internal::python

#pragma GCC visibility pop

NAMESPACE_BEGIN(NB_NAMESPACE)
NAMESPACE_BEGIN(detail)

namespace tfn_python = ::tfnative::internal::python;

template <class Given>
struct type_caster<Given, enable_if_t<tfn_python::MessageTraits<Given>::kIsMessage>>
    : tfn_python::NanobindCaster<Given, tfn_python::MessageCaster<Given, tfn_python::Nanobind>> {
  static constexpr auto Name = const_name(tfn_python::MessageTraits<Given>::kPythonName);
};

template <class Element>
struct type_caster<::tfnative::Span<Element>>
    : tfn_python::NanobindCaster<::tfnative::Span<Element>,
                                 tfn_python::SpanCaster<Element, tfn_python::Nanobind>> {
  static constexpr auto Name = const_name("numpy.ndarray");
};

template <>
struct type_caster<::tfnative::internal::StringCopy> : type_caster<std::string> {};
template <>
struct type_caster<::tfnative::internal::BytesCopy> : type_caster<std::string> {};

template <>
struct type_caster<::tfnative::Bytes> {
  static constexpr auto Name = const_name("bytes");

  static handle from_cpp(const ::tfnative::Bytes& result, rv_policy, cleanup_list*) noexcept {
    return tfn_python::BytesToPython(result);
  }
};

NAMESPACE_END(detail)
NAMESPACE_END(NB_NAMESPACE)

// nanobind has a caster for every enum, which only a full specialization can replace. So a header
// from `tfnative headers` has to come after this one.
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a type
#define TFNATIVE_INTERNAL_BIND_ENUM(Enum, python_name, full_name, find)                            \
  template <>                                                                                      \
  struct tfnative::internal::python::BoundEnum<Enum> {                                             \
    static inline TypeRef type{full_name, find};                                                   \
  };                                                                                               \
  template <>                                                                                      \
  struct nanobind::detail::type_caster<Enum>                                                       \
      : tfn_python::NanobindCaster<Enum, tfn_python::EnumCaster<Enum, tfn_python::BoundEnum<Enum>, \
                                                                tfn_python::Nanobind>> {           \
    static constexpr auto Name = const_name(python_name);                                          \
  };
// NOLINTEND(bugprone-macro-parentheses)

#include "tfnative/typed/enums.hpp"
