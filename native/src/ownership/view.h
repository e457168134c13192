// Views: bytes that stay valid for as long as their handle does. Use these inside a call.
#pragma once

#include <absl/strings/cord.h>

#include "ownership/pin.h"
#include "values/walk.h"

namespace tfn {

// A view is a tree by itself, unless it pins a field.
class View final : public Pin {
 public:
  // Holds its own reference to a flat Cord. A writable view makes the payload mutable.
  View(absl::Cord payload, bool writable);
  // Points into a message, which Hold() must keep in place.
  View(const void* data, size_t size, bool writable);
  ~View() override;
  // Each thread reuses the memory of its last few views.
  static void* operator new(size_t size);
  static void operator delete(void* memory);

  // Where a host's loan rules a pin out, the view becomes a copy.
  void Hold(Node& node, const Place& place);
  // Frees the views under a scoped loan from its messages. False if a field could not be copied.
  static bool LeaveLoan(Node& loan);
  const tfn_span& span() const { return span_; }
  const absl::Cord& payload() const { return payload_; }

 private:
  bool TakeOver();

  tfn_span span_{};
  absl::Cord payload_;
  std::shared_ptr<std::string> taken_over_;
  int index_ = 0;  // where its string was, in a repeated field
};

View& ViewOf(tfn_handle handle);
// A flat Cord that takes over a string's memory.
absl::Cord Adopt(std::string bytes);
// A read-only view of a string or bytes value.
Ref<View> ViewBytes(Node& node, const Place& place);

constexpr uint32_t kViewFlags =
    TFN_WRITABLE | TFN_ALIGNED | TFN_ALWAYS_COPY | TFN_NEVER_COPY | TFN_ALIGNED_64;
// Refuses flags that `user` does not take, or that contradict each other.
void RequireViewFlags(uint32_t flags, uint32_t allowed, const char* user);

}  // namespace tfn
