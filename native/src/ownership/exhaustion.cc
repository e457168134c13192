#include "ownership/exhaustion.h"

namespace tfn {

void Abandon(Node& node) {
  Node* top = &node;
  while (top->field != nullptr) top = top->parent.get();
  if (top->has_parent(Node::kArray)) {  // it would destroy every element
    top = top->parent.get();
    [[maybe_unused]] const Storage* lost = top->storage.release();
  } else {
    top->SetOwnsMessage(false);
  }
  // Already stale, its builders do not try to move to a copy.
  top->ended_by = {"running out of memory"};
  top->End(top->ended_by);
}

}  // namespace tfn
