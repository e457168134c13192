// Exchanging the contents of two objects, which is most of a sort's work. Use these inside a call.
#pragma once

#include "messages/swap.h"
#include "ownership/facade.h"

namespace tfn {

// It raises neither facade, and gives false, with nothing changed, wherever that would be needed.
bool SwapLightly(Facade& first, Facade& second);

inline void SwapObjects(Facade& first, Facade& second, const char* call) {
  if (SwapLightly(first, second)) return;
  const tfn_handle handle = first.Raised();
  SwapMessages(handle, second.Raised(), call);
}

}  // namespace tfn
