#include "ownership/lent_text.h"

#include <utf8_validity.h>

#include "ownership/exhaustion.h"
#include "values/elements.h"
#include "values/payload_places.h"

namespace tfn {
namespace {

void RequireValid(const Field& field, const std::string& text) {
  if (!utf8_range::IsStructurallyValid(text))
    Fail(TFN_ENCODE_FAILED, field.label, ": invalid UTF-8 was written through a std::string*");
}

void FreePayloads(const Type& type, const proto::Message& message) {
  if (!type.reaches_payload) return;
  ForEachPayload(type, message, [&](const Place& place, const absl::Cord&) {
    SetPayload(const_cast<proto::Message&>(message), place, {});
  });
  ForEachChild(type, message, [](const Place& place, const proto::Message& child) {
    FreePayloads(*place.field.child, child);
  });
}

}  // namespace

void RequireValidText(const Node& node) {
  std::string unused;
  for (const Field& field : node.type->fields) {
    if (!field.value_form.checks_utf8) continue;
    if (field.map != nullptr) {
      field.map->for_each(*node.message, [&](const MapKey&, const void* value) {
        RequireValid(field, *static_cast<const std::string*>(value));
      });
    } else if (field.cardinality == TFN_REPEATED && !field.is_cord) {
      for (const std::string& text : StringsOf(*node.message, field)) RequireValid(field, text);
    } else if (!field.is_cord) {
      RequireValid(field,
                   node.reflection().GetStringReference(*node.message, field.descriptor, &unused));
    }
  }
  for (const auto& [place, child] : node.children) RequireValidText(*child);
}

void KeepStrings(const Node& node, const Field* field) {
  if (!node.tree().is_exposed) return;
  for (const Field& one : node.type->fields) {
    if ((field == nullptr || field == &one) && one.value_type == Descriptor::CPPTYPE_STRING &&
        one.cardinality == TFN_SINGULAR && one.oneof == nullptr && !one.is_cord)
      EmptyString(*node.message, one);
  }
}

void Refill(Node& node, const proto::Message& contents) {
  KeepStrings(node, nullptr);
  node.message->Clear();
  GrowOrAbandon(node, [&] { node.message->MergeFrom(contents); });
}

void DiscardSwapped(const Node& node, MessagePtr old) {
  if (old->GetArena() != nullptr && node.tree().is_exposed)
    FreePayloads(*node.type, *old.release());
}

}  // namespace tfn
