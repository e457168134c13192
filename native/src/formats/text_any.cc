#include "formats/text_any.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "formats/audit.h"
#include "ownership/exhaustion.h"
#include "values/required.h"
#include "values/value.h"

namespace tfn {
namespace {

// The mark is an unknown field, because it must last while an outer Any is packed.
constexpr int kExpandedMark = Descriptor::kMaxNumber;

// Whether every text parser reads this URL back from between brackets.
bool FitsInBrackets(absl::string_view url) {
  const size_t slash = url.rfind('/');
  return slash != url.npos && url[0] != '/' && std::all_of(url.begin(), url.end(), [](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains("._-/", c);
         });
}

bool TakeMark(const Type& any_type, proto::Message& any) {
  const int before = any_type.reflection->GetUnknownFields(any).field_count();
  if (before == 0) return false;
  proto::UnknownFieldSet& unknown = *any_type.reflection->MutableUnknownFields(&any);
  unknown.DeleteByNumber(kExpandedMark);
  return unknown.field_count() < before;
}

void Repack(const Type& top, const Type& any_type, proto::Message& any, int depth);

void RepackBeneath(const Type& top, const Type& type, proto::Message& message, int depth) {
  if (IsAny(type) && TakeMark(type, message)) Repack(top, type, message, depth);
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    RepackBeneath(top, *place.field.child, const_cast<proto::Message&>(child),
                  depth + place.field.levels());
  });
}

void Repack(const Type& top, const Type& any_type, proto::Message& any, int depth) {
  // Lenient text may have given the Any another URL, or other bytes, after its message.
  const Type* packed = TypeOfUrl(TypeUrl(any_type, any), top);
  if (packed == nullptr || depth > kMaxDepth) return;
  MessagePtr contents;
  try {
    contents = Unpack(any_type, any, *packed);
  } catch (const Error& error) {
    Fail(error.status, "an Any is damaged: ", error.message);
  }
  GrowOrAbandon(contents, [&] { RepackBeneath(top, *packed, *contents, depth + 1); });
  any_type.reflection->SetString(&any, any_type.field(kAnyValue).descriptor,
                                 PackedBytes(*contents));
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

void MarkExpanded(proto::Message& any) {
  any.GetReflection()->MutableUnknownFields(&any)->AddVarint(kExpandedMark, 0);
}

void RepackMarked(const Type& top, proto::Message& message) { RepackBeneath(top, top, message, 0); }

}  // namespace tfn
