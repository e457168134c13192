// The node and the handle of a child that is about to be added. They are made first, so that a
// refusal of memory does not leave the child added.
#pragma once

#include "ownership/handle.h"

namespace tfn {

class NewChild {
 public:
  NewChild(Node& parent, const Field& field)
      : parent_(parent), field_(field), node_(MakeRef<Node>(parent, field, nullptr)) {
    ReserveHandle();
  }

  tfn_handle HandleTo(const proto::Message& child, uint32_t flags) {
    node_->message = const_cast<proto::Message*>(&child);
    node_->LinkTo(parent_, &field_, std::move(link_));
    return NewHandle(*node_, flags & kPublicFlags);
  }

 private:
  Node& parent_;
  const Field& field_;
  Ref<Node> node_;
  Node::Link link_ = Node::NewLink();
};

}  // namespace tfn
