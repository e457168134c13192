// The numbers of protobuf's JSON, quoted or not. Each gives nothing for any other text.
#pragma once

#include <optional>

#include "base/error.h"

namespace tfn {

std::optional<double> ParseReal(absl::string_view text);
// Also takes the forms 1.0 and 1e3. Checking the result against a field finds it if it is too big.
std::optional<tfn_value> ParseInteger(absl::string_view text);

}  // namespace tfn
