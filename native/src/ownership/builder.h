// Builder handles outlive their place in a message, as Java's builders do.
#pragma once

#include "ownership/node.h"

namespace tfn {

bool LeadsToBuilder(const Node& node);

// Moves every builder in a subtree that is about to end to a heap copy of its message. A builder
// beneath another stays its child.
void DetachBuilders(Node& node);

// Ends a child's subtree for pointers only. Its builders stay on their messages, in new nodes.
void EndPointers(Node& node, const Cause& cause);

}  // namespace tfn
