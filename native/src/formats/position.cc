#include "formats/position.h"

#include <utf8_validity.h>

#include <algorithm>

#include "wire/parse.h"

namespace tfn {

void FailAt(absl::string_view text, size_t offset, absl::string_view reason) {
  const absl::string_view before = text.substr(0, offset);
  const absl::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  Fail(TFN_DECODE_FAILED, "line ", std::count(before.begin(), before.end(), '\n') + 1, ", column ",
       std::count_if(line.begin(), line.end(), starts_character) + 1, ": ", reason);
}

absl::string_view SizedInput(const char* text, size_t size) {
  if (size == 0) return "";
  if (size > kMaxWireSize) Fail(TFN_DECODE_FAILED, size, " bytes are past the 2 GiB limit");
  return {&Required(text, "text"), size};
}

absl::string_view CheckedInput(const char* text, size_t size) {
  const absl::string_view input = SizedInput(text, size);
  if (const size_t valid = utf8_range::SpanStructurallyValid(input); valid < size) {
    FailAt(input, valid,
           absl::StrCat("the byte 0x", absl::Hex(static_cast<uint8_t>(input[valid])),
                        " is invalid UTF-8; save the text as UTF-8"));
  }
  if (const size_t nul = input.find('\0'); nul < size) {
    FailAt(input, nul, "a NUL character must be removed, or escaped in a string");
  }
  return input;
}

}  // namespace tfn
