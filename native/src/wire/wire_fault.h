// libprotobuf says only that a parse failed. This reads the bytes again to say where and why.
#pragma once

#include <string>

#include "schema/schema.h"

namespace tfn {

std::string FindWireFault(const Type& type, absl::string_view bytes);

}  // namespace tfn
