#include "values/required.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>

#include <vector>

#include "values/walk.h"

namespace tfn {
namespace {

void AppendPlace(std::string* path, const Place& place) {
  const Field& field = place.field;
  absl::StrAppend(path, field.name);
  if (field.key != nullptr && field.key->type() == Descriptor::TYPE_STRING) {
    absl::StrAppend(path, "[\"", absl::CHexEscape(place.key.text.substr(0, 80)), "\"]");
  } else if (field.cardinality != TFN_SINGULAR) {
    absl::StrAppend(path, "[", place.key.number, "]");
  }
  path->push_back('.');
}

struct MissingSearch {
  void Search(const Type& type, const proto::Message& message) {
    if (!type.reaches_required || found.size() >= most) return;
    NoteWork(type.object_size);
    for (const Field& field : type.fields) {
      if (field.descriptor->is_required() && ValueCount(message, field) == 0 && found.size() < most)
        found.push_back(absl::StrJoin(path, "", AppendPlace) + field.name);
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
