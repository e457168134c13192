// Files whose bytes are read where they lie.
#pragma once

#include <absl/strings/cord.h>

namespace tfn {

// A flat Cord over a read-only mapping, which needs the descriptor no longer.
absl::Cord MapFile(int descriptor, size_t size, bool at_random);
// A parse hops over a mapped file's tensors, which the kernel must not read ahead into.
void ReadSparsely(const absl::Cord& mapping, bool is_sparse);

}  // namespace tfn
