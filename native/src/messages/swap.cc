#include "messages/swap.h"

#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/lent_text.h"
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

void SwapByCopying(Edit& edit, Node& refilled, Node& replaced, AcrossOwners across) {
  edit.Replaces(refilled).Replaces(replaced);
  MessagePtr for_replaced = SharingCopy(refilled, replaced.arena());
  MessagePtr for_refilled =
      across == AcrossOwners::kRefills ? nullptr : SharingCopy(replaced, refilled.arena());
  NoteCopyingSwap(refilled, replaced);
  edit.Commit();
  for_refilled ? ReplaceContents(*refilled.type, *refilled.message, std::move(for_refilled))
               : Refill(refilled, *replaced.message);
  SwapContents(*replaced.type, *replaced.message, *for_replaced);
  DiscardSwapped(replaced, std::move(for_replaced));
}

}  // namespace

void SwapMessages(tfn_handle first_handle, tfn_handle second_handle, const char* call,
                  AcrossOwners across) {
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
  if (across == AcrossOwners::kFails && !same_owner) {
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
  // Generated code refills the message that is on the heap, or else the first.
  second.arena() != nullptr ? SwapByCopying(edit, first, second, across)
                            : SwapByCopying(edit, second, first, across);
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_swap(tfn_handle first, tfn_handle second) {
  return Locked([&] {
    SwapMessages(first, second, "Swap()", AcrossOwners::kCopies);
    return TFN_OK;
  });
}

tfn_result tfn_unsafe_arena_swap(tfn_handle first, tfn_handle second) {
  return Locked([&] {
    SwapMessages(first, second, "UnsafeArenaSwap()", AcrossOwners::kFails);
    return TFN_OK;
  });
}
