// The base of message values, and the calls that their accessors make. objects.h has the rules.
#pragma once

#include <new>

#include "tfnative/internal/type_ref.hpp"
#include "tfnative/internal/value_pointer.hpp"
#include "tfnative/objects.h"

namespace tfnative::internal {

template <class Pointee = void>
Pointee* At(tfn_result address) {
  return reinterpret_cast<Pointee*>(Check(address));  // NOLINT(performance-no-int-to-ptr)
}

inline tfn_handle HandleOf(tfn_facade* facade) {
  const tfn_handle known = __atomic_load_n(&facade->handle, __ATOMIC_ACQUIRE);
  return known != 0 ? known : Check(tfn_object_handle(facade));
}

class Valued {
 public:
  // A child that was released is deleted too, though its memory is the library's.
  static void operator delete(void* object) {
    if (tfn_object_delete(object) != 0) ::operator delete(object);
  }
  static void operator delete(void* object, const std::nothrow_t&) { ::operator delete(object); }
  static void operator delete(void*, void*) {}
  // Inlined, they would look to the compiler like a mismatch with `delete`.
  [[gnu::noinline]] static void* operator new(size_t size) { return ::operator new(size); }
  [[gnu::noinline]] static void* operator new(size_t size, const std::nothrow_t& tag) noexcept {
    return ::operator new(size, tag);
  }
  static void* operator new(size_t, void* place) noexcept { return place; }

  // Its message is made on first use, so that an empty value and a moved one cost nothing.
  tfn_facade* TfnativeFacade(TypeRef& type) const {
    tfn_facade* known = __atomic_load_n(&facade_, __ATOMIC_ACQUIRE);
    return __builtin_expect(known != nullptr, 1) ? known : Make(type);
  }

 protected:
  Valued() = default;
  Valued(const Valued& other) {
    if (tfn_facade* source = __atomic_load_n(&other.facade_, __ATOMIC_ACQUIRE))
      Take(Handle(tfn_clone(HandleOf(source), 0, 0)));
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
  if (flags != 0) Check(tfn_add_string(HandleOf(facade), field));
  return tfn_field_element(At<tfn_field>(tfn_object_field(facade, field, flags)),
                           flags != 0 ? 0 : TFN_BYTES_UNSET);
}

inline tfn_result AddTextTo(tfn_facade* facade, int32_t field) {
  Check(tfn_object_field(facade, field, TFN_WRITABLE));
  return tfn_object_element(facade, field, Check(tfn_add_string(HandleOf(facade), field)));
}

inline tfn_result MutableElementIn(tfn_facade* facade, int32_t field, int64_t index) {
  return tfn_field_element(At<tfn_field>(tfn_object_field(facade, field, TFN_WRITABLE)), index);
}

inline tfn_result ReleaseObject(tfn_facade* facade, int32_t field, bool unsafe_arena) {
  if (CountIn(facade, field) == 0) return 0;
  Check(tfn_object_child(facade, field, TFN_WRITABLE));  // so that taking it cannot fail
  return tfn_object_take(Handle(ReleaseChild(HandleOf(facade), field, unsafe_arena).result).get());
}

inline void AdoptText(tfn_facade* facade, int32_t field, bool in_oneof, AllocatedText& given) {
  if (!given.text) return given.PutIn(HandleOf(facade), field, in_oneof);
  Check(tfn_object_adopt_text(facade, field, given.text.get()));
  (void)given.text.release();
}

// An argument that a call changes or takes over: `&value`, a Ptr or a pointer to one.
struct AnyGiven {
  // `put` gives a handle to the parent, as tfn_set_allocated does.
  void GiveTo(tfn_handle parent, int32_t field, bool unsafe_arena,
              tfn_result (*put)(tfn_handle, int32_t, tfn_handle, int32_t)) const {
    const tfn_handle handle = get();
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

  tfn_handle get() const { return facade != nullptr ? HandleOf(facade) : pointer; }

  tfn_facade* facade = nullptr;  // of a value
  tfn_handle pointer = 0;
};

template <class Class>
struct Given : AnyGiven {
  Given(std::nullptr_t) {}
  Given(Class* object) {
    if (object != nullptr) facade = object->Valued::TfnativeFacade(Class::tfnative_type);
  }
  Given(const Ptr<Class>& given) : AnyGiven{nullptr, given.Handle::get()} {}
  Given(const Ptr<Class>* given) : AnyGiven{nullptr, given ? given->Handle::get() : 0} {}
};

}  // namespace tfnative::internal
