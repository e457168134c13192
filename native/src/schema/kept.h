// What the binding is given of a loaded schema.
#pragma once

#include <string>

#include "schema/unit.h"
#include "schemas.h"

namespace tfn {

void KeepText(tfn_private_kept& kept, std::string text);
// Appends a serialized FileDescriptorProto to a serialized FileDescriptorSet.
void AppendToSet(std::string& set, absl::string_view file);

// As private/descriptors.h defines a key. The unit is null for what is built in.
inline std::string KeyIn(const Unit* unit, absl::string_view name) {
  return unit != nullptr ? absl::StrCat("@", unit->id, ".", name) : std::string(name);
}

}  // namespace tfn
