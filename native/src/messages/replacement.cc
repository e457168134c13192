#include "messages/replacement.h"

#include <set>

#include "ownership/copy.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/payload_places.h"
#include "values/size_estimate.h"

namespace tfn {

NewValue::NewValue(const Node& parent, const Field& field, const tfn_value& given,
                   Assignment assignment)
    : checked(CheckedValue(field, &given)) {
  parent.tree().Grow(kStringOverhead + checked.size);
  NoteWork(kStringOverhead);
  if (field.is_cord) {
    payload = CopyToElement(TextOf(checked));
  } else if (field.value_type == Descriptor::CPPTYPE_STRING) {
    text = TextOf(checked);
  }
  if (field.child == nullptr) return;
  const bool by_item = assignment == Assignment::kByItem;
  message =
      CopyForField(parent, field, by_item ? Assignable(given.integer) : Readable(given.integer));
}

ElementEdit::ElementEdit(Node& node, const Field& field, const char* call, Assignment assignment)
    : node_(node), field_(field), assignment_(assignment), edit_(call, &field) {}

void ElementEdit::Ends(const MapKey& key) {
  NoteWork(kStringOverhead);
  if (field_.child == nullptr) return;
  const bool may_be_long = node_.tree().size_estimate >= kLongWork && HoldsInterpreter();
  if (node_.children.empty() && !may_be_long) return;
  const proto::Message* element = FindChild(*node_.message, {field_, key});
  if (may_be_long && element != nullptr) NoteWork(EstimateSize(*field_.child, *element));
  Node* held = node_.FindChild(&field_, element);
  edit_.Ends(held);
  if (held == nullptr || assignment_ != Assignment::kByItem) return;
  // Heap contents move, once nothing can fail. An arena's are copied, as the arena may end first.
  const bool moves = held->arena() == nullptr;
  Ref<Node> replaced_value =
      StandIn(node_.tree(), *held->type,
              moves ? MessagePtr(held->message->New()) : SharingCopy(*held, nullptr));
  replaced_value->StopCounting();
  replaced_.push_back(
      {Ref<Node>(held), std::move(replaced_value), moves ? held->message : nullptr});
}

void ElementEdit::Commit() {
  edit_.Resizes(node_, field_).Commit();
  for (auto& [held, replaced_value, contents] : replaced_) {
    if (held->replaced_value) continue;  // one key was given twice
    if (contents != nullptr) replaced_value->reflection().Swap(replaced_value->message, contents);
    held->replaced_value = std::move(replaced_value);
  }
}

Replacement::Replacement(Node& node, const Field& field, const char* call, Assignment assignment)
    : node_(node), field_(field), assignment_(assignment), edit_(node, field, call, assignment) {
  node.RaiseChildren(&field);
}

void Replacement::Put(const MapKey& key, const tfn_value& value) {
  node_.tree().Grow(key.text.size());
  entries_.push_back({key, NewValue(node_, field_, value, assignment_)});
  if (field_.map != nullptr) RequireDepth(node_.Depth() + 1, field_.label);
  edit_.Ends(key);
}

void Replacement::DropOtherKeys() {
  std::set<std::pair<int64_t, absl::string_view>> kept;
  for (const Entry& entry : entries_) kept.emplace(entry.key.number, entry.key.text);
  field_.map->for_each(*node_.message, [&](const MapKey& key, const void*) {
    if (kept.count({key.number, key.text}) != 0) return;
    edit_.Ends(key);
    dropped_.push_back(key);
  });
}

void Replacement::Commit() {
  const MapOps* map = field_.map;
  proto::Message& message = *node_.message;
  try {
    for (Entry& entry : entries_) {
      if (map == nullptr) break;
      const size_t size = map->size(message);
      RunInsertion(node_, field_, [&] { entry.address = map->insert(message, entry.key); });
      entry.is_new = map->size(message) > size;
    }
    edit_.Commit();
  } catch (...) {
    for (const Entry& entry : entries_) {
      if (entry.is_new && !node_.stale()) map->erase(message, entry.key);
    }
    throw;
  }
  for (Entry& entry : entries_) {
    Install(entry);
    if (entry.is_new) node_.NoteKey(field_, entry.key, true);
  }
  if (!dropped_.empty()) node_.ForgetKeys(&field_);
  for (const MapKey& key : dropped_) map->erase(message, key);
}

void Replacement::Install(Entry& entry) {
  proto::Message& message = *node_.message;
  const Place place{field_, entry.key};
  auto& [checked, text, payload, contents] = entry.value;
  if (contents) {
    auto* found = static_cast<proto::Message*>(entry.address);
    ReplaceContents(*place.field.child, found != nullptr ? *found : MutableChild(message, place),
                    std::move(contents));
  } else if (field_.value_type != Descriptor::CPPTYPE_STRING) {
    entry.address != nullptr ? StoreValue(field_, entry.address, checked)
                             : WriteValue(message, place, checked);
  } else if (field_.is_cord) {
    SetPayload(message, place, std::move(payload));
  } else if (entry.address != nullptr) {
    static_cast<std::string*>(entry.address)->swap(text);
  } else {
    node_.reflection().SetRepeatedString(&message, field_.descriptor, place.index(),
                                         std::move(text));
  }
}

void* InsertKey(Node& node, const Place& place) {
  void* value = nullptr;
  RunInsertion(node, place.field,
               [&] { value = place.field.map->insert(*node.message, place.key); });
  node.NoteKey(place.field, place.key, true);
  return value;
}

bool EraseKey(Node& node, const Place& place) {
  const Field& field = place.field;
  if (field.map->find(*node.message, place.key) == nullptr) return false;
  node.RaiseChildren(&field);
  ElementEdit edit(node, field, "mutable_%().erase()", Assignment::kPlain);
  edit.Ends(place.key);
  edit.Commit();
  node.NoteKey(field, place.key, false);  // first, as the key may be the entry's own
  field.map->erase(*node.message, place.key);
  return true;
}

}  // namespace tfn
