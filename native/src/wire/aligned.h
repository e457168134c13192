// Placing payloads on a boundary, by padding that leaves no trace. The last value of a singular
// field wins, so short throwaway values go before the real one.
#pragma once

#include "wire/pieces.h"

namespace tfn {

// Fails unless it is zero, or a power of two up to TFN_MAX_ALIGN.
void RequireAlignment(size_t align);
// Pads each payload that a parser would share, so that it starts at a multiple of `align`.
void Align(const Type& type, size_t align, Pieces& pieces);
// The size of the throwaway value that `bytes` start with, or zero. They start at a payload's tag.
size_t PaddingAt(absl::string_view bytes);

}  // namespace tfn
