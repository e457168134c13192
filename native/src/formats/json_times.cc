#include "formats/json_times.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>
#include <absl/time/civil_time.h>

#include <algorithm>
#include <cstdlib>

namespace tfn {
namespace {

constexpr absl::CivilSecond kEpoch(1970);
constexpr int64_t kFirstSecond = absl::CivilSecond(1) - kEpoch;
constexpr int64_t kLastSecond = absl::CivilSecond(10000) - kEpoch - 1;
constexpr int64_t kLongestDuration = 315'576'000'000;
constexpr int32_t kMostNanos = 999'999'999;

// With 0, 3, 6 or 9 digits.
std::string FractionText(int32_t nanos) {
  std::string text = absl::StrFormat(".%09d", nanos);
  while (absl::EndsWith(text, "000")) text.resize(text.size() - 3);
  return text == "." ? "" : text;
}

absl::string_view TakeDigits(absl::string_view& text) {
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool TakeFraction(absl::string_view& text, int32_t& nanos) {
  constexpr size_t kDigits = 9;
  if (!absl::ConsumePrefix(&text, ".")) return true;
  std::string digits(TakeDigits(text));
  if (digits.empty() || digits.size() > kDigits) return false;
  digits.resize(kDigits, '0');
  return absl::SimpleAtoi(digits, &nanos);
}

// In `shape`, a 0 stands for any digit.
bool HasShape(absl::string_view text, absl::string_view shape) {
  return std::equal(text.begin(), text.end(), shape.begin(), shape.end(), [](char c, char wanted) {
    return wanted == '0' ? absl::ascii_isdigit(c) : c == wanted;
  });
}

std::optional<int> ZoneSeconds(absl::string_view zone) {
  if (zone == "Z") return 0;
  if (!HasShape(zone, "+00:00") && !HasShape(zone, "-00:00")) return std::nullopt;
  const auto number = [&](size_t at) { return (zone[at] - '0') * 10 + (zone[at + 1] - '0'); };
  if (number(1) > 23 || number(4) > 59) return std::nullopt;
  return (number(1) * 60 + number(4)) * (zone[0] == '-' ? -60 : 60);
}

}  // namespace

std::optional<std::string> TimestampText(Seconds time) {
  if (time.whole < kFirstSecond || time.whole > kLastSecond || time.nanos < 0 ||
      time.nanos > kMostNanos)
    return std::nullopt;
  const absl::CivilSecond civil = kEpoch + time.whole;
  return absl::StrFormat("%04d-%02d-%02dT%02d:%02d:%02d%sZ", civil.year(), civil.month(),
                         civil.day(), civil.hour(), civil.minute(), civil.second(),
                         FractionText(time.nanos));
}

std::optional<Seconds> ParseTimestamp(absl::string_view text) {
  constexpr absl::string_view kShape = "0000-00-00T00:00:00";
  const absl::string_view clock = text.substr(0, kShape.size());
  if (!HasShape(clock, kShape)) return std::nullopt;
  const auto number = [&](size_t at) { return (clock[at] - '0') * 10 + (clock[at + 1] - '0'); };
  const absl::CivilSecond civil(number(0) * 100 + number(2), number(5), number(8), number(11),
                                number(14), number(17));
  Seconds time{civil - kEpoch, 0};
  // A day or an hour that does not exist has been carried into the next.
  if (!absl::StartsWith(TimestampText(time).value_or(""), clock)) return std::nullopt;
  text.remove_prefix(clock.size());
  if (!TakeFraction(text, time.nanos)) return std::nullopt;
  const std::optional<int> zone = ZoneSeconds(text);
  time.whole -= zone.value_or(0);
  if (!zone || time.whole < kFirstSecond || time.whole > kLastSecond) return std::nullopt;
  return time;
}

std::optional<std::string> DurationText(Seconds span) {
  const bool is_negative = span.whole < 0 || span.nanos < 0;
  if (span.whole < -kLongestDuration || span.whole > kLongestDuration || span.nanos < -kMostNanos ||
      span.nanos > kMostNanos || (is_negative && (span.whole > 0 || span.nanos > 0)))
    return std::nullopt;
  return absl::StrFormat("%s%d%ss", is_negative ? "-" : "", std::abs(span.whole),
                         FractionText(std::abs(span.nanos)));
}

std::optional<Seconds> ParseDuration(absl::string_view text) {
  const int sign = absl::ConsumePrefix(&text, "-") ? -1 : 1;
  Seconds span{};
  if (!absl::SimpleAtoi(TakeDigits(text), &span.whole) || span.whole > kLongestDuration ||
      !TakeFraction(text, span.nanos) || text != "s")
    return std::nullopt;
  return Seconds{span.whole * sign, span.nanos * sign};
}

std::optional<std::string> CamelCasePath(absl::string_view path) {
  std::string camel;
  bool after_underscore = false;
  for (const char letter : path) {
    if (absl::ascii_isupper(letter) || letter == ',') return std::nullopt;
    if (after_underscore && !absl::ascii_islower(letter)) return std::nullopt;
    if (letter != '_') camel += after_underscore ? absl::ascii_toupper(letter) : letter;
    after_underscore = letter == '_';
  }
  return after_underscore ? std::nullopt : std::optional(camel);
}

std::optional<std::string> SnakeCasePath(absl::string_view path) {
  std::string snake;
  for (const char letter : path) {
    if (letter == '_') return std::nullopt;
    if (absl::ascii_isupper(letter)) snake += '_';
    snake += absl::ascii_tolower(letter);
  }
  return snake;
}

}  // namespace tfn
