// Work that recurses deeper than the caller's stack may allow.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>

namespace tfn {

// Runs `work`, which needs at most so many bytes of each, here or else on a thread of its own.
void RunWithStack(size_t stack, size_t heap, absl::FunctionRef<void()> work);

}  // namespace tfn
