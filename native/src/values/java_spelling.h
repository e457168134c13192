// Floats and doubles as Java prints them, in text and in JSON.
#pragma once

#include <absl/strings/str_cat.h>

#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace tfn {

// As Double.toString: 1.0, 0.001, 1.0E7, -2.5E-4, NaN, Infinity.
template <class Real>
std::string JavaSpelling(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> buffer{};
  const auto spell = [&](auto... format) {
    char* first = buffer.data();
    return std::string(first, std::to_chars(first, first + buffer.size(), value, format...).ptr);
  };
  if (value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7)) {
    const std::string digits = spell(std::chars_format::fixed);
    return digits.find('.') == std::string::npos ? digits + ".0" : digits;
  }
  std::string digits = spell(std::chars_format::scientific);
  // Java gives at least two digits, and for the smallest floats the second is not 0.
  if (digits.find('.') == std::string::npos) digits = spell(std::chars_format::scientific, 1);
  const size_t mark = digits.find('e');
  return absl::StrCat(digits.substr(0, mark), "E", std::stoi(digits.substr(mark + 1)));
}

}  // namespace tfn
