// The names of enum values.
#pragma once

#include <string>
#include <vector>

#include "tfnative/tfnative.hpp"

namespace tfnative::internal {

// The names of an enum's values, for X_Name, X_Parse and X_IsValid.
class EnumNames {
 public:
  explicit EnumNames(std::string_view full_name) {
    int32_t id = 0;
    while (tfn_enum_name(id) != nullptr && full_name != tfn_enum_name(id)) ++id;
    for (int32_t index = 0, count = 1; index < count; ++index) {
      const char* name = nullptr;
      int32_t number = 0;
      count = static_cast<int32_t>(Check(tfn_enum_describe(id, index, &name, &number)));
      values_.push_back({name, number});
    }
  }

  // Empty for an unknown number.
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
const EnumNames& NamesOf(const char* full_name) {
  static const auto* const names = new EnumNames(full_name);  // threads may use it during exit
  return *names;
}

}  // namespace tfnative::internal
