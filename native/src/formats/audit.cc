#include "formats/audit.h"

#include <absl/strings/str_join.h>
#include <google/protobuf/unknown_field_set.h>
#include <utf8_validity.h>

#include <vector>

#include "formats/well_known.h"
#include "values/value.h"
#include "values/wording.h"

namespace tfn {
namespace {

// Says what is wrong with one message, apart from its children, or nothing.
using Check = std::string (*)(const Type&, const proto::Message&);

class Audit {
 public:
  Audit(const Type& top, Check check, tfn_status status, bool open_anys)
      : top_(top), check_(check), status_(status), open_anys_(open_anys) {}

  void Message(const Type& type, const proto::Message& message) {
    if (const std::string fault = check_(type, message); !fault.empty()) Report(fault);
    // Anys can nest without end. Text and JSON that deep are refused for their depth.
    if (open_anys_ && IsAny(type) && path_.size() < kMaxDepth) Packed(type, message);
    ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
      Child(place, *place.field.child, child);
    });
  }

 private:
  void Child(const Place& place, const Type& type, const proto::Message& child) {
    path_.push_back(place);
    Message(type, child);
    path_.pop_back();
  }

  void Packed(const Type& type, const proto::Message& any) {
    const Type* packed = TypeOfUrl(TypeUrl(type, any), top_);
    if (packed == nullptr) return;
    MessagePtr contents;
    try {
      contents = Unpack(type, any, *packed);
    } catch (const Error& error) {
      if (error.status != TFN_DECODE_FAILED) throw;
      Report(absl::StrCat("an Any is damaged: ", error.message));
    }
    Child({type.field(kAnyValue), {}}, *packed, *contents);
  }

  [[noreturn, gnu::noinline]] void Report(absl::string_view fault) const {
    constexpr size_t kShown = 8;
    if (path_.empty()) Fail(status_, fault);
    const size_t hidden = path_.size() - std::min(path_.size(), kShown);
    Fail(status_, fault, " (in ", hidden > 0 ? "..." : "",
         absl::StrJoin(absl::MakeConstSpan(path_).subspan(hidden), ".", AppendStep), ")");
  }

  const Type& top_;
  Check check_;
  tfn_status status_;
  bool open_anys_;
  std::vector<Place> path_;
};

std::string UnknownField(const Type& type, const proto::Message& message) {
  const proto::UnknownFieldSet& unknown = type.reflection->GetUnknownFields(message);
  if (unknown.empty()) return "";
  return absl::StrCat("a ", type.name, " has the unknown field ", unknown.field(0).number());
}

bool MustBeUtf8(const Descriptor* field) {
  return field != nullptr && field->type() == Descriptor::TYPE_STRING &&
         field->requires_utf8_validation();
}

bool HasValidStrings(const Field& field, const proto::Message& message) {
  const bool check_keys = MustBeUtf8(field.key);
  const bool check_values = MustBeUtf8(field.value);
  bool valid = true;
  const auto check = [&](const MapKey& key, const void*) {
    if (check_keys) valid &= utf8_range::IsStructurallyValid(key.text);
    if (!check_values) return;
    std::string scratch;
    valid &= utf8_range::IsStructurallyValid(TextOf(ReadValue(message, {field, key}, scratch)));
  };
  if (field.map != nullptr) {
    field.map->for_each(message, check);
  } else if (check_values) {
    for (int i = 0, count = ValueCount(message, field); i < count; ++i) check({i, {}}, nullptr);
  }
  return valid;
}

std::string InvalidString(const Type& type, const proto::Message& message) {
  for (const Field& field : type.fields) {
    if (!HasValidStrings(field, message)) return absl::StrCat(field.label, " has invalid UTF-8");
  }
  return "";
}

}  // namespace

void RequireKnownFields(const Type& type, const proto::Message& message, bool open_anys) {
  Audit(type, UnknownField, TFN_ENCODE_FAILED, open_anys).Message(type, message);
}

void RequireValidStrings(const Type& type, const proto::Message& message, bool open_anys) {
  Audit(type, InvalidString, TFN_DECODE_FAILED, open_anys).Message(type, message);
}

}  // namespace tfn
