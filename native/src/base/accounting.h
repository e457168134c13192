// Counts of what the library holds and copies, and the cap on its memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tfn {

// Fails if `bytes` more would pass the cap.
void CheckBudget(size_t bytes);
void TrackBytes(int64_t change);
void TrackPayloads(int64_t change);
void CountCopy(size_t payload_bytes);

}  // namespace tfn
