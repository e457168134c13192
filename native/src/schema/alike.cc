#include "schema/alike.h"

#include <algorithm>
#include <set>
#include <vector>

#include "schema/extensions.h"

namespace tfn {
namespace {

bool HaveSameValues(const proto::EnumDescriptor& first, const proto::EnumDescriptor& second) {
  if (first.value_count() != second.value_count() || first.is_closed() != second.is_closed())
    return false;
  for (int i = 0; i < first.value_count(); ++i) {
    const proto::EnumValueDescriptor &a = *first.value(i), &b = *second.value(i);
    if (a.name() != b.name() || a.number() != b.number()) return false;
  }
  return true;
}

// Apart from the types of their messages.
bool HaveSameForm(const Field& a, const Field& b) {
  const auto form = [](const Field& field) {
    const Descriptor& declared = *field.descriptor;
    return std::tuple(declared.number(), field.cardinality, field.value->type(),
                      field.key != nullptr ? static_cast<int>(field.key->type()) : 0,
                      declared.has_presence(), declared.is_required(),
                      field.value_form.checks_utf8);
  };
  const proto::EnumDescriptor *ours = a.value->enum_type(), *theirs = b.value->enum_type();
  return form(a) == form(b) && a.name == b.name && a.json_name == b.json_name &&
         a.oneof_name == b.oneof_name && (ours == theirs || HaveSameValues(*ours, *theirs));
}

std::vector<const Field*> AllFieldsOf(const Type& type) {
  std::vector<const Field*> fields;
  if (const ExtensionTable* table = type.extensions()) fields = table->by_number;
  for (const Field& field : type.fields) fields.push_back(&field);
  return fields;
}

}  // namespace

bool AreAlike(const Type& first, const Type& second) {
  using Pair = std::pair<const Type*, const Type*>;
  std::set<Pair> seen;
  for (std::vector<Pair> waiting{{&first, &second}}; !waiting.empty();) {
    const Pair pair = waiting.back();
    waiting.pop_back();
    if (pair.first == pair.second || !seen.insert(pair).second) continue;
    const auto ours = AllFieldsOf(*pair.first), theirs = AllFieldsOf(*pair.second);
    const auto are_alike = [&](const Field* a, const Field* b) {
      waiting.emplace_back(a->child, b->child);
      return HaveSameForm(*a, *b);
    };
    if (pair.first->name != pair.second->name ||
        !std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), are_alike))
      return false;
  }
  return true;
}

}  // namespace tfn
