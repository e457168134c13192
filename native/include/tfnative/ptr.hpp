// The shared, checked pointer to a message. It has the message's accessors itself, after `.` or
// `->`. They take a lock, and give pointers and copies. `*` gives the message as a reference.
#pragma once

#include "tfnative/internal/objects.hpp"

namespace tfnative {
inline namespace v3 {
namespace internal {

template <class Given, class Class, class Bare = std::remove_cv_t<std::remove_reference_t<Given>>>
using IfMutablePointer = std::enable_if_t<std::is_same_v<typename Bare::element_type, Class>, int>;

// What `*pointer` gives. Unlike a value, it can be assigned a Ptr, whose message it then copies.
template <class Class>
struct Pointee : Class {
  Pointee& operator=(const Class& other) { return Class::operator=(other), *this; }
  Pointee& operator=(Class&& other) { return Class::operator=(std::move(other)), *this; }
  template <class Pointer, IfMutablePointer<Pointer, Class> = 0>
  Pointee& operator=(Pointer&& other) {
    return this->CopyFrom(other), *this;
  }
};

// What `*pointer` gives for a repeated field of messages, or for a map of them.
template <class Container, class Class>
struct PointeeOfMany : Container {
  using Container::at;
  using Container::operator=;
  using Container::operator[];
  template <class Key>
  Pointee<Class>& at(const Key& key) {
    return static_cast<Pointee<Class>&>(Container::at(key));
  }
  template <class Key>
  Pointee<Class>& operator[](const Key& key) {
    return static_cast<Pointee<Class>&>(Container::operator[](key));
  }
};

template <class Container, class Stored>
using PointeeOf =
    std::conditional_t<kIsMessage<Stored>, PointeeOfMany<Container, Stored>, Container>;

// The container of a field of the message that a pointer names.
template <class Container>
Container& ContainerOf(const Handle& message, int32_t field) {
  constexpr bool kReads = std::is_const_v<Container>;
  tfn_facade* facade =
      *At<tfn_object>(tfn_object_of(message.get(), kReads ? TFN_CONST : 0, TFN_STRING_LAYOUT));
  return *At<Container>(tfn_object_field(facade, field, kReads ? 0 : TFN_WRITABLE));
}

inline void RequireAnotherOwner(tfn_handle message) {
  if (message == 0 || Check(tfn_ownership(message)) != TFN_OWNED) return;
  Throw(TFN_BAD_OWNERSHIP,
        "a temporary tfnative::Ptr owns this message, so a plain pointer to it would dangle: give "
        "the Ptr a name, or make the message with `new`");
}

// Only a template keeps `delete pointer` and `pointer + 1` from compiling.
template <class Wanted, class Class>
using IfPointerTo = std::enable_if_t<std::is_same_v<Wanted, Class>, int>;

}  // namespace internal

template <class Class>
class Ptr<const Class> : public Class::template TfnativeReads<internal::Shared> {
 public:
  using element_type = const Class;

  TFNATIVE_INTERNAL_POINTER(Ptr);
  explicit Ptr(internal::Own own) { static_cast<Handle&>(*this) = Handle(own.result); }
  Ptr(std::nullptr_t) {}
  Ptr(const Class& object) : Ptr(internal::ShareOf(object.TfnativeHandle(), TFN_CONST)) {}
  Ptr(const Class* object) : Ptr(object != nullptr ? Ptr(*object) : Ptr()) {}

  const Ptr* operator->() const { return this; }
  const Class& operator*() const { return internal::ObjectOf<const Class>(Handle::get()); }
  operator const Class&() const { return **this; }
  template <class Wanted, internal::IfPointerTo<const Wanted, const Class> = 0>
  operator const Wanted*() const& {
    return *this ? &**this : nullptr;
  }
  template <class Wanted, internal::IfPointerTo<const Wanted, const Class> = 0>
  operator const Wanted*() && {
    internal::RequireAnotherOwner(Handle::get());
    return *this ? &**this : nullptr;
  }

  // The order and the hash stay the same when the pointer goes stale.
  int64_t TfnativeIdentity() const { return *this ? Check(tfn_identity(Handle::get())) : 0; }
  friend bool operator==(const Ptr& left, const Ptr& right) {
    return left.TfnativeIdentity() == right.TfnativeIdentity();
  }
  friend bool operator<(const Ptr& left, const Ptr& right) {
    return left.TfnativeIdentity() < right.TfnativeIdentity();
  }
  friend bool operator!=(const Ptr& left, const Ptr& right) { return !(left == right); }
  friend bool operator>(const Ptr& left, const Ptr& right) { return right < left; }
  friend bool operator<=(const Ptr& left, const Ptr& right) { return !(right < left); }
  friend bool operator>=(const Ptr& left, const Ptr& right) { return !(left < right); }
  // These match exactly, so that the language's own comparison of pointers does not compete.
  template <class Pointer, class Plain>
  using IfSame =
      std::enable_if_t<std::is_base_of_v<Ptr, Pointer> && std::is_base_of_v<Class, Plain>, bool>;
  template <class Pointer, class Plain>
  friend IfSame<Pointer, Plain> operator==(const Pointer& left, Plain* right) {
    return left == Ptr(right);
  }
  template <class Pointer, class Plain>
  friend IfSame<Pointer, Plain> operator==(Plain* left, const Pointer& right) {
    return right == left;
  }
  template <class Pointer, class Plain>
  friend IfSame<Pointer, Plain> operator!=(const Pointer& left, Plain* right) {
    return !(left == right);
  }
  template <class Pointer, class Plain>
  friend IfSame<Pointer, Plain> operator!=(Plain* left, const Pointer& right) {
    return !(right == left);
  }
};

template <class Class>
class Ptr : public Class::template TfnativeWrites<Ptr<const Class>> {
 public:
  using element_type = Class;

  TFNATIVE_INTERNAL_POINTER(Ptr);
  explicit Ptr(internal::Own own) { static_cast<Handle&>(*this) = Handle(own.result); }
  Ptr(std::nullptr_t) {}
  // The pointer keeps the message alive, also after the value has gone.
  Ptr(Class* object) : Ptr(internal::ShareOf(object != nullptr ? object->TfnativeHandle() : 0)) {}

  Ptr* operator->() const { return const_cast<Ptr*>(this); }
  internal::Pointee<Class>& operator*() const {
    return internal::ObjectOf<internal::Pointee<Class>>(Handle::get());
  }
  template <class Wanted, internal::IfPointerTo<Wanted, Class> = 0>
  operator Wanted*() const& {
    return *this ? &**this : nullptr;
  }
  template <class Wanted, internal::IfPointerTo<Wanted, Class> = 0>
  operator Wanted*() && {
    internal::RequireAnotherOwner(Handle::get());
    return *this ? &**this : nullptr;
  }
  template <class Wanted, internal::IfPointerTo<Wanted, Class> = 0>
  operator Wanted&() const {
    return **this;
  }
  operator Class() const = delete;
};

}  // namespace v3
}  // namespace tfnative

template <class Class>
struct std::hash<tfnative::Ptr<Class>> {
  size_t operator()(const tfnative::Ptr<Class>& pointer) const {
    return static_cast<size_t>(pointer.TfnativeIdentity()) / alignof(std::max_align_t);
  }
};
