#include "formats/json_numbers.h"

#include <absl/strings/charconv.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tfn {
namespace {

// "1.50e2" as "150", or nothing for a fraction. A double would round the last digits of an int64.
std::optional<std::string> WholeDigits(absl::string_view real) {
  const size_t mark = std::min(real.find_first_of("eE"), real.size());
  std::string digits(real.substr(0, mark));
  int32_t exponent = 0;
  if (mark < real.size() && !absl::SimpleAtoi(real.substr(mark + 1), &exponent))
    return std::nullopt;
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (digits.find_first_not_of("-0") == std::string::npos) return "0";
  const int64_t size = static_cast<int64_t>(point) + exponent;
  if (size < 0 || digits.find_last_not_of('0') >= static_cast<size_t>(size)) return std::nullopt;
  digits.resize(size, '0');
  return digits;
}

std::optional<tfn_value> ParsePlainInteger(absl::string_view text) {
  const char* first = text.data();
  const char* last = first + text.size();
  const bool negative = !text.empty() && text[0] == '-';
  int64_t integer = 0;
  uint64_t bits = 0;
  const auto [end, error] =
      negative ? std::from_chars(first, last, integer) : std::from_chars(first, last, bits);
  if (end != last || error != std::errc()) return std::nullopt;
  return tfn_value{negative ? TFN_INT : TFN_UINT, negative ? integer : static_cast<int64_t>(bits),
                   0, nullptr, 0};
}

}  // namespace

std::optional<double> ParseReal(absl::string_view text) {
  // abseil also reads C's hexadecimal and nan(...).
  if (text.find_first_of("xX(") != absl::string_view::npos) return std::nullopt;
  double real = 0;
  const auto [end, error] = absl::from_chars(text.data(), text.data() + text.size(), real);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range && std::abs(real) > 1) return std::nullopt;
  return real;
}

std::optional<tfn_value> ParseInteger(absl::string_view text) {
  if (const std::optional<tfn_value> plain = ParsePlainInteger(text)) return plain;
  const std::optional<double> real = ParseReal(text);
  const auto digits = real && std::isfinite(*real) ? WholeDigits(text) : std::nullopt;
  if (!real || !digits) return std::nullopt;
  return ParsePlainInteger(*digits).value_or(tfn_value{TFN_BIG_INT, 0, *real, nullptr, 0});
}

}  // namespace tfn
