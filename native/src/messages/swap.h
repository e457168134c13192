// Exchanging the contents of two messages. Use it inside a call.
#pragma once

#include "tfnative/tfnative.h"

namespace tfn {

// `call` names it in errors. With `unsafe_arena`, both must have one owner.
void SwapMessages(tfn_handle first, tfn_handle second, const char* call, bool unsafe_arena = false);

}  // namespace tfn
