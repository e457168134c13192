// Whether text may show an Any's message in the place of its bytes.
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

}  // namespace tfn
