// An Any in the text format, where its message may stand in the place of its bytes.
#pragma once

#include "formats/well_known.h"

namespace tfn {

struct Expansion {
  std::string url;
  MessagePtr contents;  // null if the Any must be printed as its bytes
};

// What to print for an Any that lies `depth` levels down in a `top`. It is expanded only if the
// text then parses back to the same bytes.
Expansion Expand(const Type& top, const Type& any_type, const proto::Message& any, int depth);

// The text parser packs an expanded Any by itself: it checks no string, and leaves maps in the
// text's order, which Expand could not print. So each is marked as it is read, and then repacked.
void MarkExpanded(proto::Message& any);
void RepackMarked(const Type& top, proto::Message& message);

}  // namespace tfn
