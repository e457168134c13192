// The names of enum values.
#pragma once

#include <string>
#include <vector>

#include "tfnative/internal/type_ref.hpp"

namespace tfnative::internal {

// The names of an enum's values, for X_Name, X_Parse and X_IsValid.
class EnumNames {
 public:
  explicit EnumNames(int32_t id) {
    for (int32_t index = 0, count = 1; index < count; ++index) {
      const char* name = nullptr;
      int32_t number = 0;
      count = static_cast<int32_t>(Check(tfn_enum_describe(id, index, &name, &number)));
      values_.push_back({name, number});
    }
  }

  // Gives a value's name, which is empty for an unknown number.
  const std::string& Name(int number) const {
    for (const Named& value : values_) {
      if (value.number == number) return value.name;
    }
    return none_;
  }
  template <class Enum>
  bool Parse(std::string_view name, Enum* found) const {
    for (const Named& value : values_) {
      if (value.name == name) return *found = static_cast<Enum>(value.number), true;
    }
    return false;
  }

 private:
  struct Named {
    std::string name;
    int number;
  };

  std::vector<Named> values_;
  std::string none_;
};

template <class Enum>
const EnumNames& NamesOf() {
  // It is never destroyed, as threads may use it during exit.
  static const auto* const names = new EnumNames(EnumOf<Enum>::type.Id());
  return *names;
}

}  // namespace tfnative::internal
