#include "formats/audit.h"

#include <absl/base/casts.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/unknown_field_set.h>
#include <utf8_validity.h>

#include <cmath>
#include <limits>
#include <vector>

#include "formats.h"
#include "formats/well_known.h"
#include "values/required.h"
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

// Whether each key of a map passes `key_test`, and each value of any field `value_test`.
template <class KeyTest, class ValueTest>
bool AllPass(const Field& field, const proto::Message& message, KeyTest&& key_test,
             ValueTest&& value_test) {
  bool passed = true;
  const auto test = [&](const MapKey& key, const void*) {
    passed = passed && key_test(key) && value_test(Place{field, key});
  };
  if (field.map != nullptr) {
    field.map->for_each(message, test);
  } else {
    for (int i = 0, count = ValueCount(message, field); i < count; ++i) test({i, {}}, nullptr);
  }
  return passed;
}

bool HasValidStrings(const Field& field, const proto::Message& message) {
  const bool check_keys = MustBeUtf8(field.key);
  const bool check_values = MustBeUtf8(field.value);
  if (!check_keys && !check_values) return true;
  std::string scratch;
  return AllPass(
      field, message,
      [&](const MapKey& key) { return !check_keys || utf8_range::IsStructurallyValid(key.text); },
      [&](const Place& place) {
        return !check_values ||
               utf8_range::IsStructurallyValid(TextOf(ReadValue(message, place, scratch)));
      });
}

// Text spells every NaN as "nan", which is read with no sign and no payload.
bool HasOnlyUsualNans(const Field& field, const proto::Message& message) {
  if (field.value_type != Descriptor::CPPTYPE_FLOAT &&
      field.value_type != Descriptor::CPPTYPE_DOUBLE)
    return true;
  std::string scratch;
  return AllPass(
      field, message, [](const MapKey&) { return true; },
      [&](const Place& place) {
        const double real = ReadValue(message, place, scratch).real;
        const double usual = std::numeric_limits<double>::quiet_NaN();
        return !std::isnan(real) ||
               absl::bit_cast<uint64_t>(real) == absl::bit_cast<uint64_t>(usual);
      });
}

// The first of a message's own fields to fail a test, or null.
const Field* FirstToFail(const Type& type, const proto::Message& message,
                         bool (*test)(const Field&, const proto::Message&)) {
  const Field* failed = nullptr;
  ForEachField(type, message, [&](const Field& field) {
    if (failed == nullptr && !test(field, message)) failed = &field;
  });
  return failed;
}

std::string InvalidString(const Type& type, const proto::Message& message) {
  const Field* field = FirstToFail(type, message, HasValidStrings);
  return field != nullptr ? absl::StrCat(field->label, " has invalid UTF-8") : "";
}

}  // namespace

void RequireKnownFields(const Type& type, const proto::Message& message, bool open_anys) {
  const NamedTypes packed_types;
  try {
    Audit(type, UnknownField, TFN_ENCODE_FAILED, open_anys).Message(type, message);
  } catch (const Error& error) {
    Fail(error.status, error.message,
         InCallersWords("", "; TFN_KNOWN_FIELDS leaves such fields out"));
  }
}

void RequireValidStrings(const Type& type, const proto::Message& message) {
  Audit(type, InvalidString, TFN_DECODE_FAILED, false).Message(type, message);
}

void RequireWholeInput(const Type& type, const proto::Message& message, uint32_t read_flags) {
  constexpr size_t kMostNamed = 8;
  if (!type.reaches_required || (read_flags & TFN_PRIVATE_LENIENT) != 0) return;
  const std::string missing = MissingFields(type, message, kMostNamed);
  if (!missing.empty()) Fail(TFN_DECODE_FAILED, "it is missing required fields: ", missing);
}

bool TextIsExact(const Type& type, const proto::Message& message) {
  bool exact = type.reflection->GetUnknownFields(message).empty() &&
               FirstToFail(type, message, HasOnlyUsualNans) == nullptr;
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    exact = exact && TextIsExact(*place.field.child, child);
  });
  return exact;
}

}  // namespace tfn
