// What libprotobuf's tokenizer gets wrong without an error.
#pragma once

#include "base/error.h"

namespace tfn {

// It turns an escape that names no character or byte into other bytes. Fails at the first one.
void RequirePossibleEscapes(absl::string_view text);

}  // namespace tfn
