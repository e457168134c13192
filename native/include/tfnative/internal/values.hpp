// One value of a field, between the typed classes and the C ABI. Nothing in `internal` is promised.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tfnative/tfnative.hpp"

// Copying a pointer shares its message. Only a named one can be pointed elsewhere.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TFNATIVE_INTERNAL_POINTER(Class)      \
  Class() = default;                          \
  Class(const Class&) = default;              \
  Class(Class&&) noexcept = default;          \
  Class& operator=(const Class&) & = default; \
  Class& operator=(Class&&) & noexcept = default
// NOLINTEND(bugprone-macro-parentheses)

namespace tfnative::internal {

// What a C function returned, for a pointer to take over.
struct Own {
  tfn_result result;
};

inline Own ShareOf(const Handle& handle, uint32_t flags = TFN_CONST_IF_IT_IS) {
  return {handle ? tfn_share(handle.get(), flags) : 0};
}

class Shared : public Handle {
 public:
  Shared() = default;
  explicit Shared(Own own) : Handle(own.result) {}
  Shared(const Shared& other) : Shared(ShareOf(other)) {}
  Shared(Shared&&) noexcept = default;
  Shared& operator=(const Shared& other) { return *this = Shared(other); }
  Shared& operator=(Shared&&) noexcept = default;
};

// What `*pointer` gives: assigning to it copies into the message or field. It cannot be moved, so
// that std::swap, which would lose a value, does not compile.
template <class Pointer>
class Target : public Pointer {
 public:
  explicit Target(Pointer pointer) : Pointer(std::move(pointer)) {}
  Target(const Target&) = default;
  Target(Target&&) = delete;
  Target& operator=(const typename Pointer::Const& other) {
    Pointer::CopyFrom(other);
    return *this;
  }
  Target& operator=(const Target& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    Pointer::CopyFrom(other);
    return *this;
  }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  friend void swap(Target& first, Target& second) { first.Swap(second); }
};

// ---- Arguments. Each takes only what suits its field, and lasts for one call. ----

template <class Stored, class Given>
inline constexpr bool kTakesNumber =
    std::is_convertible_v<const Given&, Stored> && !std::is_pointer_v<std::decay_t<const Given&>> &&
    !std::is_null_pointer_v<Given> && !std::is_member_pointer_v<Given> &&
    (std::is_floating_point_v<Stored> || !std::is_floating_point_v<Given>);

template <class Stored>
struct Number {
  template <class Given, std::enable_if_t<kTakesNumber<Stored, Given>, int> = 0>
  Number(const Given& given) {
    if constexpr (std::is_enum_v<Stored>) {
      value.integer = static_cast<Stored>(given);
    } else if constexpr (std::is_floating_point_v<Stored>) {
      value = *Value(Narrowed<Stored>(+given)).get();
    } else {  // the library checks the range, and its error names the field
      value = *Value(+given).get();
    }
  }

  tfn_value value{};
};

template <class Given, class = void>
inline constexpr bool kHasChars = false;
template <class Given>
inline constexpr bool kHasChars<
    Given, std::enable_if_t<std::is_convertible_v<decltype(std::declval<const Given&>().data() +
                                                           std::declval<const Given&>().size()),
                                                  const char*>>> = true;

struct Text {
  Text(const void* data, size_t size)
      : value{TFN_BYTES, 0, 0, static_cast<const char*>(data), size} {}
  Text(const char* text) : Text(text, text != nullptr ? std::char_traits<char>::length(text) : 0) {
    if (text == nullptr) Throw(TFN_BAD_VALUE, "the string is a null pointer");
  }
  Text(std::nullptr_t) = delete;
  template <class Given, std::enable_if_t<kHasChars<Given>, int> = 0>
  Text(const Given& given) : Text(given.data(), given.size()) {}
  template <class Given, std::enable_if_t<std::is_class_v<Given> && !kHasChars<Given> &&
                                              std::is_convertible_v<const Given&, std::string>,
                                          int> = 0>
  Text(const Given& given, std::string&& kept = {})
      : Text(kept = static_cast<std::string>(given)) {}

  std::string_view view() const { return {value.data, value.size}; }

  tfn_value value;
};

template <class Class>
struct Child {
  Child(const typename Class::Const& message)
      : value{TFN_MESSAGE, static_cast<const Handle&>(message).get(), 0, nullptr, 0} {}

  tfn_value value;
};

template <class Stored>
inline constexpr bool kIsText = std::is_same_v<Stored, std::string>;
template <class Stored>
inline constexpr bool kIsMessage = std::is_class_v<Stored> && !kIsText<Stored>;

template <class Stored>
using In =
    std::conditional_t<kIsText<Stored>, Text,
                       std::conditional_t<kIsMessage<Stored>, Child<Stored>, Number<Stored>>>;

template <class Stored, bool = kIsMessage<Stored>>
struct Reading {
  using Type = Stored;
};
template <class Stored>
struct Reading<Stored, true> {
  using Type = typename Stored::Const;
};
template <class Stored>
using Out = typename Reading<Stored>::Type;

// ---- Calls ----

struct Index {
  Index(int64_t index) : value{TFN_INT, index, 0, nullptr, 0} {}

  tfn_value value;
};

inline std::string ReadText(const Handle& message, int32_t field, const tfn_value* key) {
  char start[256];
  tfn_value value;
  Check(tfn_get(message.get(), field, key, &value, start, sizeof start));
  if (value.size <= sizeof start) return {start, value.size};
  std::string text;
  while (value.size > text.size()) {  // another thread may grow it between two calls
    text.resize(value.size);
    Check(tfn_get(message.get(), field, key, &value, text.data(), text.size()));
  }
  text.resize(value.size);
  return text;
}

template <class Stored>
Stored FromValue(const tfn_value& value) {
  if constexpr (kIsText<Stored>) {
    return {value.data, value.size};
  } else if constexpr (std::is_floating_point_v<Stored>) {
    return static_cast<Stored>(value.real);
  } else {
    return static_cast<Stored>(value.integer);
  }
}

template <class Stored>
Out<Stored> Read(const Handle& message, int32_t field, const tfn_value* key = nullptr) {
  if constexpr (kIsMessage<Stored>) {
    return Out<Stored>(Own{tfn_child(message.get(), field, key, TFN_CONST)});
  } else if constexpr (kIsText<Stored>) {
    return ReadText(message, field, key);
  } else {
    tfn_value value;
    Check(tfn_get(message.get(), field, key, &value, nullptr, 0));
    return FromValue<Stored>(value);
  }
}
template <class Stored>
Out<Stored> ReadAt(const Handle& message, int32_t field, Index index) {
  return Read<Stored>(message, field, &index.value);
}

inline void Write(const Handle& message, int32_t field, const tfn_value& value,
                  const tfn_value* key = nullptr) {
  Check(tfn_set(message.get(), field, key, &value));
}
inline void WriteAt(const Handle& message, int32_t field, Index index, const tfn_value& value) {
  Write(message, field, value, &index.value);
}
inline void Append(const Handle& message, int32_t field, const tfn_value& value) {
  Check(tfn_splice(message.get(), field, TFN_END, 0, &value, 1));
}
inline bool Has(const Handle& message, int32_t field, const tfn_value* key = nullptr) {
  return Check(tfn_has(message.get(), field, key)) != 0;
}
inline int Size(const Handle& message, int32_t field) {
  return static_cast<int>(Check(tfn_size(message.get(), field)));
}
inline void Clear(const Handle& message, int32_t field) {
  Check(tfn_clear_field(message.get(), field));
}
inline int Case(const Handle& message, int32_t member) {
  return static_cast<int>(Check(tfn_oneof_case(message.get(), member)));
}
inline void ClearOneof(const Handle& message, int32_t member) {
  Check(tfn_clear_oneof(message.get(), member));
}
inline Own ReleaseChild(const Handle& message, int32_t field, bool unsafe_arena) {
  return {tfn_release_child(message.get(), field, unsafe_arena ? 1 : 0)};
}
inline void SetAllocated(const Handle& message, int32_t field, const Handle& child,
                         bool unsafe_arena) {
  Check(tfn_set_allocated(message.get(), field, child.get(), unsafe_arena ? 1 : 0));
}

}  // namespace tfnative::internal
