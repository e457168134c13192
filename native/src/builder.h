// Builder handles outlive their place in a message, as Java's builders do.
#pragma once

#include "node.h"

namespace tfn {

// Moves every builder in a subtree that is about to end to a heap copy of its message. A builder
// beneath another stays its child.
void DetachBuilders(Node& node);

}  // namespace tfn
