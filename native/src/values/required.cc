#include "values/required.h"

#include <absl/strings/str_join.h>

#include <vector>

#include "values/wording.h"

namespace tfn {
namespace {

bool MayLackFields(const Type& type) {
  return type.declares_required || (type.reaches_extendable && extensions_declare_required);
}

struct MissingSearch {
  void Search(const Type& type, const proto::Message& message) {
    if (!MayLackFields(type) || found.size() >= most) return;
    NoteWork(type.object_size);
    for (const Field& field : type.fields) {
      if (field.descriptor->is_required() && ValueCount(message, field) == 0 && found.size() < most)
        found.push_back(absl::StrCat(absl::StrJoin(path, ".", AppendStep), path.empty() ? "" : ".",
                                     field.name));
    }
    ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
      path.push_back(place);
      Search(*place.field.child, child);
      path.pop_back();
    });
  }

  size_t most;
  std::vector<Place> path;
  std::vector<std::string> found;
};

}  // namespace

std::string MissingFields(const Type& type, const proto::Message& message, size_t most) {
  MissingSearch search{most, {}, {}};
  search.Search(type, message);
  return absl::StrJoin(search.found, ", ");
}

void RequireWhole(const Type& type, const proto::Message& message, tfn_status status) {
  constexpr size_t kMostNamed = 8;
  const std::string missing = MissingFields(type, message, kMostNamed);
  if (missing.empty()) return;
  Fail(status, status == TFN_DECODE_FAILED ? "cannot parse " : "cannot serialize this ", type.name,
       ": it is missing required fields: ", missing);
}

}  // namespace tfn
