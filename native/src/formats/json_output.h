// The tokens of JSON, laid out as Python's json module or as protobuf-java would.
#pragma once

#include <string>

#include "base/error.h"

namespace tfn {

class JsonOutput {
 public:
  // The only flags that count here are TFN_PRIVATE_AS_JAVA and, with that, TFN_SINGLE_LINE.
  JsonOutput(uint32_t flags, int indent);

  void Open(char bracket);
  // Comes before each element of an array.
  void NextElement();
  void Key(absl::string_view name);
  void Close(char bracket);

  void String(absl::string_view text);
  void Double(double real);
  void Float(float real);
  template <class... Parts>
  void Append(const Parts&... parts) {
    absl::StrAppend(&text_, parts...);
  }

  std::string Take() { return std::move(text_); }

 private:
  void NextItem(bool on_new_line);
  void NewLine();
  // Returns how many bytes at the start of `text` it has written as an escape, which may be none.
  size_t Escape(absl::string_view text);

  bool as_java_;
  bool has_blanks_;
  int indent_;  // negative for one line
  size_t level_ = 0;
  bool empty_ = true;  // the innermost open object or array has no item yet
  std::string text_;
};

}  // namespace tfn
