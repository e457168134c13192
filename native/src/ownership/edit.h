// What a change does to held pointers. It first says what it touches, which fails if a view pins
// that; Commit() then makes the affected nodes stale, and only after it may the message change.
#pragma once

#include "ownership/merge_source.h"
#include "ownership/node.h"

namespace tfn {

class Edit {
 public:
  explicit Edit(CallName call, const Field* field = nullptr) : cause_{call, field} {}

  // The node, if anyone holds it, and all beneath it.
  Edit& Ends(Node* node);
  // The field's own storage moves or changes, but its child messages stay.
  Edit& Resizes(const Node& node, const Field& field);
  Edit& Clears(Node& node, const Field& field);
  // The other members of the field's oneof are cleared.
  Edit& Selects(Node& node, const Field& field);
  // The storage of all the node's own fields moves, but its child messages stay.
  Edit& MovesFields(Node& node);
  Edit& Replaces(Node& node);
  // Pointers under oneofs and maps end. Builders there stay, unless `source` destroys their
  // message.
  Edit& MergesInto(Node& node, const MergeSource& source);

  void Commit();

 private:
  void EndsDestroyed(Node& node, const MergeSource& source);
  void RequireNoPinsBeneath(Node& node);
  [[noreturn]] void FailPinned(const Field& field) const;

  Cause cause_;
  absl::InlinedVector<Ref<Node>, 2> ending_;
  absl::InlinedVector<Ref<Node>, 1> keeping_builders_;
};

}  // namespace tfn
