// The tokens of JSON (RFC 8259), read in place. Every failure names its line and column.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "base/error.h"

namespace tfn {

class JsonLexer {
 public:
  explicit JsonLexer(absl::string_view text) : text_(text) {}

  // The first character of the next token, or NUL at the end.
  char Peek();
  // Where the next token starts.
  size_t Position();
  void Rewind(size_t position) { position_ = position; }
  bool Take(absl::string_view token);

  // The result points into the input or, if the string has escapes, into `scratch`.
  absl::string_view String(std::string& scratch, absl::string_view wanted = "a string");
  absl::string_view Number(absl::string_view wanted);
  // `member` gets each key and its position, and reads the value.
  void Object(absl::FunctionRef<void(absl::string_view, size_t)> member);
  void Array(absl::FunctionRef<void()> element);
  // Passes over a value of any depth, and checks only its syntax.
  void SkipValue();

  [[noreturn]] void FailExpected(absl::string_view wanted);
  [[noreturn]] void FailAt(size_t position, absl::string_view reason) const;

 private:
  char At(size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  bool TakeSeparator(char closer);
  absl::string_view Name(std::string& scratch);
  void Escape(std::string& output);
  uint32_t CodeUnit();

  absl::string_view text_;
  size_t position_ = 0;
};

}  // namespace tfn
