// The id of a typed class or an enum, which is looked up on first use.
#pragma once

#include "tfnative/tfnative.hpp"

namespace tfnative::internal {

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

// Gives the id of a built-in enum.
inline int32_t EnumId(const char* full_name) {
  for (int32_t id = 0; const char* name = tfn_enum_name(id); ++id) {
    if (std::string_view(name) == full_name) return id;
  }
  Throw(TFN_BAD_KEY, std::string("there is no enum named ") + full_name);
}

// What its header says of an enum: its `type` and its `kPythonName`.
template <class Enum>
using EnumOf = decltype(TfnativeEnumOf(std::declval<Enum>()));

}  // namespace tfnative::internal
