#include "formats/json_lexer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <charconv>

#include "formats/position.h"

namespace tfn {
namespace {

void AppendUtf8(uint32_t code, std::string& output) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLead[] = {0, 0xc0, 0xe0, 0xf0};
  output.push_back(static_cast<char>(kLead[extra] | code >> (6 * extra)));
  for (int i = extra - 1; i >= 0; --i) {
    output.push_back(static_cast<char>(0x80 | (code >> (6 * i) & 0x3f)));
  }
}

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || absl::StrContains("+-._", c); }

}  // namespace

char JsonLexer::Peek() {
  for (;; ++position_) {
    const char c = At(position_);
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') return c;
  }
}

size_t JsonLexer::Position() {
  Peek();
  return position_;
}

bool JsonLexer::Take(absl::string_view token) {
  if (Peek() != token[0] || text_.substr(position_, token.size()) != token) return false;
  position_ += token.size();
  return true;
}

absl::string_view JsonLexer::String(std::string& scratch, absl::string_view wanted) {
  if (!Take("\"")) FailExpected(wanted);
  const size_t start = position_;
  scratch.clear();
  for (;;) {
    const size_t run = position_;
    char c = At(position_);
    while (c != '"' && c != '\\' && static_cast<uint8_t>(c) >= ' ') c = At(++position_);
    const absl::string_view plain = text_.substr(run, position_ - run);
    if (c == '\0' || c == '\n' || c == '\r') {
      FailAt(start - 1, "this string has no closing quote on its line");
    }
    if (c != '"' && c != '\\') FailAt(position_, "a control character must be escaped in a string");
    ++position_;
    if (c == '"') return run == start ? plain : absl::string_view(scratch.append(plain));
    Escape(scratch.append(plain));
  }
}

void JsonLexer::Escape(std::string& output) {
  const size_t start = position_ - 1;
  const char letter = At(position_);
  const size_t known = absl::string_view("\"\\/bfnrtu").find(letter);
  if (known == absl::string_view::npos) {
    FailAt(start, "this is not an escape of JSON; write a backslash as \\\\");
  }
  ++position_;
  if (letter != 'u') return output.push_back("\"\\/\b\f\n\r\t"[known]);
  uint32_t code = CodeUnit();
  if ((code & 0xfc00) == 0xd800 && text_.substr(position_, 2) == "\\u") {
    position_ += 2;
    const uint32_t low = CodeUnit();
    if ((low & 0xfc00) == 0xdc00) code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
  }
  if (code >= 0xd800 && code < 0xe000) FailAt(start, "half of a surrogate pair is invalid UTF-8");
  AppendUtf8(code, output);
}

uint32_t JsonLexer::CodeUnit() {
  const absl::string_view digits = text_.substr(position_, 4);
  uint32_t unit = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr;
  if (end - digits.data() != 4) FailAt(position_ - 2, "\\u takes four hexadecimal digits");
  position_ += 4;
  return unit;
}

absl::string_view JsonLexer::Number(absl::string_view wanted) {
  size_t end = Position();
  const auto take_digits = [&] {
    if (!absl::ascii_isdigit(At(end))) FailExpected(wanted);
    while (absl::ascii_isdigit(At(end))) ++end;
  };
  if (At(end) == '-') ++end;
  if (At(end) == '0' && absl::ascii_isdigit(At(end + 1))) {
    FailAt(position_, "a number in JSON has no leading zeros");
  }
  take_digits();
  if (At(end) == '.') {
    ++end;
    take_digits();
  }
  if (At(end) == 'e' || At(end) == 'E') {
    end += At(end + 1) == '+' || At(end + 1) == '-' ? 2 : 1;
    take_digits();
  }
  const size_t start = std::exchange(position_, end);
  return text_.substr(start, end - start);
}

// Returns whether another item follows.
bool JsonLexer::TakeSeparator(char closer) {
  if (Take({&closer, 1})) return false;
  const size_t comma = position_;
  if (!Take(",")) FailExpected(closer == '}' ? "\",\" or \"}\"" : "\",\" or \"]\"");
  if (Peek() == closer) FailAt(comma, "JSON allows no comma after the last item; remove it");
  return true;
}

absl::string_view JsonLexer::Name(std::string& scratch) {
  const absl::string_view name = String(scratch, "a name in double quotes");
  if (!Take(":")) FailExpected("\":\"");
  return name;
}

void JsonLexer::Object(absl::FunctionRef<void(absl::string_view, size_t)> member) {
  if (!Take("{")) FailExpected("an object");
  if (Take("}")) return;
  std::string scratch;
  do {
    const size_t position = Position();
    member(Name(scratch), position);
  } while (TakeSeparator('}'));
}

void JsonLexer::Array(absl::FunctionRef<void()> element) {
  if (!Take("[")) FailExpected("an array");
  if (Take("]")) return;
  do {
    element();
  } while (TakeSeparator(']'));
}

void JsonLexer::SkipValue() {
  std::string scratch;
  std::string closers;  // of what is open, in place of a recursion
  do {
    if (!closers.empty() && closers.back() == '}') Name(scratch);
    const char c = Peek();
    if (c == '{' || c == '[') {
      ++position_;
      const char closer = c == '{' ? '}' : ']';
      if (!Take({&closer, 1})) {
        closers += closer;
        continue;
      }
    } else if (c == '"') {
      String(scratch);
    } else if (!Take("null") && !Take("true") && !Take("false")) {
      Number("a value");
    }
    while (!closers.empty() && !TakeSeparator(closers.back())) closers.pop_back();
  } while (!closers.empty());
}

void JsonLexer::FailExpected(absl::string_view wanted) {
  const char c = Peek();
  size_t end = position_ + 1;
  while (IsWordCharacter(c) ? IsWordCharacter(At(end)) : (At(end) & 0xc0) == 0x80) ++end;
  const absl::string_view token = text_.substr(position_, end - position_);
  std::string found = Quoted(token);
  if (c == '\0') found = "the end of the text";
  if (c == '"') found = "a string";
  if (c == '\'') found = "a single quote; JSON has only double quotes";
  if (token == "NaN" || token == "Infinity" || token == "-Infinity") {
    found = absl::StrCat("a bare ", token, "; put it in double quotes");
  }
  FailAt(position_, absl::StrCat("expected ", wanted, ", but found ", found));
}

void JsonLexer::FailAt(size_t position, absl::string_view reason) const {
  tfn::FailAt(text_, position, reason);
}

}  // namespace tfn
