#include "ownership/reordering.h"

#include <algorithm>

namespace tfn {
namespace {

using Payloads = FieldFacade::Payloads;

FieldFacade* FieldsOf(const Facade* facade) {
  return facade != nullptr ? facade->fields.load(std::memory_order_relaxed) : nullptr;
}

FieldFacade* FindField(const Node& node, const Field& field) {
  const Facade* facade = node.facades[0];
  return facade != nullptr ? facade->FindField(field.descriptor->number()) : nullptr;
}

Payloads* PayloadsOf(const Node& node, const Field& field) {
  const FieldFacade* found = field.is_cord ? FindField(node, field) : nullptr;
  return found != nullptr ? found->payloads.get() : nullptr;
}

void ExchangePayloads(FieldFacade& first, FieldFacade& second) {
  first.payloads.swap(second.payloads);
  for (FieldFacade* one : {&first, &second}) {
    if (!one->payloads) continue;
    for (auto& [index, bytes] : *one->payloads) bytes.field = one;
  }
}

void PutAt(Payloads& payloads, Payloads::node_type link, int64_t index) {
  if (link.empty()) return;
  link.key() = link.mapped().index = index;
  payloads.insert(std::move(link));
}

// The program may still point at its payloads' objects, so they stay, under keys that no index has.
void LeaveBehind(FieldFacade& field) {
  ++field.swaps;
  if (!field.payloads) return;
  Payloads& payloads = *field.payloads;
  for (auto next = payloads.lower_bound(0); next != payloads.end();) {
    const int64_t key = std::min<int64_t>(payloads.begin()->first - 1, TFN_BYTES_LEFT);
    Payloads::node_type link = payloads.extract(next++);
    link.key() = key;
    link.mapped().index = TFN_BYTES_LEFT;
    payloads.insert(std::move(link));
  }
}

}  // namespace

void NoteSwap(Facade& first, Facade& second) {
  for (const auto& [from, to] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    for (const FieldFacade* one = FieldsOf(from); one != nullptr; one = one->next) {
      if (one->payloads) to->FieldFor(*one->field);
    }
  }
  for (FieldFacade* theirs = FieldsOf(&second); theirs != nullptr; theirs = theirs->next)
    ++theirs->swaps;
  for (FieldFacade* ours = FieldsOf(&first); ours != nullptr; ours = ours->next) {
    ++ours->swaps;
    FieldFacade* theirs = ours->field->is_cord ? second.FindField(ours->number) : nullptr;
    if (theirs != nullptr) ExchangePayloads(*ours, *theirs);
  }
}

void NoteSwap(Node& first, Node& second) {
  if (FieldsOf(first.facades[0]) != nullptr || FieldsOf(second.facades[0]) != nullptr)
    NoteSwap(FacadeOf(first, false), FacadeOf(second, false));
}

void NoteSwap(Node& first, const Field& ours, Node& second, const Field& theirs) {
  if (FieldsOf(first.facades[0]) == nullptr && FieldsOf(second.facades[0]) == nullptr) return;
  FieldFacade& one = FacadeOf(first, false).FieldFor(ours);
  FieldFacade& other = FacadeOf(second, false).FieldFor(theirs);
  ++one.swaps;
  ++other.swaps;
  ExchangePayloads(one, other);
}

void NoteCopyingSwap(const Node& refilled, const Node& replaced) {
  for (FieldFacade* one = FieldsOf(refilled.facades[0]); one != nullptr; one = one->next)
    ++one->swaps;
  for (FieldFacade* one = FieldsOf(replaced.facades[0]); one != nullptr; one = one->next)
    LeaveBehind(*one);
}

void NoteCopyingSwap(const Node& refilled, const Field& ours, const Node& replaced,
                     const Field& theirs) {
  if (FieldFacade* one = FindField(refilled, ours)) ++one->swaps;
  if (FieldFacade* other = FindField(replaced, theirs)) LeaveBehind(*other);
}

void NoteSwapped(const Node& node, const Field& field, int first, int second) {
  Payloads* payloads = PayloadsOf(node, field);
  if (payloads == nullptr) return;
  Payloads::node_type leaving = payloads->extract(first);
  PutAt(*payloads, payloads->extract(second), first);
  PutAt(*payloads, std::move(leaving), second);
}

void NoteRotated(const Node& node, const Field& field, int first, int middle, int last) {
  Payloads* payloads = PayloadsOf(node, field);
  if (payloads == nullptr) return;
  Payloads moved;
  for (auto next = payloads->lower_bound(first); next != payloads->end() && next->first < last;) {
    const int64_t index = next->first;
    PutAt(moved, payloads->extract(next++), index + (index < middle ? last : first) - middle);
  }
  payloads->merge(moved);
}

}  // namespace tfn
