// Required fields, which only a loaded type can have.
#pragma once

#include <string>

#include "schema/schema.h"

namespace tfn {

// The paths of the first `most` that are missing, with ", " between them.
std::string MissingFields(const Type& type, const proto::Message& message, size_t most);
// `status` says whether the message is being parsed or written.
void RequireWhole(const Type& type, const proto::Message& message, tfn_status status);

inline void RequireWhole(const Type& type, const proto::Message& message, tfn_status status,
                         uint32_t flags) {
  if (type.reaches_required && (flags & TFN_PARTIAL) == 0) RequireWhole(type, message, status);
}

}  // namespace tfn
