// Checking wire bytes against a type without building a message.
#pragma once

#include <optional>

#include "schema/schema.h"

namespace tfn {

// If the bytes are plain, libprotobuf will parse them, and this gives at least their height. It
// gives nothing for damage, and for what writers do not write, such as groups and padded tags. The
// parser then has the last word, so the two never disagree.
std::optional<int> PlainHeight(const Type& type, absl::string_view bytes);

}  // namespace tfn
