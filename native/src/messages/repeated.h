// A repeated field of a message that may be changed.
#pragma once

#include "messages/replacement.h"

namespace tfn {

class Elements {
 public:
  Elements(tfn_handle message, int32_t number);

  int CheckedStart(int64_t start) const;
  void RequireRange(int64_t start, int64_t count) const;
  int GrownSize(size_t added) const;

  // Only pointers move in these three, so child messages and strings stay where they are.
  void Swap(int first, int second) const;
  void Reverse(int first, int last) const;
  // As std::rotate, for strings and messages.
  void Rotate(int first, int middle, int last) const;

  // Makes room for the pointers of that many strings or messages.
  void Reserve(int count) const;
  void Truncate(int count) const;
  // Replaces `removed` elements from `start` on. If it fails, the field is as it was.
  void Splice(int start, int removed, absl::Span<const tfn_value> values,
              Assignment assignment = Assignment::kPlain) const;

  Node& node;
  const Field& field;
  int size = 0;  // before any change

 private:
  template <class Use>
  void WithPointers(Use&& use) const;
  void Append(NewValue& value) const;
  void SpliceNumbers(int start, int removed, absl::Span<const tfn_value> values) const;
};

}  // namespace tfn
