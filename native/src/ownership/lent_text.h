// The care that strings need once C++ may have references to them.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Fails if a string of a held message was made invalid through its address.
void RequireValidText(const Node& node);
// Call before clearing a field, or with null the message: references to its strings then stay.
void KeepStrings(const Node& node, const Field* field);

}  // namespace tfn
