// Printing protobuf's JSON mapping. libprotobuf's printer orders maps at random, recurses through
// Anys without limit, and prints a damaged Any as if it were whole.
#include <absl/strings/escaping.h>
#include <utf8_validity.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <vector>

#include "base/accounting.h"
#include "formats.h"
#include "formats/audit.h"
#include "formats/json_keys.h"
#include "formats/json_output.h"
#include "formats/json_times.h"
#include "formats/position.h"
#include "formats/well_known.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/value.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

std::string IntegerText(const tfn_value& value) {
  if (value.kind == TFN_BOOL) return value.integer != 0 ? "true" : "false";
  if (value.kind == TFN_UINT) return absl::StrCat(static_cast<uint64_t>(value.integer));
  return absl::StrCat(value.integer);
}

std::string KeyText(const Field& field, const MapKey& key) {
  const tfn_value value = KeyValue(field, key);
  return value.kind == TFN_STRING ? std::string(key.text) : IntegerText(value);
}

using FieldList = absl::InlinedVector<const Field*, 8>;

class JsonWriter {
 public:
  JsonWriter(const Type& top, uint32_t flags, int indent)
      : top_(top), flags_(flags), out_(flags, indent) {}

  std::string Write(const proto::Message& message) {
    Message(top_, message, 0);
    if (met_unknown_ && !Has(TFN_KNOWN_FIELDS)) RequireKnownFields(top_, message, true);
    return out_.Take();
  }

 private:
  void Message(const Type& type, const proto::Message& message, int depth) {
    RequireLevel(depth);
    NoteUnknown(type, message);
    const JsonForm form = JsonFormOf(type);
    if (form == JsonForm::kOnlyField) return WholeField(message, type.fields[0], depth);
    if (form == JsonForm::kValue) return ChosenKind(type, message, depth);
    if (form == JsonForm::kFieldMask) return Paths(message, type.fields[0]);
    if (form == JsonForm::kTimestamp || form == JsonForm::kDuration) return Time(type, message);
    if (form == JsonForm::kAny) return Any(type, message, depth);
    out_.Open('{');
    Members(type, message, depth);
    out_.Close('}');
  }

  void NoteUnknown(const Type& type, const proto::Message& message) {
    met_unknown_ |= !type.reflection->GetUnknownFields(message).empty();
  }

  void ChosenKind(const Type& type, const proto::Message& value, int depth) {
    const Descriptor* kind = type.reflection->GetOneofFieldDescriptor(value, type.fields[0].oneof);
    if (kind == nullptr || kind->number() == kNull) return out_.Append("null");
    if (kind->number() == kNumber && !std::isfinite(type.reflection->GetDouble(value, kind)))
      Fail(TFN_ENCODE_FAILED, "a Value's number is not finite, and JSON would make it a string");
    Value(value, {type.field(kind->number()), {}}, depth);
  }

  [[gnu::noinline]] void Time(const Type& type, const proto::Message& message) {
    const Seconds time{type.reflection->GetInt64(message, type.fields[0].descriptor),
                       type.reflection->GetInt32(message, type.fields[1].descriptor)};
    const std::optional<std::string> text =
        JsonFormOf(type) == JsonForm::kDuration ? DurationText(time) : TimestampText(time);
    if (!text) {
      Fail(TFN_ENCODE_FAILED, "a ", type.name, " of ", time.whole, " seconds and ", time.nanos,
           " nanos is out of range for JSON");
    }
    out_.String(*text);
  }

  [[gnu::noinline]] void Paths(const proto::Message& mask, const Field& field) {
    std::string joined;
    for (int i = 0, count = ValueCount(mask, field); i < count; ++i) {
      const std::string path = field.reflection->GetRepeatedString(mask, field.descriptor, i);
      const std::optional<std::string> camel = CamelCasePath(path);
      if (!camel) Fail(TFN_ENCODE_FAILED, "a FieldMask's path ", Quoted(path), " has no JSON form");
      absl::StrAppend(&joined, i > 0 ? "," : "", *camel);
    }
    out_.String(joined);
  }

  void WholeField(const proto::Message& message, const Field& field, int depth) {
    if (field.map != nullptr) return Entries(message, field, depth);
    if (field.cardinality == TFN_REPEATED) return Elements(message, field, depth);
    Value(message, {field, {}}, depth);
  }

  // An Any's `url` goes among the fields of its message.
  void Members(const Type& type, const proto::Message& message, int depth,
               const std::string* url = nullptr) {
    const bool is_packed = url != nullptr;
    for (const Field* field : FieldsToWrite(type, message)) {
      const std::string& key = KeyOf(*field);
      if (key == "@type" && is_packed) {
        Fail(TFN_ENCODE_FAILED, "the key \"@type\" of ", field->label,
             " also names the type of an Any; write the names of the .proto file");
      }
      if (url != nullptr && (!Has(TFN_PRIVATE_SORT_KEYS) || key > "@type"))
        TypeMember(*std::exchange(url, nullptr));
      if (type.unit != nullptr) RequireReadBack(type, *field);
      out_.Key(key);
      WholeField(message, *field, depth);
    }
    if (url != nullptr) TypeMember(*url);
  }

  const std::string& KeyOf(const Field& field) const {
    return Has(TFN_PROTO_NAMES) ? field.name : field.json_name;
  }

  [[gnu::noinline]] FieldList FieldsToWrite(const Type& type, const proto::Message& message) {
    listed_.clear();
    type.reflection->ListFields(message, &listed_);
    FieldList fields;
    for (const Descriptor* descriptor : listed_)
      fields.push_back(&type.field(descriptor->number()));
    if (Has(TFN_PRIVATE_DEFAULTS)) {
      for (const Field& field : type.fields) {
        if (ShowsDefault(field) && ValueCount(message, field) == 0) fields.push_back(&field);
      }
      std::sort(fields.begin(), fields.end(), [](const Field* a, const Field* b) {
        return a->descriptor->number() < b->descriptor->number();
      });
    }
    if (Has(TFN_PRIVATE_SORT_KEYS)) {
      std::sort(fields.begin(), fields.end(),
                [&](const Field* a, const Field* b) { return KeyOf(*a) < KeyOf(*b); });
    }
    return fields;
  }

  // Java's option is older, and also shows proto2's optional scalars.
  bool ShowsDefault(const Field& field) const {
    return !field.descriptor->has_presence() ||
           (Has(TFN_PRIVATE_AS_JAVA) && field.child == nullptr &&
            field.descriptor->containing_oneof() == nullptr);
  }

  [[gnu::noinline]] void RequireReadBack(const Type& type, const Field& field) {
    if (!checked_keys_.insert(&field).second) return;
    const auto [meant, rival] = MeaningOfKey(type, KeyOf(field));
    if (meant == &field && rival == nullptr) return;
    Fail(TFN_ENCODE_FAILED, "the key ", Quoted(KeyOf(field)), " of ", field.label,
         " is also the JSON name of ", (meant == &field ? rival : meant)->label,
         ", so it would not be read back; write ",
         Has(TFN_PROTO_NAMES) ? "JSON names" : "the names of the .proto file",
         InCallersWords(" (see preserving_proto_field_name)", " (see TFN_PROTO_NAMES)"));
  }

  void TypeMember(absl::string_view url) {
    out_.Key("@type");
    out_.String(url);
  }

  void Elements(const proto::Message& message, const Field& field, int depth) {
    out_.Open('[');
    for (int index = 0, count = ValueCount(message, field); index < count; ++index) {
      out_.NextElement();
      Value(message, {field, {index, {}}}, depth);
    }
    out_.Close(']');
  }

  void Entries(const proto::Message& message, const Field& field, int depth) {
    auto keys = SortedKeys(message, field);
    if (!keys.empty()) RequireLevel(depth + 1);
    const bool by_text = field.key->type() == Descriptor::TYPE_STRING;
    if (!by_text && Has(TFN_PRIVATE_SORT_KEYS)) {
      std::sort(keys.begin(), keys.end(), [&](const MapKey& a, const MapKey& b) {
        return KeyText(field, a) < KeyText(field, b);
      });
    }
    out_.Open('{');
    for (const MapKey& key : keys) {
      if (by_text) RequireUtf8(field, key.text);
      out_.Key(KeyText(field, key));
      Value(message, {field, key}, depth);
    }
    out_.Close('}');
  }

  void Value(const proto::Message& message, const Place& place, int depth) {
    const Field& field = place.field;
    if (field.child == nullptr) return Scalar(message, place);
    Message(*field.child, *FindChild(message, place), depth + field.levels());
  }

  void Any(const Type& type, const proto::Message& any, int depth) {
    const std::string url = TypeUrl(type, any);
    if (url.empty() && ValueCount(any, type.field(kAnyValue)) == 0) return out_.Append("{}");
    const Type* packed = TypeOfUrl(url, top_);
    if (packed == nullptr) {
      Fail(TFN_ENCODE_FAILED, "an Any holds the unknown type ", Quoted(url),
           ", which only the binary and text formats can keep; ", AdviceOnUrl(url, top_));
    }
    RequireLevel(depth + 1);
    MessagePtr contents;
    try {
      contents = Unpack(type, any, *packed);
    } catch (const Error& error) {
      if (error.status != TFN_DECODE_FAILED) throw;
      Fail(TFN_ENCODE_FAILED, "an Any is damaged: ", error.message);
    }
    out_.Open('{');
    if (JsonFormOf(*packed) == JsonForm::kObject) {
      NoteUnknown(*packed, *contents);
      Members(*packed, *contents, depth + 1, &url);
    } else {
      TypeMember(url);
      out_.Key("value");
      Message(*packed, *contents, depth + 1);
    }
    out_.Close('}');
  }

  [[gnu::noinline]] void Scalar(const proto::Message& message, const Place& place) {
    const Field& field = place.field;
    std::string scratch;
    const tfn_value value = ReadValue(message, place, scratch);
    switch (field.value_type) {
      case Descriptor::CPPTYPE_BOOL:
        return out_.Append(value.integer != 0 ? "true" : "false");
      case Descriptor::CPPTYPE_FLOAT:
        return out_.Float(static_cast<float>(value.real));
      case Descriptor::CPPTYPE_DOUBLE:
        return out_.Double(value.real);
      case Descriptor::CPPTYPE_INT64:
      case Descriptor::CPPTYPE_UINT64:
        return out_.Append("\"", IntegerText(value), "\"");
      case Descriptor::CPPTYPE_ENUM:
        return Enum(field, static_cast<int>(value.integer));
      case Descriptor::CPPTYPE_STRING:
        if (value.kind == TFN_BYTES)
          return out_.Append("\"", absl::Base64Escape(TextOf(value)), "\"");
        RequireUtf8(field, TextOf(value));
        return out_.String(TextOf(value));
      default:
        return out_.Append(value.integer);
    }
  }

  void Enum(const Field& field, int number) {
    const bool by_number = Has(TFN_PRIVATE_ENUM_NUMBERS);
    if (HoldsNullValue(field) && (!by_number || Has(TFN_PRIVATE_AS_JAVA)))
      return out_.Append("null");
    const auto* named = by_number ? nullptr : field.value->enum_type()->FindValueByNumber(number);
    named != nullptr ? out_.String(named->name()) : out_.Append(number);
  }

  bool Has(uint32_t flag) const { return (flags_ & flag) != 0; }

  // A proto2 string may hold any bytes.
  static void RequireUtf8(const Field& field, absl::string_view text) {
    if (!utf8_range::IsStructurallyValid(text)) {
      Fail(TFN_ENCODE_FAILED, field.label, " has invalid UTF-8, which JSON cannot hold");
    }
  }

  static void RequireLevel(int depth) {
    if (depth > kMaxDepth) {
      Fail(TFN_ENCODE_FAILED, "with its Anys unpacked, it nests past the depth limit of ",
           kMaxDepth);
    }
  }

  const Type& top_;
  uint32_t flags_;
  JsonOutput out_;
  bool met_unknown_ = false;
  std::vector<const Descriptor*> listed_;
  std::unordered_set<const Field*> checked_keys_;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_to_json(tfn_handle message, uint32_t flags, int32_t indent) {
  return Locked([&] {
    Node& node = Readable(message);
    const NamedTypes packed_types(UnitAround(node));
    const Type& type = *node.type;
    const proto::Message& contents = *node.message;
    std::string json;
    {
      const UnlockedRead unlocked(node);
      json = JsonWriter(type, flags, indent).Write(contents);
      CountCopy(WatchedBytes(type, contents));
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(json)), false));
  });
}
