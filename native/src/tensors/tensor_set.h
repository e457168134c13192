// Filling a TensorProto with numbers.
#pragma once

#include <absl/strings/cord.h>

#include "tensors/tensor_layout.h"

namespace tfn {

// Gives a tensor its dtype, shape and content, which must agree. It makes a call of its own.
void SetNumbers(tfn_handle message, CallName call, const Layout& layout, const absl::Cord& content,
                bool has_writers);

}  // namespace tfn
