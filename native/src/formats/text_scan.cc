#include "formats/text_scan.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <utf8_validity.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "formats.h"
#include "formats/position.h"

namespace tfn {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

// A string as in TensorFlow's ApiDef files: the lines after `name: <<END`, up to the first that
// starts with END. Any word will do for END, and more tokens may follow the second one.
struct HereString {
  // `at` is the offset of the <<.
  HereString(absl::string_view text, size_t at) : start(at) {
    const size_t line_end = std::min(text.find_first_of("\r\n", at), text.size());
    word = absl::StripTrailingAsciiWhitespace(text.substr(at + 2, line_end - at - 2));
    newline = text.substr(line_end, absl::StartsWith(text.substr(line_end), "\r\n") ? 2 : 1);
    body = line_end + newline.size();
    if (word.empty() || newline.empty()) return;
    for (size_t line = body; last_line == kNowhere; ++line) {
      if (absl::StartsWith(text.substr(line), word)) last_line = line;
      if (line = text.find(newline.back(), line); line == kNowhere) return;
    }
  }

  size_t start;
  absl::string_view word;
  absl::string_view newline;  // as the first line has it; any other CR is data
  size_t body;
  size_t last_line = kNowhere;
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the calls are resolved statically
// Visits nothing. Each visitor hides the methods that it needs.
struct TextVisitor {
  void OnReturn(size_t) {}  // outside any string
  void OnEscape(size_t) {}
  void OnComment(size_t /*start*/, size_t /*end*/) {}
  void OnHereString(const HereString&) {}
  void OnOther(size_t) {}
};

// Returns the offset of the string's last byte.
template <class Visitor>
size_t ScanString(absl::string_view text, size_t start, Visitor& visitor) {
  size_t at = start + 1;
  for (; at < text.size() && text[at] != text[start] && text[at] != '\n'; ++at) {
    if (text[at] == '\\') visitor.OnEscape(at++);
  }
  return at;
}

template <class Visitor>
void ScanText(absl::string_view text, Visitor&& visitor) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at = ScanString(text, at, visitor);
    } else if (c == '\r') {
      visitor.OnReturn(at);
    } else if (c == '#') {
      const size_t end = std::min(text.find_first_of("\r\n", at), text.size());
      visitor.OnComment(at, end);
      at = end - 1;
    } else if (c == ':') {
      size_t next = at + 1;
      while (next < text.size() && absl::ascii_isblank(text[next])) ++next;
      if (text.substr(next, 2) != "<<") continue;
      const HereString here_string(text, next);
      visitor.OnHereString(here_string);
      if (here_string.last_line == kNowhere) return;
      at = here_string.last_line + here_string.word.size() - 1;
    } else {
      visitor.OnOther(at);
    }
  }
}

uint32_t LeadingNumber(absl::string_view text, size_t most_digits, int base) {
  text = text.substr(0, most_digits);
  uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

void CheckEscape(absl::string_view text, size_t at) {
  const absl::string_view escape = text.substr(at + 1);
  const char letter = escape.empty() ? '\0' : escape[0];
  if (letter != 'u' && letter != 'U') {
    if (letter >= '4' && LeadingNumber(escape, 3, 8) > UINT8_MAX) {
      FailAt(text, at, "this escape is past \\377, the largest byte");
    }
    return;
  }
  const size_t digits = letter == 'u' ? 4 : 8;
  const uint32_t code = LeadingNumber(escape.substr(1), digits, 16);
  if (code > 0x10ffff) FailAt(text, at, "this escape is past U+10FFFF, the last character");
  if (code < 0xd800 || code > 0xdfff) return;
  const absl::string_view next = escape.substr(std::min(escape.size(), 1 + digits));
  const uint32_t low = absl::StartsWith(next, "\\u") ? LeadingNumber(next.substr(2), 4, 16) : 0;
  if (code < 0xdc00 && (low & 0xfc00) == 0xdc00) {
    FailAt(text, at,
           absl::StrFormat("the text format has no surrogate pairs; write this one as \\U%08X",
                           0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff))));
  }
  FailAt(text, at, "this escape is half of a surrogate pair, which is invalid UTF-8");
}

// Each line becomes a string of its own, and the parser joins them.
void AppendQuoted(absl::string_view text, const HereString& here_string, std::string& output) {
  output += "\"\"\n";
  for (size_t line = here_string.body; line < here_string.last_line;) {
    const size_t next = text.find(here_string.newline.back(), line) + 1;
    absl::string_view content = text.substr(line, next - 1 - line);
    if (here_string.newline == "\r\n" && absl::EndsWith(content, "\r")) content.remove_suffix(1);
    output += '"';
    for (const char c : content) {
      if (c == '"' || c == '\\' || c == '\n') output += '\\';
      output += c == '\n' ? 'n' : c;
    }
    output += next < here_string.last_line ? "\\n\"\n" : "\"\n";
    line = next;
  }
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  output.append(std::count_if(here_string.word.begin(), here_string.word.end(), starts_character),
                ' ');
}

size_t NextToken(absl::string_view text, size_t at) {
  while (at < text.size() && (absl::ascii_isspace(text[at]) || text[at] == '#'))
    at = text[at] == '#' ? std::min(text.find('\n', at), text.size()) : at + 1;
  return at;
}

bool IsAmong(absl::string_view text, size_t at, absl::string_view characters) {
  return at < text.size() && absl::StrContains(characters, text[at]);
}

bool IsTypeUrl(absl::string_view url) {
  for (size_t at = url.find('%'); at != kNowhere; at = url.find('%', at + 1)) {
    const absl::string_view code = url.substr(at + 1, 2);
    if (code.size() < 2 || !absl::ascii_isxdigit(code[0]) || !absl::ascii_isxdigit(code[1]))
      return false;
  }
  return absl::StrContains(url, '/') && url[0] != '/';
}

// Reads up to the opener, if the bracket at `start` is an Any's. Blanks and comments may split a
// URL.
std::optional<ExpandedAny> AnyStartingAt(absl::string_view text, size_t start, int depth) {
  std::string url;
  size_t at = NextToken(text, start + 1);
  for (;
       at < text.size() && (absl::ascii_isalnum(text[at]) || IsAmong(text, at, "-.~_!$&()*+,;=%/"));
       at = NextToken(text, at + 1))
    url += text[at];
  if (!IsAmong(text, at, "]") || !IsTypeUrl(url)) return std::nullopt;
  at = NextToken(text, at + 1);
  if (IsAmong(text, at, ":")) at = NextToken(text, at + 1);
  if (!IsAmong(text, at, "{<")) return std::nullopt;
  return ExpandedAny{std::move(url), start, at, text.size(), text.size(), depth};
}

}  // namespace

StandardText::StandardText(const char* text, size_t size) : text_(SizedInput(text, size)) {
  const bool is_utf8 = utf8_range::IsStructurallyValid(text_);
  if (!is_utf8) BlankComments();
  if (!is_utf8 || absl::StrContains(text_, '\0')) CheckedInput(text_.data(), text_.size());
  if (absl::StrContains(text_, "<<")) QuoteBlocks();
}

void StandardText::BlankComments() {
  struct Blanker : TextVisitor {
    void OnComment(size_t start, size_t end) {
      std::replace_if(text + start, text + end, [](char byte) { return (byte & 0x80) != 0; }, ' ');
    }
    char* text;
  };
  changed_ = std::string(text_);
  ScanText(text_, Blanker{{}, changed_.data()});
  text_ = changed_;
}

void StandardText::QuoteBlocks() {
  struct Quoter : TextVisitor {
    void OnHereString(const HereString& here_string) {
      absl::StrAppend(&output, text.substr(copied, here_string.start - copied));
      copied = here_string.start;
      if (here_string.last_line == kNowhere) {
        unended = output.size();
      } else {
        AppendQuoted(text, here_string, output);
        copied = here_string.last_line + here_string.word.size();
      }
    }
    absl::string_view text;
    std::string output;
    size_t copied = 0;
    size_t unended = kNowhere;
  } quoter;
  quoter.text = text_;
  ScanText(text_, quoter);
  if (quoter.copied == 0) return;
  absl::StrAppend(&quoter.output, text_.substr(quoter.copied));
  changed_ = std::move(quoter.output);
  text_ = SizedInput(changed_.data(), changed_.size());
  unended_ = quoter.unended;
}

void StandardText::RequireEndedBefore(size_t offset) const {
  if (unended_ == kNowhere || offset < unended_) return;
  const HereString here_string(text_, unended_);
  if (here_string.word.empty())
    FailAt(text_, unended_, "<< needs the word that ends it, as in <<END");
  FailAt(
      text_, unended_,
      absl::StrCat("this string has no end: no later line starts with ", Quoted(here_string.word)));
}

std::vector<ExpandedAny> FindExpandedAnys(absl::string_view text) {
  struct Finder : TextVisitor {
    void OnOther(size_t at) {
      const char c = text[at];
      if (c == '{' || c == '<') {
        ++depth;
      } else if ((c == '}' || c == '>') && depth > 0) {
        if (--depth; is_inside && depth == found.back().depth) Close(at);
      } else if (c == '[' && !is_inside) {
        std::optional<ExpandedAny> any = AnyStartingAt(text, at, depth);
        is_inside = any.has_value();
        if (is_inside) found.push_back(std::move(*any));
      }
    }
    void Close(size_t at) {
      const size_t next = NextToken(text, at + 1);
      found.back().closer = at;
      found.back().end = (IsAmong(text, next, ",;") ? next : at) + 1;
      is_inside = false;
    }
    absl::string_view text;
    std::vector<ExpandedAny> found;
    int depth = 0;
    bool is_inside = false;
  } finder;
  finder.text = text;
  if (absl::StrContains(text, '[')) ScanText(text, finder);
  return std::move(finder.found);
}

void RequirePossibleEscapes(absl::string_view text) {
  struct Checker : TextVisitor {
    void OnEscape(size_t at) { CheckEscape(text, at); }
    absl::string_view text;
  };
  if (absl::StrContains(text, '\\')) ScanText(text, Checker{{}, text});
}

}  // namespace tfn

tfn_result tfn_private_end_lines(char* text, size_t size) {
  struct LineEnder : tfn::TextVisitor {
    void OnReturn(size_t at) {
      if (at + 1 == size || text[at + 1] != '\n') text[at] = '\n';
    }
    void OnHereString(const tfn::HereString& here_string) {
      if (here_string.newline != "\r") return;
      for (size_t at = here_string.start; at < std::min(here_string.last_line, size); ++at) {
        if (text[at] == '\r') OnReturn(at);
      }
    }
    char* text;
    size_t size;
  };
  tfn::ScanText({text, size}, LineEnder{{}, text, size});
  return TFN_OK;
}
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
