// Counting the payloads in a message that is written or printed takes a walk, so it is on request.
#pragma once

#include "schema/schema.h"

namespace tfn {

// The bytes of the payloads that have from `least` to `most` of them; zero if nobody is watching.
size_t WatchedBytes(const Type& type, const proto::Message& message, size_t least = 1,
                    size_t most = SIZE_MAX);

}  // namespace tfn
