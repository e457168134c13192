// Scalars and strings: checking a caller's value against a field, and reading and writing it.
#pragma once

#include <string>

#include "values/walk.h"

namespace tfn {

// Returns the value as the field's own kind, or fails with a reason that names the field.
tfn_value CheckedValue(const Field& field, const tfn_value* value);
// Checks a key's type, and an index's range. A map need not have the key.
Place CheckedPlace(const proto::Message& message, const Field& field, const tfn_value* key);
void RequireIndex(const Field& field, int64_t index, int64_t size, int64_t end);
[[noreturn]] void FailMissingKey(const Place& place);
[[noreturn]] void FailWrongKind(const Field& field, absl::string_view wanted,
                                const tfn_value& value);

tfn_value KeyValue(const Field& field, const MapKey& key);
inline absl::string_view TextOf(const tfn_value& value) { return {value.data, value.size}; }

// A string points into the message, or into `scratch`. A map must have the key.
tfn_value ReadValue(const proto::Message& message, const Place& place, std::string& scratch);
// Reads a value from the address of a number or std::string in a map or a repeated field.
tfn_value LoadValue(const Field& field, const void* address);
void StoreValue(const Field& field, void* address, const tfn_value& checked);
void WriteValue(proto::Message& message, const Place& place, const tfn_value& checked);

// Values with their own copy of any strings, to visit after the call has ended.
class ValueList {
 public:
  void Add(const tfn_value& value);
  void AddElement(const proto::Message& message, const Place& place);
  void Visit(tfn_visitor visit, void* context) const;

 private:
  absl::InlinedVector<tfn_value, 8> values_;
  absl::InlinedVector<char, 512> texts_;
  std::string scratch_;
};

}  // namespace tfn
