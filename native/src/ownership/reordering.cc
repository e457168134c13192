#include "ownership/reordering.h"

namespace tfn {
namespace {

using Payloads = FieldFacade::Payloads;

FieldFacade* FieldsOf(const Facade* facade) {
  return facade != nullptr ? facade->fields.load(std::memory_order_relaxed) : nullptr;
}

Payloads* PayloadsOf(const Node& node, const Field& field) {
  if (!field.is_cord || node.facades[0] == nullptr) return nullptr;
  const FieldFacade* found = node.facades[0]->FindField(field.descriptor->number());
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
