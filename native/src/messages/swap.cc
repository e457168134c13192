#include "messages/swap.h"

#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/reordering.h"

namespace tfn {
namespace {

// Held children follow their objects to the other message.
void SwapInPlace(Node& first, Node& second) {
  SwapContents(*first.type, *first.message, *second.message);
  first.children.swap(second.children);
  for (Node* node : {&first, &second}) {
    for (const auto& [place, child] : node->children) {
      child->parent = Ref<Node>(node);
      child->MoveTo(node->tree());
    }
  }
}

}  // namespace

void SwapMessages(tfn_handle first_handle, tfn_handle second_handle, const char* call,
                  bool unsafe_arena) {
  const int first_fits = Readable(first_handle).FittingDepth();
  const int second_fits = Readable(second_handle).FittingDepth();
  Node& first = Writable(first_handle);
  Node& second = Writable(second_handle);
  if (&first == &second) return;
  RequireType(second, *first.type, call);
  if (first.Contains(second) || second.Contains(first)) {
    Fail(TFN_BAD_OWNERSHIP, call, " cannot exchange a message with one that it contains");
  }
  const bool same_owner = first.SharesOwnerWith(second);
  if (unsafe_arena && !same_owner) {
    Fail(TFN_BAD_OWNERSHIP, call, " needs both messages on one arena, or both on the heap");
  }
  if (second.Depth() > first_fits) RequireFits(first, second.Depth(), call);
  if (first.Depth() > second_fits) RequireFits(second, first.Depth(), call);
  first.MarkExtensionsSeen(second.extensions_seen);
  second.MarkExtensionsSeen(first.extensions_seen);
  first.tree().Absorb(second.tree());
  second.tree().Absorb(first.tree());
  Edit edit(call);
  if (same_owner) {
    edit.MovesFields(first).MovesFields(second);
    NoteSwap(first, second);
    first.NoteFits(second_fits);
    second.NoteFits(first_fits);
    return SwapInPlace(first, second);
  }
  edit.Replaces(first).Replaces(second);
  MessagePtr for_first = SharingCopy(second, first.arena());
  MessagePtr for_second = SharingCopy(first, second.arena());
  NoteSwap(first, second);
  edit.Commit();
  ReplaceContents(*first.type, *first.message, std::move(for_first));
  ReplaceContents(*second.type, *second.message, std::move(for_second));
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_swap(tfn_handle first, tfn_handle second) {
  return Locked([&] {
    SwapMessages(first, second, "Swap()");
    return TFN_OK;
  });
}

tfn_result tfn_unsafe_arena_swap(tfn_handle first, tfn_handle second) {
  return Locked([&] {
    SwapMessages(first, second, "UnsafeArenaSwap()", true);
    return TFN_OK;
  });
}
