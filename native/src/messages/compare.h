// Equality by value. A NaN equals a NaN, and the two zeros differ.
#pragma once

#include "schema/schema.h"

namespace tfn {

bool Equal(const Type& type, const proto::Message& a, const proto::Message& b);
// `a` is a scalar that was read from a field.
bool Equal(const tfn_value& a, const tfn_value& b);

}  // namespace tfn
