// Exchanging the contents of two messages. Use it inside a call.
#pragma once

#include "tfnative/tfnative.h"

namespace tfn {

// What a swap does with messages that have different owners.
enum class AcrossOwners {
  kCopies,   // if it fails, neither has changed
  kRefills,  // as generated code does, which keeps references to strings and numbers valid
  kFails
};

// `call` names it in errors.
void SwapMessages(tfn_handle first, tfn_handle second, const char* call, AcrossOwners across);

}  // namespace tfn
