// What a merge is about to bring in, and so which children of its target it will destroy.
#pragma once

#include <absl/container/inlined_vector.h>

#include "ownership/node.h"

namespace tfn {

class MergeSource {
 public:
  // Nothing is known, so any child of a oneof or a map may be destroyed.
  MergeSource() = default;
  explicit MergeSource(const proto::Message& message) : message_(&message) {}
  // Bytes may leave a oneof member and come back to it, which `parsed` does not show.
  MergeSource(const proto::Message& parsed, absl::string_view wire)
      : message_(&parsed), wire_{wire} {}

  // Whether a merge into the node asks Destroys(), which it does only for builders.
  static bool MattersTo(const Node& target);

  // `child` is a child of the message that this is merged into.
  bool Destroys(const Node& child) const;
  // What is merged into a singular message field.
  MergeSource Beneath(const Field& field) const;

 private:
  bool SelectsOtherThan(const Field& member) const;

  const proto::Message* message_ = nullptr;
  absl::InlinedVector<absl::string_view, 1> wire_;
};

}  // namespace tfn
