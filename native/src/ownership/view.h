// Views: bytes that stay valid for as long as their handle does. Everything here needs the lock.
#pragma once

#include <absl/strings/cord.h>

#include "ownership/node.h"
#include "values/walk.h"

namespace tfn {

class View final : public Object {
 public:
  // Holds its own reference to a flat Cord. A writable view makes the payload mutable.
  View(absl::Cord payload, bool writable);
  // Points into a message, which Pin() must keep in place.
  View(const void* data, size_t size, bool writable);
  ~View() override;

  // Where a host's loan rules a pin out, the view becomes a copy.
  void Pin(Node& node, const Field& field);
  // Frees the views under a scoped loan from its messages. False if a field could not be copied.
  static bool LeaveLoan(const Node& loan);
  const tfn_span& span() const { return span_; }
  const absl::Cord& payload() const { return payload_; }

 private:
  tfn_span span_{};
  absl::Cord payload_;
  std::shared_ptr<std::string> taken_over_;
  Ref<Node> pinned_;
  const Field* pinned_field_ = nullptr;
};

View& ViewOf(tfn_handle handle);
// A flat Cord that takes over a string's memory.
absl::Cord Adopt(std::string bytes);
// A read-only view of a string or bytes value.
Ref<View> ViewBytes(Node& node, const Place& place);
// The Cord in a field, made contiguous.
absl::Cord FlatPayload(Node& node, const Field& field);

}  // namespace tfn
