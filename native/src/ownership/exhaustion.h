// libprotobuf counts a new element, or selects a oneof member, before it allocates it. If memory
// runs out just then, the message has a wild pointer, and can be neither used nor freed.
#pragma once

#include <new>

#include "base/half_made.h"
#include "ownership/node.h"

namespace tfn {

// The bundled libprotobuf is patched, so that a refused insertion leaves a map as it was.
#ifdef TFN_HOST_PROTOBUF
inline constexpr bool kRepairsMaps = false;
#else
inline constexpr bool kRepairsMaps = true;
#endif

// Makes the node's whole top-level message stale, without reading or freeing it.
void Abandon(Node& node);

// Runs libprotobuf calls that add to a held message.
template <class Calls>
void GrowOrAbandon(Node& node, Calls&& calls) {
  try {
    calls();
  } catch (const std::bad_alloc&) {
    Abandon(node);
    throw;
  }
}

// Runs calls that insert a key or set a message field. They can leave only a host's map broken.
template <class Calls>
void RunInsertion(Node& node, const Field& field, Calls&& calls) {
  kRepairsMaps || field.map == nullptr ? calls() : GrowOrAbandon(node, calls);
}

}  // namespace tfn
