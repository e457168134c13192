#include "builder.h"

#include <algorithm>
#include <vector>

#include "copy.h"
#include "handle.h"
#include "walk.h"

namespace tfn {
namespace {

bool LeadsToBuilder(const Node& node) {
  return !node.builders.empty() ||
         std::any_of(node.children.begin(), node.children.end(),
                     [](const auto& child) { return LeadsToBuilder(*child.second); });
}

void MoveBuilders(Node& from, Node& to) {
  const Ref<Node> kept(&from);
  while (!from.builders.empty()) Rebind(from.builders.back(), to);
  if (from.children.empty()) return;
  ForEachChild(*from.type, *from.message, [&](const Place& place, const proto::Message& child) {
    Node* held = from.FindChild(&child);
    if (held == nullptr || !LeadsToBuilder(*held)) return;
    MoveBuilders(*held, *to.Child(*held->type, &place.field, FindChild(*to.message, place)));
  });
}

}  // namespace

void DetachBuilders(Node& node) {
  if (node.stale()) return;
  if (!node.builders.empty()) {
    // Not through TopNode: ending a node must not fail on the memory cap.
    MessagePtr copy = IndependentCopy(*node.type, *node.message, nullptr);
    const auto top = MakeRef<Node>(*node.type, copy.get());
    top->message = copy.release();
    top->SetOwnsMessage(true);
    return MoveBuilders(node, *top);
  }
  std::vector<Ref<Node>> leading;
  for (const auto& [message, child] : node.children) {
    if (LeadsToBuilder(*child)) leading.emplace_back(child);
  }
  for (const Ref<Node>& child : leading) DetachBuilders(*child);
}

}  // namespace tfn
