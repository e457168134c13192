// Whether two loaded types of one name read all bytes, text and JSON in the same way.
#pragma once

#include "schema/schema.h"

namespace tfn {

bool AreAlike(const Type& first, const Type& second);

}  // namespace tfn
