#include "ownership/late_extensions.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#include <set>
#include <vector>

#include "ownership/exhaustion.h"
#include "ownership/loan.h"
#include "values/required.h"
#include "values/walk.h"

namespace tfn {
namespace {

struct Adoption {
  proto::Message* message;
  int number;
  MessagePtr parsed;  // it has the extension, and what the extension could not take
};

// Parses an extension's unknown fields. Gives null if their bytes are not valid, and they then stay
// as they are.
MessagePtr Parsed(const Type& type, const proto::UnknownFieldSet& unknown, int number, int depth) {
  proto::UnknownFieldSet wanted;
  for (int i = 0; i < unknown.field_count(); ++i) {
    if (unknown.field(i).number() == number) wanted.AddField(unknown.field(i));
  }
  std::string bytes;
  if (!wanted.SerializeToString(&bytes)) return nullptr;
  NoteWork(bytes.size());
  proto::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                    static_cast<int>(bytes.size()));
  input.SetRecursionLimit(kMaxDepth - depth - (type.is_message_set ? 1 : 0));
  MessagePtr parsed(type.prototype->New());
  bool is_valid = false;
  GrowOrAbandon(parsed, [&] { is_valid = parsed->MergePartialFromCodedStream(&input); });
  const Field& extension = *type.FindExtension(number);
  const int count = is_valid ? ValueCount(*parsed, extension) : 0;
  for (int i = 0; extension.child != nullptr && i < count; ++i) {
    if (!MissingFields(*extension.child, *FindChild(*parsed, {extension, {i, {}}}), 1).empty())
      return nullptr;
  }
  return count > 0 ? std::move(parsed) : nullptr;
}

void FindAdoptions(const Type& type, const proto::Message& message, int depth,
                   std::vector<Adoption>& found) {
  if (!type.reaches_extendable) return;
  NoteWork(type.object_size);
  const proto::UnknownFieldSet& unknown = type.reflection->GetUnknownFields(message);
  std::set<int> tried;
  for (int i = 0; i < unknown.field_count(); ++i) {
    const int number = unknown.field(i).number();
    const Field* extension = type.FindExtension(number);
    if (extension == nullptr || extension->late_load == 0 || ValueCount(message, *extension) > 0 ||
        !tried.insert(number).second)
      continue;
    if (MessagePtr parsed = Parsed(type, unknown, number, depth))
      found.push_back({const_cast<proto::Message*>(&message), number, std::move(parsed)});
  }
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    FindAdoptions(*place.field.child, child, depth + place.field.levels(), found);
  });
}

void MarkAdopted(Node& node, uint32_t loads, bool has_changed) {
  node.extensions_seen = loads;
  if (has_changed) ++node.revision;
  for (const auto& [place, child] : node.children) MarkAdopted(*child, loads, has_changed);
}

}  // namespace

void AdoptLateExtensions(Node& node) {
  if (IsReadElsewhere(node)) return;
  const uint32_t loads = late_extension_loads;
  const KnownExtensions known(loads);
  std::vector<Adoption> found;
  FindAdoptions(*node.type, *node.message, node.Depth(), found);
  if (!found.empty()) {
    RequireNoReaders(node.tree());
    node.MarkChanged();
    node.tree().Grow(Tree::kUnknownSize);
  }
  for (const Adoption& one : found) {
    one.message->GetReflection()->MutableUnknownFields(one.message)->DeleteByNumber(one.number);
    GrowOrAbandon(node, [&] { one.message->MergeFrom(*one.parsed); });
  }
  MarkAdopted(node, loads, !found.empty());
}

}  // namespace tfn
