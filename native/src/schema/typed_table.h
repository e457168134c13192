// What public reflection lacks, taken from the generated classes: keyed access to maps, contiguous
// access to repeated numbers, construction in place, and quick scalars and swaps. The build
// generates the table itself.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>
#include <google/protobuf/map.h>
#include <google/protobuf/message.h>
#include <google/protobuf/repeated_field.h>

#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <type_traits>

namespace tfn {

namespace proto = google::protobuf;

struct MapKey {
  int64_t number = 0;
  absl::string_view text;
};

// A value is a pointer to the map's own number, std::string or proto::Message.
using MapVisitor = absl::FunctionRef<void(const MapKey& key, const void* value)>;

class MapOps {
 public:
  virtual size_t size(const proto::Message&) const = 0;
  virtual const void* find(const proto::Message&, const MapKey&) const = 0;
  virtual void* insert(proto::Message&, const MapKey&) const = 0;
  virtual void erase(proto::Message&, const MapKey&) const = 0;
  virtual void for_each(const proto::Message&, MapVisitor) const = 0;
  virtual void mark_changed(proto::Message&) const = 0;

 protected:
  ~MapOps() = default;
};

class NumberOps {
 public:
  constexpr explicit NumberOps(size_t item_size) : item_size(item_size) {}

  virtual int size(const proto::Message&) const = 0;
  virtual const void* data(const proto::Message&) const = 0;
  // Returns the array. New elements are uninitialized.
  virtual void* resize(proto::Message&, int size) const = 0;

  const size_t item_size;

 protected:
  ~NumberOps() = default;
};

template <class Number>
void* ResizeNumbers(proto::RepeatedField<Number>& numbers, int size) {
  if (size > numbers.size()) {
    numbers.Reserve(size);
    (void)numbers.AddNAlreadyReserved(size - numbers.size());
  } else {
    numbers.Truncate(size);
  }
  return numbers.mutable_data();
}

// The one instance of a class that has no state.
template <class Ops>
constexpr Ops kInstanceOf{};

// For a singular field outside a oneof, quicker than reflection: an integer or a bool, or a string.
struct ScalarOps {
  int64_t (*get)(const proto::Message&) = nullptr;
  void (*set)(proto::Message&, int64_t) = nullptr;
  const std::string& (*get_text)(const proto::Message&) = nullptr;
  std::string* (*text)(proto::Message&) = nullptr;
};

struct TypedField {
  int number = 0;  // zero ends a class's list
  const MapOps* map = nullptr;
  const NumberOps* numbers = nullptr;
  const ScalarOps* scalar = nullptr;
  proto::Message* (*add_child)(proto::Message&) = nullptr;
};

struct TypedClass {
  const char* name;
  size_t size;
  const proto::Message& (*prototype)();
  proto::Message* (*construct)(const proto::Message& prototype, void* address);
  void (*swap)(proto::Message&, proto::Message&);
  const TypedField* fields;
};

struct TypedEnum {
  const char* name;
  const proto::EnumDescriptor* (*descriptor)();
};

// Both are sorted by name.
absl::Span<const TypedClass> TypedClasses();
absl::Span<const TypedEnum> TypedEnums();

// Adds an element, or leaves the field whole if memory is refused. Reserve its place first.
template <class Element>
Element& AddElement(proto::RepeatedPtrField<Element>& elements) {
  const int count = elements.size();
  try {
    return *elements.Add();
  } catch (const std::bad_alloc&) {
    // libprotobuf has counted the element that it could not make.
    if (elements.size() > count) (void)elements.UnsafeArenaReleaseLast();
    throw;
  }
}

// Repeated strings and messages.
template <class Class, class Container, const Container& (Class::*Get)() const,
          Container* (Class::*Mutable)()>
struct Typed {
  static proto::Message* AddChild(proto::Message& message) {
    auto& elements = *(static_cast<Class&>(message).*Mutable)();
    if (elements.size() == INT32_MAX) return nullptr;
    elements.Reserve(elements.size() + 1);
    return &AddElement(elements);
  }
  static constexpr TypedField Field(int number) {
#ifndef TFN_HOST_PROTOBUF
    if constexpr (std::is_base_of_v<proto::Message, typename Container::value_type>)
      return {number, nullptr, nullptr, nullptr, AddChild};
#endif
    return {number};
  }
};

template <class Class, class Number, const proto::RepeatedField<Number>& (Class::*Get)() const,
          proto::RepeatedField<Number>* (Class::*Mutable)()>
struct Typed<Class, proto::RepeatedField<Number>, Get, Mutable> final : NumberOps {
  constexpr Typed() : NumberOps(sizeof(Number)) {}

  int size(const proto::Message& message) const override {
    return (static_cast<const Class&>(message).*Get)().size();
  }
  const void* data(const proto::Message& message) const override {
    return (static_cast<const Class&>(message).*Get)().data();
  }
  void* resize(proto::Message& message, int size) const override {
    return ResizeNumbers(*(static_cast<Class&>(message).*Mutable)(), size);
  }
  static constexpr TypedField Field(int number) { return {number, nullptr, &kInstanceOf<Typed>}; }
};

template <class Class, class Key, class Value, const proto::Map<Key, Value>& (Class::*Get)() const,
          proto::Map<Key, Value>* (Class::*Mutable)()>
struct Typed<Class, proto::Map<Key, Value>, Get, Mutable> final : MapOps {
  static constexpr bool kTextKeys = std::is_same_v<Key, std::string>;
  using Stored =
      std::conditional_t<std::is_base_of_v<proto::Message, Value>, proto::Message, Value>;

  static const auto& Read(const proto::Message& message) {
    return (static_cast<const Class&>(message).*Get)();
  }
  static auto& Write(proto::Message& message) { return *(static_cast<Class&>(message).*Mutable)(); }
  static auto Native(const MapKey& key) {
    if constexpr (kTextKeys) {
      return key.text;
    } else {
      return static_cast<Key>(key.number);
    }
  }
  size_t size(const proto::Message& message) const override { return Read(message).size(); }
  const void* find(const proto::Message& message, const MapKey& key) const override {
    const auto found = Read(message).find(Native(key));
    return found == Read(message).end() ? nullptr : static_cast<const Stored*>(&found->second);
  }
  void* insert(proto::Message& message, const MapKey& key) const override {
    Stored* value = &Write(message)[Native(key)];
    return value;
  }
  void erase(proto::Message& message, const MapKey& key) const override {
    Write(message).erase(Native(key));
  }
  void for_each(const proto::Message& message, MapVisitor visit) const override {
    for (const auto& [key, value] : Read(message)) {
      if constexpr (kTextKeys) {
        visit({0, key}, static_cast<const Stored*>(&value));
      } else {
        visit({static_cast<int64_t>(key), {}}, static_cast<const Stored*>(&value));
      }
    }
  }
  void mark_changed(proto::Message& message) const override { Write(message); }
  static constexpr TypedField Field(int number) { return {number, &kInstanceOf<Typed>}; }
};

#define TFN_TYPED_FIELD(Class, name, number)                                       \
  Typed<Class, std::decay_t<decltype(std::declval<Class>().name())>, &Class::name, \
        &Class::mutable_##name>::Field(number)

template <class Class, auto Get, auto Set>
struct TypedInteger {
  using Integer = decltype((std::declval<Class>().*Get)());

  static int64_t Read(const proto::Message& message) {
    return static_cast<int64_t>((static_cast<const Class&>(message).*Get)());
  }
  static void Write(proto::Message& message, int64_t bits) {
    (static_cast<Class&>(message).*Set)(static_cast<Integer>(bits));
  }
  static constexpr ScalarOps kOps = {Read, Write};
};

template <class Class, auto Get, auto Mutable>
struct TypedText {
  static const std::string& Read(const proto::Message& message) {
    return (static_cast<const Class&>(message).*Get)();
  }
  static std::string* Text(proto::Message& message) {
    return (static_cast<Class&>(message).*Mutable)();
  }
  static constexpr ScalarOps kOps = {nullptr, nullptr, Read, Text};
};

// A host's classes may store a string in another form, and a write there needs more care.
#ifdef TFN_HOST_PROTOBUF
#define TFN_TYPED_INTEGER(Class, name, number)
#define TFN_TYPED_TEXT(Class, name, number)
#else
#define TFN_TYPED_INTEGER(Class, name, number) \
  {number, nullptr, nullptr, &TypedInteger<Class, &Class::name, &Class::set_##name>::kOps},
#define TFN_TYPED_TEXT(Class, name, number) \
  {number, nullptr, nullptr, &TypedText<Class, &Class::name, &Class::mutable_##name>::kOps},
#endif

template <class Class>
constexpr TypedClass TypedClassFor(const char* name, const TypedField* fields) {
  return {
      name,
      sizeof(Class),
      []() -> const proto::Message& { return Class::default_instance(); },
      [](const proto::Message&, void* address) -> proto::Message* { return new (address) Class(); },
      [](proto::Message& a, proto::Message& b) {
        static_cast<Class&>(a).Swap(static_cast<Class*>(&b));
      },
      fields};
}

}  // namespace tfn
