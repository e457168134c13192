#include "ownership/pin.h"

#include <algorithm>

#include "ownership/handle.h"
#include "ownership/idle_node.h"

namespace tfn {
namespace {

auto CountOf(Node& node, const Field* field) {
  return std::find_if(node.pins.begin(), node.pins.end(),
                      [&](const auto& counted) { return counted.first == field; });
}

}  // namespace

void Pin::Attach(Node& pinned, const Field& pinned_field) {
  if (!pinned.IsPinned(pinned_field)) pinned.pins.emplace_back(&pinned_field, 0);
  ++CountOf(pinned, &pinned_field)->second;
  MoveObject(*this, pinned.tree());
  node_ = Ref<Node>(&pinned);
  field_ = &pinned_field;
  next_ = std::exchange(pinned.first_pin, this);
  if (next_ != nullptr) next_->previous_ = this;
}

void Pin::Detach() {
  if (!node_) return;
  Ref<Node> pinned = std::exchange(node_, {});
  (previous_ != nullptr ? previous_->next_ : pinned->first_pin) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
  if (auto* const count = CountOf(*pinned, field_); --count->second == 0) pinned->pins.erase(count);
  pinned->DisposeUnpinned();
  // In `mutable_fetch(0)->AsMutableSpan()`, the view is the last to hold the tensor's node.
  if (Thread& thread = ThisThread(); family() == kView && CanIdle(thread, *pinned)) {
    Node& node = *pinned;
    node.Retain();
    pinned = {};
    MakeIdle(thread, node);
  }
}

}  // namespace tfn
