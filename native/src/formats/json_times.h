// The strings by which JSON spells a Timestamp, a Duration and a FieldMask's path. Each function
// gives nothing for a value or a text that has no counterpart.
#pragma once

#include <absl/strings/string_view.h>

#include <cstdint>
#include <optional>
#include <string>

namespace tfn {

struct Seconds {
  int64_t whole;
  int32_t nanos;
};

std::optional<std::string> TimestampText(Seconds time);
std::optional<Seconds> ParseTimestamp(absl::string_view text);
std::optional<std::string> DurationText(Seconds span);
std::optional<Seconds> ParseDuration(absl::string_view text);
std::optional<std::string> CamelCasePath(absl::string_view path);
std::optional<std::string> SnakeCasePath(absl::string_view path);

}  // namespace tfn
