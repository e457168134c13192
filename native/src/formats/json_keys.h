// Which field a key of a JSON object means.
#pragma once

#include "schema/schema.h"

namespace tfn {

struct KeyMeaning {
  const Field* field = nullptr;
  const Field* rival = nullptr;  // it has the same JSON name, as proto2 allows
};

// A field's JSON name counts before another's name in the .proto file.
inline KeyMeaning MeaningOfKey(const Type& type, absl::string_view key) {
  if (const Field* extension = type.FindExtensionInBrackets(key)) return {extension};
  KeyMeaning by_json_name;
  const Field* by_name = nullptr;
  for (const Field& field : type.fields) {
    if (field.json_name != key) {
      if (field.name == key) by_name = &field;
    } else if (type.unit == nullptr || field.name == key) {
      return {&field};  // no built-in type has a clash, and a field with one spelling needs it
    } else {
      by_json_name = {&field, by_json_name.field};
    }
  }
  return by_json_name.field != nullptr ? by_json_name : KeyMeaning{by_name};
}

}  // namespace tfn
