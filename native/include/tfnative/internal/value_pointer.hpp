// What stands in for a `std::string*` or a number's reference in a message.
#pragma once

#include <memory>
#include <string>

#include "tfnative/internal/values.hpp"

namespace tfnative {
inline namespace v3 {

// One string or number, by its field and its index or key. Each use reads or writes the whole
// value.
template <class Stored>
class ValuePointer {
 public:
  ValuePointer(const Handle& message, int32_t field, const tfn_value* key)
      : message_(internal::ShareOf(message)), field_(field), key_(key) {}
  ValuePointer(const ValuePointer&) = default;
  ValuePointer(ValuePointer&&) = delete;  // as for a Target

  // `auto` cannot copy what these give, as the copy would go on to change with the message.
  struct Value;
  Value& operator*() { return static_cast<Value&>(*this); }
  const Value& operator*() const { return static_cast<const Value&>(*this); }
  ValuePointer* operator->() { return this; }
  const ValuePointer* operator->() const { return this; }

  Stored value() const { return internal::Read<Stored>(message_, field_, key_.get()); }
  operator Stored() const { return value(); }
  ValuePointer& operator=(internal::In<Stored> given) {
    internal::Write(message_, field_, given.value, key_.get());
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  ValuePointer& operator=(const ValuePointer& other) {
    return *this = internal::In<Stored>(other.value());
  }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  friend void swap(ValuePointer& first, ValuePointer& second) {
    const Stored held = first;
    first = second;
    second = held;
  }

  template <class Given>
  ValuePointer& operator+=(const Given& given) {
    if constexpr (internal::kIsText<Stored>) {
      return *this = value() += given;
    } else {
      return *this = value() + given;
    }
  }
  template <class Given>
  ValuePointer& operator-=(const Given& given) {
    return *this = value() - given;
  }
  template <class Given>
  ValuePointer& operator*=(const Given& given) {
    return *this = value() * given;
  }
  template <class Given>
  ValuePointer& operator/=(const Given& given) {
    return *this = value() / given;
  }
  ValuePointer& operator++() { return *this += 1; }
  Stored operator++(int) {
    const Stored before = value();
    *this = before + 1;
    return before;
  }

  // The rest is for strings.
  size_t size() const {
    tfn_value found;
    Check(tfn_get(message_.get(), field_, key_.get(), &found, nullptr, 0));
    return found.size;
  }
  bool empty() const { return size() == 0; }
  void clear() { *this = ""; }
  template <class... Arguments>
  ValuePointer& assign(const Arguments&... arguments) {
    return *this = Stored().assign(arguments...);
  }
  template <class... Arguments>
  ValuePointer& append(const Arguments&... arguments) {
    return *this = value().append(arguments...);
  }
  void push_back(char letter) { *this += letter; }
  void resize(size_t size, char filler = 0) {
    Stored text = value();
    text.resize(size, filler);
    *this = text;
  }
  void swap(Stored& other) {
    Stored before = value();
    *this = other;
    other = std::move(before);
  }

 private:
  internal::Shared message_;
  int32_t field_;
  internal::KeptKey key_;
};

template <class Stored>
struct ValuePointer<Stored>::Value : ValuePointer {
  Value(const Value&) = delete;
  using ValuePointer::operator=;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Value& operator=(const Value& other) { return ValuePointer::operator=(other), *this; }
};

using StringPointer = ValuePointer<std::string>;

// Numbers compare through their conversion, but std::string's operators are templates.
inline bool operator==(const StringPointer& left, internal::Text right) {
  return left.value() == right.view();
}
inline bool operator!=(const StringPointer& left, internal::Text right) {
  return left.value() != right.view();
}
inline bool operator<(const StringPointer& left, internal::Text right) {
  return left.value() < right.view();
}
inline bool operator<(const std::string& left, const StringPointer& right) {
  return left < right.value();
}
inline bool operator<(const StringPointer& left, const StringPointer& right) {
  return left.value() < right.value();
}

namespace internal {

// An element that a field's pointer gives: assigning to it copies into the message. It cannot be
// moved, so that std::swap, which would lose a value, does not compile.
template <class Class>
class Target : public Ptr<Class> {
 public:
  explicit Target(Ptr<Class> pointer) : Ptr<Class>(std::move(pointer)) {}
  Target(const Target&) = default;
  Target(Target&&) = delete;
  Target& operator=(Child<Class> other) { return this->CopyFrom(other), *this; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Target& operator=(const Target& other) { return this->CopyFrom(other), *this; }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  friend void swap(Target& first, Target& second) { first.Swap(second); }
};

template <class Stored>
using Mutable = std::conditional_t<kIsMessage<Stored>, Ptr<Stored>, ValuePointer<Plain<Stored>>>;
template <class Stored>
using Reference = std::conditional_t<kIsMessage<Stored>, Target<Stored>, Mutable<Stored>>;

// As in generated code, this sets a singular field, and inserts a missing key if it is asked to.
template <class Stored>
Mutable<Stored> MutableValue(const Handle& message, int32_t field, const tfn_value* key = nullptr,
                             uint32_t flags = 0) {
  if constexpr (kIsMessage<Stored>) {
    return Ptr<Stored>(Own{tfn_child(message.get(), field, key, flags)});
  } else {
    if (key == nullptr) {
      Check(tfn_add_string(message.get(), field));
    } else if (flags == TFN_CREATE) {
      if (!Has(message, field, key)) Write(message, field, In<Stored>(Plain<Stored>()).value, key);
    } else {
      tfn_value unused;
      Check(tfn_get(message.get(), field, key, &unused, nullptr, 0));
    }
    return {message, field, key};
  }
}
template <class Stored>
Mutable<Stored> MutableAt(const Handle& message, int32_t field, Index index) {
  return MutableValue<Stored>(message, field, &index.value);
}
template <class Stored>
Mutable<Stored> AddEmpty(const Handle& message, int32_t field) {
  if constexpr (kIsMessage<Stored>) {
    return Ptr<Stored>(Own{tfn_add_child(message.get(), field, TFN_END, 0)});
  } else if constexpr (kIsText<Stored>) {
    const Index added(Check(tfn_add_string(message.get(), field)));
    return {message, field, &added.value};
  } else {
    Append(message, field, In<Stored>(Stored()).value);
    return MutableAt<Stored>(message, field, Size(message, field) - 1);
  }
}

template <class Class>
Ptr<Class> Released(Subject message, int32_t field, bool unsafe_arena) {
  return Ptr<Class>(ReleaseChild(message, field, unsafe_arena));
}

inline std::unique_ptr<std::string> ReleaseText(Subject message, int32_t field) {
  const tfn_result view = Check(tfn_release_string(message.get(), field));
  return view != 0 ? std::make_unique<std::string>(View(view).bytes()) : nullptr;
}

// Takes a string that was made with `new`, as generated code does, or one in a unique_ptr.
struct AllocatedText {
  AllocatedText(std::string* given) : text(given) {}
  AllocatedText(std::unique_ptr<std::string>&& given) : text(std::move(given)) {}

  void PutIn(Subject message, int32_t field, bool in_oneof) const {
    if (text) return Write(message, field, Text(*text).value);
    in_oneof ? ClearOneof(message, field) : Clear(message, field);
  }

  std::unique_ptr<std::string> text;
};

}  // namespace internal
}  // namespace v3
}  // namespace tfnative
