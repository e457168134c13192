// The base of message values, and the calls that their accessors make. objects.h has the rules.
#pragma once

#include "tfnative/internal/value_pointer.hpp"
#include "tfnative/objects.h"

namespace tfnative::internal {

// A class's type, which is looked up on first use.
struct TypeRef {
  int32_t Id() {
    int32_t known = __atomic_load_n(&id, __ATOMIC_ACQUIRE);
    if (known < 0) __atomic_store_n(&id, known = find(name), __ATOMIC_RELEASE);
    return known;
  }

  const char* name;
  int32_t (*find)(const char* name) = TypeId;
  int32_t id = -1;
};

template <class Pointee = void>
Pointee* At(tfn_result address) {
  return reinterpret_cast<Pointee*>(Check(address));  // NOLINT(performance-no-int-to-ptr)
}

class Valued {
 public:
  // Its message is made on first use, so that an empty value and a moved one cost nothing.
  tfn_facade* TfnativeFacade(TypeRef& type) const {
    tfn_facade* known = __atomic_load_n(&facade_, __ATOMIC_ACQUIRE);
    return __builtin_expect(known != nullptr, 1) ? known : Make(type);
  }

 protected:
  Valued() = default;
  Valued(const Valued& other) {
    if (const tfn_facade* source = __atomic_load_n(&other.facade_, __ATOMIC_ACQUIRE))
      Take(Handle(tfn_clone(source->handle, 0, 0)));
  }
  Valued(Valued&& other) noexcept { tfn_object_move(&facade_, &other.facade_); }
  ~Valued() {
    if (facade_ != nullptr) tfn_object_drop(&facade_);
  }

  tfn_facade* Take(const Handle& message) const {
    return At<tfn_facade>(tfn_object_make(&facade_, message.get(), TFN_STRING_LAYOUT));
  }

  mutable tfn_object facade_ = nullptr;

 private:
  [[gnu::noinline]] tfn_facade* Make(TypeRef& type) const {
    return Take(Handle(tfn_new(type.Id(), 0)));
  }
};

template <class Class>
Class& ObjectOf(tfn_handle message) {
  constexpr uint32_t kFlags = std::is_const_v<Class> ? TFN_CONST : 0;
  return *At<Class>(tfn_object_of(message, kFlags, TFN_STRING_LAYOUT));
}

inline tfn_value NumberIn(tfn_facade* facade, int32_t field) {
  tfn_value value;
  Check(tfn_object_number(facade, field, &value));
  return value;
}

inline int CountIn(tfn_facade* facade, int32_t field) {
  return static_cast<int>(Check(tfn_object_count(facade, field)));
}

inline tfn_result PayloadIn(tfn_facade* facade, int32_t field, uint32_t flags) {
  if (flags != 0) Check(tfn_add_string(facade->handle, field));
  return tfn_field_element(At<tfn_field>(tfn_object_field(facade, field, flags)), 0);
}

inline tfn_result AddTextTo(tfn_facade* facade, int32_t field) {
  Check(tfn_object_field(facade, field, TFN_WRITABLE));
  return tfn_object_element(facade, field, Check(tfn_add_string(facade->handle, field)));
}

inline tfn_result MutableElementIn(tfn_facade* facade, int32_t field, int64_t index) {
  return tfn_field_element(At<tfn_field>(tfn_object_field(facade, field, TFN_WRITABLE)), index);
}

inline tfn_result ReleaseObject(tfn_facade* facade, int32_t field, bool unsafe_arena) {
  if (CountIn(facade, field) == 0) return 0;
  Check(tfn_object_child(facade, field, TFN_WRITABLE));  // so that taking it cannot fail
  return tfn_object_take(Handle(ReleaseChild(facade->handle, field, unsafe_arena).result).get());
}

// Generated code takes the string itself, where this takes its text. So it takes only a temporary
// pointer, through which the program cannot go on to use the string.
struct TemporaryText : AllocatedText {
  TemporaryText(std::string*&& given) : AllocatedText(given) {}
  TemporaryText(std::unique_ptr<std::string>&& given) : AllocatedText(std::move(given)) {}
};

// An argument that a call changes or takes over: `&value`, a Ptr or a pointer to one.
struct AnyGiven {
  // `put` gives a handle to the parent, as tfn_set_allocated does.
  void GiveTo(tfn_handle parent, int32_t field, bool unsafe_arena,
              tfn_result (*put)(tfn_handle, int32_t, tfn_handle, int32_t)) const {
    const Handle arena(facade != nullptr && !unsafe_arena ? tfn_arena_of(handle) : 0);
    const Handle parents(arena ? tfn_arena_of(parent) : 0);
    if (arena && (!parents || tfn_identity(arena.get()) != tfn_identity(parents.get()))) {
      // As in generated code, another arena's message is copied, and stays where it is.
      Check(put(parent, field, Handle(tfn_clone(handle, parents.get(), 0)).get(), 0));
      return;
    }
    Check(put(parent, field, handle, unsafe_arena ? 1 : 0));
    if (facade != nullptr) Check(tfn_object_keep(facade));
  }

  tfn_facade* facade = nullptr;  // of a value
  tfn_handle handle = 0;
};

template <class Class>
struct Given : AnyGiven {
  Given(std::nullptr_t) {}
  Given(Class* object) {
    if (object == nullptr) return;
    facade = object->Valued::TfnativeFacade(Class::tfnative_type);
    handle = facade->handle;
  }
  Given(const Ptr<Class>& pointer) : AnyGiven{nullptr, pointer.Handle::get()} {}
  Given(const Ptr<Class>* pointer) : AnyGiven{nullptr, pointer ? pointer->Handle::get() : 0} {}
};

}  // namespace tfnative::internal
