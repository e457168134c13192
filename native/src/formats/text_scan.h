// What libprotobuf's tokenizer does not read, or gets wrong without an error.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace tfn {

// The text of a C call, checked and put in the standard form: a comment may be in any encoding, and
// each <<END string is in quotes. Every token keeps its line and column.
class StandardText {
 public:
  StandardText(const char* text, size_t size);
  StandardText(const StandardText&) = delete;
  StandardText& operator=(const StandardText&) = delete;

  absl::string_view get() const { return text_; }
  // A <<END string with no end is left for the parser to stop at, since it may find an earlier
  // fault. This fails if that string is the cause of a fault at `offset`.
  void RequireEndedBefore(size_t offset) const;

 private:
  void BlankComments();
  void QuoteBlocks();

  absl::string_view text_;
  std::string changed_;
  size_t unended_ = absl::string_view::npos;
};

// The offsets of the parts of `[url] { body }`.
struct ExpandedAny {
  std::string url;
  size_t start = 0;
  size_t opener = 0;
  size_t closer = 0;  // the text's size, if there is none
  size_t end = 0;     // past a separator that follows
  int depth = 0;      // how many messages are open around it
};

// Those that lie in no other, in standard text.
std::vector<ExpandedAny> FindExpandedAnys(absl::string_view text);

// The tokenizer turns an escape that names no character or byte into other bytes. Fails at the
// first one.
void RequirePossibleEscapes(absl::string_view text);

}  // namespace tfn
