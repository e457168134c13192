// The numbers of protobuf's JSON, quoted or not. Each gives nothing for any other text.
#pragma once

#include <optional>

#include "base/error.h"

namespace tfn {

std::optional<double> ParseReal(absl::string_view text);
// Parses an integer, also in the forms 1.0 and 1e3. One that is too big is refused later, when it
// is checked against its field.
std::optional<tfn_value> ParseInteger(absl::string_view text);

}  // namespace tfn
