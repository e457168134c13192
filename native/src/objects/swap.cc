#include "objects/swap.h"

#include "ownership/copy.h"
#include "ownership/handle.h"
#include "ownership/reordering.h"

namespace tfn {
namespace {

// An object, and the nearest node at it or above it.
struct Side {
  explicit Side(Facade& facade)
      : facade(facade), anchor(Readable(facade.Anchor().handle)), depth(anchor.Depth()) {
    for (const Facade* light = &facade; !light->node; light = light->parent)
      depth += light->field->levels();
    fits = facade.node ? anchor.FittingDepth() : depth;
  }

  // Whether all that points into the message is in its facade's list of light children.
  bool IsSimple() const {
    if (facade.read_only || anchor.tree().lendings > 0) return false;
    if (facade.node && (!anchor.children.empty() || !anchor.pins.empty())) return false;
    for (const FieldFacade* one = facade.fields.load(std::memory_order_relaxed); one != nullptr;
         one = one->next) {
      if (one->light_count > 0) return false;
    }
    return true;
  }
  bool IsBeneath(const Facade& other) const {
    const Facade* above = &facade;
    while (above != &other && !above->node) above = above->parent;
    return above == &other;
  }
  proto::Message& message() const {
    return const_cast<proto::Message&>(*facade.message.load(std::memory_order_relaxed));
  }
  void Take(const Side& other, Facade* lights) const {
    anchor.MarkChanged();
    anchor.MarkExtensionsSeen(other.anchor.extensions_seen);
    anchor.tree().Absorb(other.anchor.tree());
    facade.node ? anchor.ForgetKeys() : facade.ForgetKeys(nullptr);
    facade.lights.store(lights, std::memory_order_relaxed);
    for (; lights != nullptr; lights = lights->sibling.load(std::memory_order_relaxed))
      lights->parent = &facade;
  }

  Facade& facade;
  Node& anchor;
  int depth, fits;
};

// A few numbers lie in the message itself, so a pointer to one must stay with its object.
bool MayLendInlineNumbers(const Facade& facade) {
  const proto::Message& message = *facade.message.load(std::memory_order_relaxed);
  for (const FieldFacade* one = facade.fields; one != nullptr; one = one->next) {
    const NumberOps* numbers = one->field->numbers;
    if (numbers == nullptr || numbers->size(message) == 0) continue;
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(numbers->data(message)) - reinterpret_cast<uintptr_t>(&message);
    if (offset < facade.type->object_size) return true;
  }
  return false;
}

// Two values change facades, in constant time. Each keeps its containers, which take on what the
// other's knew of the contents.
void ExchangeFacades(Facade& first, Facade& second) {
  for (const FieldFacade* one = first.fields; one != nullptr; one = one->next)
    second.FieldFor(*one->field);
  for (const FieldFacade* one = second.fields; one != nullptr; one = one->next)
    first.FieldFor(*one->field);
  NoteSwap(first, second);
  for (FieldFacade* ours = first.fields; ours != nullptr; ours = ours->next) {
    FieldFacade& theirs = second.FieldFor(*ours->field);
    std::swap(ours->owner, theirs.owner);
    std::swap(ours->light_count, theirs.light_count);
    std::swap(ours->was_raised, theirs.was_raised);
    std::swap(ours->elements, theirs.elements);
    ours->keys = theirs.keys.exchange(ours->keys);
  }
  first.fields = second.fields.exchange(first.fields);
  std::swap(first.other_object, second.other_object);
  *first.other_object = &first;
  *second.other_object = &second;
  first.node->tree().Absorb(second.node->tree());
  second.node->tree().Absorb(first.node->tree());
}

}  // namespace

bool CanChangeObject(const Facade& facade) {
  if (facade.known_handle() == 0) return false;
  const Slot& slot = SlotOf(facade.handle);
  return !facade.is_kept && facade.has_other_object && slot.next == &slot &&
         (slot.flags & kWasShown) == 0;
}

void NoteHandleShown(const Facade& facade) { SlotOf(facade.handle).flags |= kWasShown; }

bool SwapLightly(Facade& first, Facade& second) {
  if (&first != &second && CanChangeObject(first) && CanChangeObject(second) &&
      first.type == second.type && Readable(first.handle).owns_message &&
      Readable(second.handle).owns_message && !MayLendInlineNumbers(first) &&
      !MayLendInlineNumbers(second))
    return ExchangeFacades(first, second), true;
  if (!kSeesEveryChange) return false;
  const Side ours(first), theirs(second);
  if (first.type != second.type || !ours.IsSimple() || !theirs.IsSimple() ||
      ours.depth > theirs.fits || theirs.depth > ours.fits || ours.IsBeneath(second) ||
      theirs.IsBeneath(first))
    return false;
  if (&ours.anchor != &theirs.anchor && !ours.anchor.SharesOwnerWith(theirs.anchor)) return false;
  RequireNoReaders(ours.anchor.tree());
  RequireNoReaders(theirs.anchor.tree());
  NoteSwap(first, second);
  Facade* const our_lights = first.lights.load(std::memory_order_relaxed);
  ours.Take(theirs, second.lights.load(std::memory_order_relaxed));
  theirs.Take(ours, our_lights);
  if (first.node) ours.anchor.NoteFits(theirs.fits);
  if (second.node) theirs.anchor.NoteFits(ours.fits);
  SwapContents(*first.type, ours.message(), theirs.message());
  return true;
}

}  // namespace tfn
