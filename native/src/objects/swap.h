// Exchanging the contents of two objects, which is most of a sort's work. Use these inside a call.
#pragma once

#include "messages/swap.h"
#include "ownership/facade.h"

namespace tfn {

// Whether nothing would notice if the facade, with its message, went to another of the program's
// objects. Its containers are left to the caller.
bool CanChangeObject(const Facade& facade);
// Call when the program is given the facade's handle, which must then stay with its object.
void NoteHandleShown(const Facade& facade);

// Swaps two facades without raising either. Gives false, with nothing changed, if it cannot.
bool SwapLightly(Facade& first, Facade& second);

inline void SwapObjects(Facade& first, Facade& second, const char* call) {
  if (SwapLightly(first, second)) return;
  const tfn_handle handle = first.Raised();
  SwapMessages(handle, second.Raised(), call, AcrossOwners::kRefills);
}

}  // namespace tfn
