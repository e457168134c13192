// A message that was parsed before an extension was loaded has it as an unknown field. The next
// call on the message makes it the extension, so that the order of loading does not show.
#pragma once

#include "ownership/node.h"

namespace tfn {

inline bool HasSeenAllExtensions(const Node& node) {
  return node.extensions_seen == late_extension_loads.load(std::memory_order_relaxed);
}

// It covers all that is beneath the node, and ends no pointer. While C++ may be reading the
// message, it waits for a later call.
void AdoptLateExtensions(Node& node);

}  // namespace tfn
