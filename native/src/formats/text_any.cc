#include "formats/text_any.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "formats/audit.h"
#include "values/required.h"
#include "values/value.h"

namespace tfn {
namespace {

// Whether every text parser reads this URL back from between brackets.
bool FitsInBrackets(absl::string_view url) {
  const size_t slash = url.rfind('/');
  return slash != url.npos && url[0] != '/' && std::all_of(url.begin(), url.end(), [](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains("._-/", c);
         });
}

}  // namespace

Expansion Expand(const Type& top, const Type& any_type, const proto::Message& any, int depth) {
  std::string url = TypeUrl(any_type, any);
  const Type* packed = FitsInBrackets(url) ? TypeOfUrl(url, top) : nullptr;
  if (packed == nullptr) return {};
  try {
    MessagePtr contents = Unpack(any_type, any, *packed);
    std::string scratch;
    const tfn_value bytes = ReadValue(any, {any_type.field(kAnyValue), {}}, scratch);
    // Google's parsers refuse an expanded message that lacks a required field.
    if (depth + 1 + Height(*packed, *contents) > kMaxDepth || !TextIsExact(*packed, *contents) ||
        !MissingFields(*packed, *contents, 1).empty() || PackedBytes(*contents) != TextOf(bytes))
      return {};
    return {std::move(url), std::move(contents)};
  } catch (const Error& error) {
    if (error.status != TFN_DECODE_FAILED) throw;
    return {};
  }
}

}  // namespace tfn
