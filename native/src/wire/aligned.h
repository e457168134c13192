// Placing payloads on a boundary, by padding that leaves no trace.
#pragma once

#include "wire/pieces.h"

namespace tfn {

// Fails unless it is zero, or a power of two up to TFN_MAX_ALIGN.
void RequireAlignment(size_t align);
// Pads each payload that a parser would share, so that it starts at a multiple of `align`. An
// element of a repeated field stays unaligned if no padding can bring it there.
void Align(const Type& type, size_t align, Pieces& pieces);

}  // namespace tfn
