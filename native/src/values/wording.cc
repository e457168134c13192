#include "values/wording.h"

#include <absl/strings/escaping.h>
#include <utf8_validity.h>

namespace tfn {

std::string Quoted(absl::string_view text) {
  constexpr size_t kShown = 80;
  absl::string_view shown = text.substr(0, kShown);
  shown = shown.substr(0, utf8_range::SpanStructurallyValid(shown));
  return absl::StrCat("\"", absl::Utf8SafeCEscape(shown), shown == text ? "\"" : "...\"");
}

void AppendStep(std::string* path, const Place& place) {
  const Field& field = place.field;
  absl::StrAppend(path, field.name);
  if (field.cardinality == TFN_SINGULAR) return;
  const bool by_text = field.key != nullptr && field.key->type() == Descriptor::TYPE_STRING;
  absl::StrAppend(path, "[", by_text ? Quoted(place.key.text) : absl::StrCat(place.key.number),
                  "]");
}

}  // namespace tfn
