// The care that strings need once C++ may have references to them.
#pragma once

#include "ownership/node.h"

namespace tfn {

// Fails if a string of a held message was made invalid through its address.
void RequireValidText(const Node& node);
// Call before clearing a field, or with null the message: references to its strings then stay.
void KeepStrings(const Node& node, const Field* field);
// Gives the message other contents in a way that keeps those references too. Call it after the
// edit is committed. If memory is refused, the whole top-level message goes stale.
void Refill(Node& node, const proto::Message& contents);
// Discards what a swap has taken from the node. On an arena, references to its strings and numbers
// keep their values, as they do in generated code.
void DiscardSwapped(const Node& node, MessagePtr old);

}  // namespace tfn
