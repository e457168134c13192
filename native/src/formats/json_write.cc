// Printing protobuf's JSON mapping. libprotobuf's printer orders maps at random, recurses through
// Anys without limit, and prints a damaged Any as if it were whole.
#include <absl/strings/charconv.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>
#include <utf8_validity.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "base/accounting.h"
#include "files.h"
#include "formats/audit.h"
#include "formats/json_times.h"
#include "formats/position.h"
#include "formats/well_known.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/value.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

// The fewest digits, from six up, that read back as the same float; Google's Python picks the same.
double ShortestFloat(double real) {
  for (int precision = 6; precision <= 9; ++precision) {
    char digits[32];
    const char* end =
        std::to_chars(digits, std::end(digits), real, std::chars_format::general, precision).ptr;
    double rounded = 0;
    absl::from_chars(digits, end, rounded);
    if (std::abs(rounded) <= std::numeric_limits<float>::max() &&
        static_cast<float>(rounded) == real) {
      return rounded;
    }
  }
  return real;
}

std::string IntegerText(const tfn_value& value) {
  if (value.kind == TFN_BOOL) return value.integer != 0 ? "true" : "false";
  if (value.kind == TFN_UINT) return absl::StrCat(static_cast<uint64_t>(value.integer));
  return absl::StrCat(value.integer);
}

class JsonWriter {
 public:
  JsonWriter(const Type& top, bool proto_names, int indent)
      : top_(top), proto_names_(proto_names), indent_(indent) {}

  std::string Write(const proto::Message& message) {
    Message(top_, message, 0);
    return std::move(output_);
  }

 private:
  void Message(const Type& type, const proto::Message& message, int depth) {
    RequireLevel(depth);
    const JsonForm form = JsonFormOf(type);
    if (form == JsonForm::kOnlyField) return WholeField(message, type.fields[0], depth);
    if (form == JsonForm::kValue) return ChosenKind(type, message, depth);
    if (form == JsonForm::kFieldMask) return Paths(message, type.fields[0]);
    if (form == JsonForm::kTimestamp || form == JsonForm::kDuration) return Time(type, message);
    Open('{');
    form == JsonForm::kAny ? Any(type, message, depth) : Members(type, message, depth);
    Close('}');
  }

  void ChosenKind(const Type& type, const proto::Message& value, int depth) {
    const Descriptor* kind = type.reflection->GetOneofFieldDescriptor(value, type.fields[0].oneof);
    if (kind == nullptr) return Append("null");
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
    String(*text);
  }

  [[gnu::noinline]] void Paths(const proto::Message& mask, const Field& field) {
    std::string joined;
    for (int i = 0, count = ValueCount(mask, field); i < count; ++i) {
      const std::string path = field.reflection->GetRepeatedString(mask, field.descriptor, i);
      const std::optional<std::string> camel = CamelCasePath(path);
      if (!camel) Fail(TFN_ENCODE_FAILED, "a FieldMask's path ", Quoted(path), " has no JSON form");
      absl::StrAppend(&joined, i > 0 ? "," : "", *camel);
    }
    String(joined);
  }

  void WholeField(const proto::Message& message, const Field& field, int depth) {
    if (field.map != nullptr) return Entries(message, field, depth);
    if (field.cardinality == TFN_REPEATED) return Elements(message, field, depth);
    Value(message, {field, {}}, depth);
  }

  void Members(const Type& type, const proto::Message& message, int depth) {
    std::vector<const Descriptor*> present;
    type.reflection->ListFields(message, &present);
    for (const Descriptor* descriptor : present) {
      const Field& field = type.field(descriptor->number());
      Key(proto_names_ ? field.name : field.json_name);
      WholeField(message, field, depth);
    }
  }

  void Elements(const proto::Message& message, const Field& field, int depth) {
    Open('[');
    for (int index = 0, count = ValueCount(message, field); index < count; ++index) {
      NextItem();
      Value(message, {field, {index, {}}}, depth);
    }
    Close(']');
  }

  void Entries(const proto::Message& message, const Field& field, int depth) {
    RequireLevel(depth + 1);
    Open('{');
    for (const MapKey& key : SortedKeys(message, field)) {
      const tfn_value name = KeyValue(field, key);
      if (name.kind == TFN_STRING) RequireUtf8(field, key.text);
      Key(name.kind == TFN_STRING ? std::string(key.text) : IntegerText(name));
      Value(message, {field, key}, depth);
    }
    Close('}');
  }

  void Value(const proto::Message& message, const Place& place, int depth) {
    const Field& field = place.field;
    if (field.child == nullptr) return Scalar(message, place);
    Message(*field.child, *FindChild(message, place), depth + field.levels());
  }

  void Any(const Type& type, const proto::Message& any, int depth) {
    const std::string url = TypeUrl(type, any);
    if (url.empty() && ValueCount(any, type.field(kAnyValue)) == 0) return;
    const Type* packed = TypeOfUrl(url, top_);
    if (packed == nullptr) {
      Fail(TFN_ENCODE_FAILED, "an Any holds the unknown type ", Quoted(url),
           ", which only the binary and text formats can keep");
    }
    RequireLevel(depth + 1);
    MessagePtr contents;
    try {
      contents = Unpack(type, any, *packed);
    } catch (const Error& error) {
      if (error.status != TFN_DECODE_FAILED) throw;
      Fail(TFN_ENCODE_FAILED, "an Any is damaged: ", error.message);
    }
    Key("@type");
    String(url);
    if (JsonFormOf(*packed) == JsonForm::kObject) return Members(*packed, *contents, depth + 1);
    Key("value");
    Message(*packed, *contents, depth + 1);
  }

  [[gnu::noinline]] void Scalar(const proto::Message& message, const Place& place) {
    const Field& field = place.field;
    std::string scratch;
    const tfn_value value = ReadValue(message, place, scratch);
    switch (field.value_type) {
      case Descriptor::CPPTYPE_BOOL:
        return Append(value.integer != 0 ? "true" : "false");
      case Descriptor::CPPTYPE_FLOAT:
        return Real(std::isfinite(value.real) ? ShortestFloat(value.real) : value.real);
      case Descriptor::CPPTYPE_DOUBLE:
        return Real(value.real);
      case Descriptor::CPPTYPE_INT64:
      case Descriptor::CPPTYPE_UINT64:
        return Append("\"", IntegerText(value), "\"");
      case Descriptor::CPPTYPE_ENUM:
        if (HoldsNullValue(field)) return Append("null");
        if (const auto* named =
                field.value->enum_type()->FindValueByNumber(static_cast<int>(value.integer))) {
          return String(named->name());
        }
        return Append(value.integer);
      case Descriptor::CPPTYPE_STRING:
        if (value.kind == TFN_BYTES) return Append("\"", absl::Base64Escape(TextOf(value)), "\"");
        RequireUtf8(field, TextOf(value));
        return String(TextOf(value));
      default:
        return Append(value.integer);
    }
  }

  void Real(double real) {
    if (std::isnan(real)) return String("NaN");
    if (std::isinf(real)) return String(real > 0 ? "Infinity" : "-Infinity");
    char digits[32];
    const absl::string_view text(digits,
                                 std::to_chars(digits, std::end(digits), real).ptr - digits);
    // Without the point, a reader would take it for an integer, and -0 for 0.
    Append(text, text.find_first_of(".e") == absl::string_view::npos ? ".0" : "");
  }

  void String(absl::string_view text) {
    output_ += '"';
    for (const char c : text) {
      if (c != '"' && c != '\\' && c != '\x7f' && static_cast<uint8_t>(c) >= ' ') {
        output_ += c;
      } else if (const size_t known = absl::string_view("\"\\\b\f\n\r\t").find(c); known < 7) {
        output_ += {'\\', "\"\\bfnrt"[known]};
      } else {
        absl::StrAppendFormat(&output_, "\\u%04x", static_cast<int>(c));
      }
    }
    output_ += '"';
  }

  void Key(absl::string_view name) {
    NextItem();
    String(name);
    output_ += ": ";
  }

  void Open(char bracket) {
    output_ += bracket;
    ++level_;
    empty_ = true;
  }

  void NextItem() {
    if (!std::exchange(empty_, false)) output_ += indent_ < 0 ? ", " : ",";
    NewLine();
  }

  void Close(char bracket) {
    --level_;
    if (!std::exchange(empty_, false)) NewLine();
    output_ += bracket;
  }

  void NewLine() {
    if (indent_ >= 0) output_.append(1, '\n').append(level_ * indent_, ' ');
  }

  template <class... Parts>
  void Append(const Parts&... parts) {
    absl::StrAppend(&output_, parts...);
  }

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
  bool proto_names_;
  int indent_;
  size_t level_ = 0;
  bool empty_ = true;  // the innermost open object or array has no item yet
  std::string output_;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_to_json(tfn_handle message, uint32_t flags, int32_t indent) {
  return Locked([&] {
    Node& node = Readable(message);
    const Type& type = *node.type;
    const proto::Message& contents = *node.message;
    std::string json;
    {
      const UnlockedRead unlocked(node);
      json = JsonWriter(type, (flags & TFN_PRIVATE_PROTO_NAMES) != 0, indent).Write(contents);
      if ((flags & TFN_PRIVATE_REFUSE_UNKNOWN) != 0) RequireKnownFields(type, contents, true);
      CountCopy(WatchedBytes(type, contents));
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(json)), false));
  });
}
