// Arenas, as the roots of their top-level messages.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Where a new top-level message goes. Both are null for the heap.
struct Allocation {
  Node* node = nullptr;
  proto::Arena* arena = nullptr;
};

Allocation AllocationFor(tfn_handle arena);

}  // namespace tfn
