// Errors at a line and column of the input.
#pragma once

#include "values/wording.h"

namespace tfn {

[[noreturn]] void FailAt(absl::string_view text, size_t offset, absl::string_view reason);
// The text of a C call, once it is known to be under the size limit.
absl::string_view SizedInput(const char* text, size_t size);
// Gives that text after also checking that it is UTF-8 with no NUL.
absl::string_view CheckedInput(const char* text, size_t size);

}  // namespace tfn
