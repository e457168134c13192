#include "ownership/builder.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ownership/copy.h"
#include "ownership/handle.h"
#include "values/walk.h"

namespace tfn {
namespace {

// Moves the builders of one subtree to another of the same shape. All that can fail comes first.
class BuilderMove {
 public:
  BuilderMove(Node& from, Node& to) { Plan(from, to); }

  void Commit() const {
    for (const auto& [from, to] : pairs_) {
      for (const auto kind : {Object::kBuilt, Object::kBuilder}) {
        while (Slot* slot = from->handles[kind]) Rebind(*slot, *to);
      }
    }
  }

 private:
  void Plan(Node& from, Node& to) {
    pairs_.emplace_back(&from, &to);
    if (from.children.empty()) return;
    ForEachChild(*from.type, *from.message, [&](const Place& place, const proto::Message& child) {
      Node* held = from.FindChild(&place.field, &child);
      if (held == nullptr || !LeadsToBuilder(*held)) return;
      Plan(*held, *to.Child(*held->type, &place.field, FindChild(*to.message, place)));
    });
  }

  std::vector<std::pair<Ref<Node>, Ref<Node>>> pairs_;
};

}  // namespace

bool LeadsToBuilder(const Node& node) {
  return node.has_builders() ||
         std::any_of(node.children.begin(), node.children.end(),
                     [](const auto& child) { return LeadsToBuilder(*child.second); });
}

void EndPointers(Node& node, const Cause& cause) {
  const auto successor = MakeRef<Node>(node.tree(), *node.type, node.message);
  BuilderMove(node, *successor).Commit();
  // The successor takes over the entry in place, which cannot fail.
  node.parent->children.at({node.field, node.message}) = successor.get();
  std::swap(successor->parent, node.parent);
  std::swap(successor->field, node.field);
  node.End(cause);
}

void DetachBuilders(Node& node) {
  if (node.stale()) return;
  if (node.has_builders()) {
    const auto top = StandIn(NewTree(), *node.type, IndependentCopy(node, nullptr));
    return BuilderMove(node, *top).Commit();
  }
  std::vector<Ref<Node>> leading;
  for (const auto& [place, child] : node.children) {
    if (LeadsToBuilder(*child)) leading.emplace_back(child);
  }
  for (const Ref<Node>& child : leading) DetachBuilders(*child);
}

}  // namespace tfn
