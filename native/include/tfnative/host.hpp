// Passes messages between tfnative and a host's generated classes, in a library that was built with
// TFNATIVE_HOST_PROTOBUF. Any other build refuses the host's classes with TFN_BAD_TYPE. `Class` is
// a generated class, which is const if the message is only read.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "tfnative/dynamic.hpp"

namespace tfnative {
inline namespace v3 {
namespace internal {

template <class Class>
constexpr uint32_t kFlagsFor = std::is_const_v<Class> ? TFN_CONST : 0;

template <class Class>
int32_t TypeOf() {
  static const auto type =
      static_cast<int32_t>(Check(tfn_type_of_object(&Class::default_instance())));
  return type;
}

template <class Class>
tfn_handle Checked(tfn_handle message) {
  const int32_t wanted = TypeOf<Class>();
  const auto found = static_cast<int32_t>(Check(tfn_type_of(message)));
  if (found == wanted) return message;
  const std::string name = tfn_type_name(wanted);
  const auto text = "expected " + name + ", not " + tfn_type_name(found) +
                    (name == tfn_type_name(found) ? " of another schema" : "");
  throw Error(TFN_BAD_TYPE, text.c_str());
}

template <class Class>
tfn_result Borrow(Class* object, void (*release)(void*), void* context) {
  return tfn_borrow(TypeOf<Class>(), const_cast<std::remove_const_t<Class>*>(object),
                    kFlagsFor<Class>, release, context);
}

}  // namespace internal

// Lends tfnative's message to C++ as the host's class, for a scope.
template <class Class>
class Lent {
 public:
  explicit Lent(tfn_handle message)
      : lending_(tfn_lend(internal::Checked<Class>(message), internal::kFlagsFor<Class>)),
        object_(reinterpret_cast<Class*>(Check(tfn_address(message)))) {}

  Class* get() const { return object_; }
  Class* operator->() const { return object_; }
  Class& operator*() const { return *object_; }

 private:
  Handle lending_;
  Class* object_;
};

// Lends the host's message to tfnative, for a scope. Afterwards every handle into it is stale.
class Loan {
 public:
  template <class Class>
  explicit Loan(Class* object) : message_(internal::Borrow(object, nullptr, nullptr)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { tfn_close(message_.get()); }

  const Message& message() const { return message_; }

 private:
  Message message_;
};

// Lends the host's message to tfnative, which keeps a share of it while any handle or view needs
// it.
template <class Class>
Message Borrow(std::shared_ptr<Class> object) {
  internal::TypeOf<Class>();  // may throw, so it comes before the allocation
  auto* kept = new std::shared_ptr<Class>(std::move(object));
  const auto release = [](void* context) { delete static_cast<std::shared_ptr<Class>*>(context); };
  return Message(internal::Borrow(kept->get(), release, kept));
}

// Gives the host's message to tfnative. If this throws, `object` still has its message.
template <class Class>
Message Adopt(std::unique_ptr<Class>&& object) {
  Message message(tfn_adopt(internal::TypeOf<Class>(), object.get()));
  (void)object.release();
  return message;
}

template <class Class>
std::unique_ptr<Class> Disown(tfn_handle message) {
  return std::unique_ptr<Class>(
      reinterpret_cast<Class*>(Check(tfn_disown(internal::Checked<Class>(message)))));
}

}  // namespace v3
}  // namespace tfnative
