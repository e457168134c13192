// Adding strings and messages to a bare message, in ways that a refusal of memory leaves whole.
#pragma once

#include <string>

#include "schema/schema.h"

namespace tfn {

// The replacement that libprotobuf suggests can neither reserve nor give a pointer back.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
template <class Element>
proto::RepeatedPtrField<Element>& PointersOf(proto::Message& message, const Field& field) {
  return *field.reflection->MutableRepeatedPtrField<Element>(&message, field.descriptor);
}
template <class Number>
proto::RepeatedField<Number>& NumbersOf(proto::Message& message, const Field& field) {
  return *field.reflection->MutableRepeatedField<Number>(&message, field.descriptor);
}
inline const proto::RepeatedPtrField<std::string>& StringsOf(const proto::Message& message,
                                                             const Field& field) {
  if (const auto* strings = field.FindPointers<std::string>(message)) return *strings;
  return field.reflection->GetRepeatedPtrField<std::string>(message, field.descriptor);
}
#pragma GCC diagnostic pop

// Of the memory of a string that is reused.
constexpr size_t kMostWasted = 64;

// Reuses the memory of a singular std::string that has a value, if the text suits it.
inline bool OverwriteString(proto::Message& message, const Field& field, absl::string_view text) {
  std::string unused;
  const std::string& held =
      field.reflection->GetStringReference(message, field.descriptor, &unused);
  // Any other string is a default, which messages share.
  const bool is_own = &held != &unused && !held.empty() && !field.descriptor->has_default_value();
  if (!is_own || text.empty() || text.size() > held.capacity() ||
      held.capacity() - text.size() > kMostWasted)
    return false;
  const_cast<std::string&>(held).assign(text.data(), text.size());
  return true;
}

// For a singular std::string. After a refusal, a field in a oneof leaves the message broken.
inline void SetString(proto::Message& message, const Field& field, std::string text) {
  try {
    field.reflection->SetString(&message, field.descriptor, std::move(text));
  } catch (const std::bad_alloc&) {
    // The field had no string, and is now marked as set.
    if (field.oneof == nullptr) field.reflection->ClearField(&message, field.descriptor);
    throw;
  }
}

}  // namespace tfn
