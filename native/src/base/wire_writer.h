// Writing the wire format's numbers, with no message objects.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tfn {

// Every parser reads a length of up to this many bytes, even where fewer would do.
constexpr size_t kWidestLength = 5;

inline size_t VarintWidth(uint64_t value) {
  size_t width = 1;
  for (; value >= 128; value >>= 7U) ++width;
  return width;
}

// Fills exactly `width` bytes, which must be enough.
inline void PutVarint(uint64_t value, size_t width, char* target) {
  for (; width > 1; --width, value >>= 7U) *target++ = static_cast<char>(value | 128U);
  *target = static_cast<char>(value);
}

}  // namespace tfn
