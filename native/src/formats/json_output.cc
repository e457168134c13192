#include "formats/json_output.h"

#include <absl/strings/charconv.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "formats.h"
#include "values/java_spelling.h"

namespace tfn {
namespace {

// The fewest digits, from six up, that read back as the same float; Google's Python picks the same.
double ShortestFloat(double real) {
  for (int precision = 6; precision <= 9; ++precision) {
    char digits[32];
    const char* end =
        std::to_chars(digits, std::end(digits), real, std::chars_format::general, precision).ptr;
    double rounded = 0;
    absl::from_chars(digits, end, rounded);
    if (std::abs(rounded) <= std::numeric_limits<float>::max() &&
        static_cast<float>(rounded) == real) {
      return rounded;
    }
  }
  return real;
}

// The bytes that start an escape in either layout.
constexpr std::array<bool, 256> kMayNeedEscape = [] {
  std::array<bool, 256> table{};
  for (size_t control = 0; control < ' '; ++control) table[control] = true;
  for (const char c : "\"\\\x7f<>&='\xe2") table[static_cast<uint8_t>(c)] = true;
  return table;
}();

}  // namespace

JsonOutput::JsonOutput(uint32_t flags, int indent)
    : as_java_((flags & TFN_PRIVATE_AS_JAVA) != 0),
      has_blanks_(!as_java_ || (flags & TFN_SINGLE_LINE) == 0),
      indent_(has_blanks_ ? indent : -1) {}

// Java keeps an array on the line where it starts, and gives an empty object two lines.
void JsonOutput::Open(char bracket) {
  text_ += bracket;
  if (!as_java_ || bracket == '{') ++level_;
  empty_ = true;
}

void JsonOutput::Close(char bracket) {
  const bool had_items = !std::exchange(empty_, false);
  if (!as_java_ || bracket == '}') {
    --level_;
    if (had_items || as_java_) NewLine();
  }
  text_ += bracket;
}

void JsonOutput::NextElement() { NextItem(!as_java_); }

void JsonOutput::Key(absl::string_view name) {
  NextItem(true);
  String(name);
  text_ += ':';
  if (has_blanks_) text_ += ' ';
}

void JsonOutput::NextItem(bool on_new_line) {
  on_new_line = on_new_line && indent_ >= 0;
  if (!std::exchange(empty_, false)) {
    text_ += ',';
    if (has_blanks_ && !on_new_line) text_ += ' ';
  }
  if (on_new_line) NewLine();
}

void JsonOutput::NewLine() {
  if (indent_ >= 0) text_.append(1, '\n').append(level_ * indent_, ' ');
}

void JsonOutput::String(absl::string_view text) {
  text_ += '"';
  while (!text.empty()) {
    size_t size = kMayNeedEscape[static_cast<uint8_t>(text[0])] ? Escape(text) : 0;
    if (size == 0) {
      size = 1;
      while (size < text.size() && !kMayNeedEscape[static_cast<uint8_t>(text[size])]) ++size;
      text_ += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  text_ += '"';
}

size_t JsonOutput::Escape(absl::string_view text) {
  const char c = text[0];
  if (const size_t known = absl::string_view("\"\\\b\f\n\r\t").find(c); known != text.npos) {
    text_ += {'\\', "\"\\bfnrt"[known]};
    return 1;
  }
  // Java's JSON is safe inside HTML and JavaScript.
  if (static_cast<uint8_t>(c) < ' ' || absl::StrContains(as_java_ ? "<>&='" : "\x7f", c)) {
    absl::StrAppendFormat(&text_, "\\u%04x", static_cast<int>(c));
    return 1;
  }
  const absl::string_view character = text.substr(0, 3);
  if (!as_java_ || (character != "\u2028" && character != "\u2029")) return 0;
  text_ += character == "\u2028" ? "\\u2028" : "\\u2029";
  return character.size();
}

void JsonOutput::Double(double real) {
  if (std::isnan(real)) return String("NaN");
  if (std::isinf(real)) return String(real > 0 ? "Infinity" : "-Infinity");
  if (as_java_) return Append(JavaSpelling(real));
  char digits[32];
  const absl::string_view text(digits, std::to_chars(digits, std::end(digits), real).ptr - digits);
  // Without the point, a reader would take it for an integer, and -0 for 0.
  Append(text, text.find_first_of(".e") == absl::string_view::npos ? ".0" : "");
}

void JsonOutput::Float(float real) {
  if (!std::isfinite(real)) return Double(real);
  as_java_ ? Append(JavaSpelling(real)) : Double(ShortestFloat(real));
}

}  // namespace tfn
