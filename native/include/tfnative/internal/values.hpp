// One value of a field, between the typed classes and the C ABI. Nothing in `internal` is promised.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfnative/internal/string_copy.hpp"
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

namespace tfnative {
inline namespace v3 {
template <class Class>
class Ptr;
class Bytes;
}  // namespace v3
}  // namespace tfnative

namespace tfnative::internal {

// The message that a call is about.
struct Subject {
  Subject(tfn_handle given) : handle(given) {}
  Subject(const Handle& given) : handle(given.get()) {}
  tfn_handle get() const { return handle; }

  tfn_handle handle;
};

// What a C function returned, for a pointer to take over.
struct Own {
  tfn_result result;
};

inline Own ShareOf(Subject message, uint32_t flags = TFN_CONST_IF_IT_IS) {
  return {message.get() != 0 ? tfn_share(message.get(), flags) : 0};
}

class Shared : public Handle {
 public:
  Shared() = default;
  explicit Shared(Own own) : Handle(own.result) {}
  Shared(const Shared& other) : Shared(ShareOf(other)) {}
  Shared(Shared&&) noexcept = default;
  Shared& operator=(const Shared& other) { return *this = Shared(other); }
  Shared& operator=(Shared&&) noexcept = default;

  tfn_handle TfnativeHandle() const { return get(); }

 protected:
  static constexpr auto kTfnativeCopy = tfn_copy_from;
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
      value.kind = TFN_REAL;
      value.real = static_cast<double>(Narrowed<Stored>(+given));
    } else {  // the library checks the range, and its error names the field
      // Copying the whole of a value that was just written would stall the processor.
      const Value whole(+given);
      value.kind = whole.get()->kind;
      value.integer = whole.get()->integer;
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
  Child(const Class& message) : value{TFN_MESSAGE, message.TfnativeHandle(), 0, nullptr, 0} {}
  Child(const Ptr<const Class>& message)
      : value{TFN_MESSAGE, message.TfnativeHandle(), 0, nullptr, 0} {}

  tfn_value value;
};

template <class Stored>
inline constexpr bool kIsText =
    std::is_same_v<Stored, std::string> || std::is_same_v<Stored, Bytes>;
template <class Stored>
inline constexpr bool kIsMessage = std::is_class_v<Stored> && !kIsText<Stored>;

template <class Stored>
using In =
    std::conditional_t<kIsText<Stored>, Text,
                       std::conditional_t<kIsMessage<Stored>, Child<Stored>, Number<Stored>>>;

// What a pointer gives for a value.
template <class Stored>
using Out =
    std::conditional_t<kIsMessage<Stored>, Ptr<const Stored>,
                       std::conditional_t<std::is_same_v<Stored, Bytes>, BytesCopy,
                                          std::conditional_t<kIsText<Stored>, StringCopy, Stored>>>;
// The type of a variable that keeps one.
template <class Stored>
using Plain = std::conditional_t<kIsText<Stored>, std::string, Out<Stored>>;

// ---- Calls ----

struct Index {
  Index(int64_t index) : value{TFN_INT, index, 0, nullptr, 0} {}

  tfn_value value;
};

inline std::string ReadText(Subject message, int32_t field, const tfn_value* key) {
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
Out<Stored> Read(Subject message, int32_t field, const tfn_value* key = nullptr) {
  if constexpr (kIsMessage<Stored>) {
    return Out<Stored>(Own{tfn_child(message.get(), field, key, TFN_CONST)});
  } else if constexpr (kIsText<Stored>) {
    return {ReadText(message, field, key), message.get(), field, key};
  } else {
    tfn_value value;
    Check(tfn_get(message.get(), field, key, &value, nullptr, 0));
    return FromValue<Stored>(value);
  }
}
template <class Stored>
Out<Stored> ReadAt(Subject message, int32_t field, Index index) {
  return Read<Stored>(message, field, &index.value);
}

inline void Write(Subject message, int32_t field, const tfn_value& value,
                  const tfn_value* key = nullptr) {
  Check(tfn_set(message.get(), field, key, &value));
}
inline void WriteAt(Subject message, int32_t field, Index index, const tfn_value& value) {
  Write(message, field, value, &index.value);
}
inline void Append(Subject message, int32_t field, const tfn_value& value) {
  Check(tfn_splice(message.get(), field, TFN_END, 0, &value, 1));
}
inline bool Has(Subject message, int32_t field, const tfn_value* key = nullptr) {
  return Check(tfn_has(message.get(), field, key)) != 0;
}
inline int Size(Subject message, int32_t field) {
  return static_cast<int>(Check(tfn_size(message.get(), field)));
}
inline void Clear(Subject message, int32_t field) { Check(tfn_clear_field(message.get(), field)); }
inline void Remove(Subject message, int32_t field, int64_t start, int64_t count) {
  if (start == TFN_END) Throw(TFN_BAD_INDEX, "there is no element at index -1");
  Check(tfn_splice(message.get(), field, start, count, nullptr, 0));
}
inline int Case(Subject message, int32_t member) {
  return static_cast<int>(Check(tfn_oneof_case(message.get(), member)));
}
inline void ClearOneof(Subject message, int32_t member) {
  Check(tfn_clear_oneof(message.get(), member));
}
inline Own ReleaseChild(Subject message, int32_t field, bool unsafe_arena) {
  return {tfn_release_child(message.get(), field, unsafe_arena ? 1 : 0)};
}
inline std::vector<Handle> ReleaseElements(Subject message, int32_t field, int64_t start,
                                           int64_t count, bool unsafe_arena) {
  // The library refuses any other count, and names the field.
  const bool is_sound = count >= 0 && count <= Size(message, field);
  std::vector<tfn_handle> handles(is_sound ? static_cast<size_t>(count) : 0);
  std::vector<Handle> released(handles.size());
  Check(tfn_release_elements(message.get(), field, start, count, unsafe_arena ? 1 : 0,
                             handles.data()));
  for (size_t index = 0; index < handles.size(); ++index) released[index] = Handle(handles[index]);
  return released;
}

// Appends a range in one call. If a number is refused, none is added.
template <class Stored, class Iterator>
void AppendNumbers(Subject message, int32_t field, Iterator first, Iterator last) {
  using Element = std::conditional_t<std::is_same_v<Stored, bool>, char, Stored>;
  const auto append = [&](const void* numbers, size_t count) {
    Check(tfn_append_numbers(message.get(), field, numbers, count * sizeof(Element)));
  };
  if constexpr (std::is_convertible_v<Iterator, const Stored*> ||
                (std::is_same_v<Element, Stored> &&
                 std::is_convertible_v<Iterator, typename std::vector<Element>::const_iterator>)) {
    if (first != last) append(&*first, static_cast<size_t>(last - first));
  } else {
    std::vector<Element> numbers;
    for (; first != last; ++first) {
      const tfn_value value = Number<Stored>(*first).value;
      if constexpr (std::is_integral_v<Stored>) {
        const bool fits = value.kind == TFN_UINT
                              ? Fits<Stored>(static_cast<uint64_t>(value.integer))
                              : Fits<Stored>(value.integer);
        if (!fits) Append(message, field, value);  // which fails, and names the field
      }
      numbers.push_back(FromValue<Element>(value));
    }
    append(numbers.data(), numbers.size());
  }
}

}  // namespace tfnative::internal
