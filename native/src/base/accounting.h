// Counts of what the library holds and copies, and the cap on its memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tfn {

// Fails if `bytes` more would pass the cap.
void CheckBudget(size_t bytes);
bool HasBudget(size_t bytes);
void TrackBytes(int64_t change);
void TrackPayloads(int64_t change);
// `field` is the TensorProto field that the bytes come from or go to.
void CountCopy(size_t payload_bytes, const char* field = "tensor_content");

}  // namespace tfn
