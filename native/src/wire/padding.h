// Bytes that a parser reads and then forgets. Each kind is some throwaway values of a field that
// the message's type has. No tag is made longer than it need be: Google's pure Python parser looks
// a tag up by its bytes, and would take the field for an unknown one.
#pragma once

#include <absl/types/span.h>

#include <optional>
#include <string>

#include "schema/schema.h"

namespace tfn {

// A singular field on the wire, from its tag to its end.
struct Occurrence {
  const Field* field;
  size_t begin, end;
};

class Filler {
 public:
  // Zeros, for a singular payload. Its real value follows, and the last value wins.
  static Filler Before(const Field& payload);
  // Empty values of one of the type's fields, for anywhere up to `last_use` in a message that has
  // these singular fields. If the real value has to go after that, `late` is set to it.
  static std::optional<Filler> Among(const Type& type, absl::Span<const Occurrence> present,
                                     size_t last_use, const Occurrence*& late);

  // The most that it can fill of `size` bytes, if that leaves no more than `slack`.
  std::optional<size_t> Fit(size_t size, size_t slack) const;
  // `size` is from Fit().
  void Append(size_t size, std::string& bytes) const;

 private:
  Filler(const Field& field, WireType type, bool has_zeros);

  uint32_t tag_;
  uint8_t least_, most_;  // the bytes of one value, with its tag
  bool has_zeros_;
};

// The size of the Filler::Before() value that `bytes` start with, or zero. They start at a
// payload's tag.
size_t PaddingAt(absl::string_view bytes);

}  // namespace tfn
