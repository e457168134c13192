#include "formats/text_scan.h"

#include <charconv>

#include "files.h"
#include "formats/position.h"

namespace tfn {
namespace {

// Visits the offset of each CR outside a string, and of each escape inside one. A visitor of
// escapes returns how many bytes it has read.
template <class OnReturn, class OnEscape>
void ScanText(absl::string_view text, OnReturn&& on_return, OnEscape&& on_escape) {
  char open = '\0';  // the quote of a string, or the mark of a comment
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\n') {
      open = '\0';
    } else if (open == '"' || open == '\'') {
      if (c == open) open = '\0';
      if (c == '\\') at += on_escape(at) - 1;
    } else if (c == '\r') {
      open = '\0';
      on_return(at);
    } else if (open == '\0' && (c == '"' || c == '\'' || c == '#')) {
      open = c;
    }
  }
}

uint32_t LeadingNumber(absl::string_view text, size_t most_digits, int base) {
  text = text.substr(0, most_digits);
  uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

size_t CheckEscape(absl::string_view text, size_t at) {
  const absl::string_view escape = text.substr(at + 1);
  const char letter = escape.empty() ? '\0' : escape[0];
  if (letter != 'u' && letter != 'U') {
    if (letter >= '4' && LeadingNumber(escape, 3, 8) > UINT8_MAX) {
      FailAt(text, at, "this escape is past \\377, the largest byte");
    }
    return 2;
  }
  const size_t digits = letter == 'u' ? 4 : 8;
  const uint32_t code = LeadingNumber(escape.substr(1), digits, 16);
  if (code > 0x10ffff) FailAt(text, at, "this escape is past U+10FFFF, the last character");
  if (code < 0xd800 || code > 0xdfff) return 2;
  const absl::string_view next = escape.substr(std::min(escape.size(), 1 + digits));
  if (code < 0xdc00 && next.substr(0, 2) == "\\u" &&
      LeadingNumber(next.substr(2), 4, 16) >> 10 == 0xdc00 >> 10) {
    return 2 + digits + 2;
  }
  FailAt(text, at, "this escape is half of a surrogate pair, which is invalid UTF-8");
}

}  // namespace

void RequirePossibleEscapes(absl::string_view text) {
  if (text.find('\\') == absl::string_view::npos) return;
  ScanText(text, [](size_t) {}, [&](size_t at) { return CheckEscape(text, at); });
}

}  // namespace tfn

tfn_result tfn_private_end_lines(char* text, size_t size) {
  const auto end_line = [&](size_t at) {
    if (at + 1 == size || text[at + 1] != '\n') text[at] = '\n';
  };
  tfn::ScanText({text, size}, end_line, [](size_t) { return size_t{2}; });
  return TFN_OK;
}
