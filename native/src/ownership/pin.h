// The base of views and lendings, which keep a field of a node in place.
#pragma once

#include "ownership/node.h"

namespace tfn {

class Pin : public Object {
 public:
  using Object::Object;
  ~Pin() override { Detach(); }

  // Gives the next pin of the same node.
  Pin* next() const { return next_; }
  // Gives the pinned node, or null if the pin is not attached.
  Node* node() const { return node_.get(); }
  const Field& field() const { return *field_; }

 protected:
  // Pins the field, and joins the node's tree.
  void Attach(Node& pinned, const Field& pinned_field);
  void Detach();

 private:
  Ref<Node> node_;
  const Field* field_ = nullptr;
  Pin* previous_ = nullptr;
  Pin* next_ = nullptr;
};

}  // namespace tfn
