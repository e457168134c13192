// Parsing protobuf's JSON mapping. libprotobuf's parser counts arrays as levels, so it refuses
// messages well within the depth limit, and it scrambles its error messages on purpose.
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "formats.h"
#include "formats/audit.h"
#include "formats/json_keys.h"
#include "formats/json_lexer.h"
#include "formats/json_numbers.h"
#include "formats/json_times.h"
#include "formats/position.h"
#include "formats/well_known.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/value.h"

namespace tfn {
namespace {

tfn_value TextValue(tfn_value_kind kind, absl::string_view text) {
  return {kind, 0, 0, text.empty() ? "" : text.data(), text.size()};
}

// Whether JSON's null is a value of the field's type, and not the lack of one.
bool TakesNull(const Field& field) {
  return field.cardinality == TFN_SINGULAR &&
         (field.child != nullptr ? JsonFormOf(*field.child) == JsonForm::kValue
                                 : HoldsNullValue(field));
}

class JsonReader {
 public:
  // The text may not set the `taken` fields of the top message, nor others of their oneofs.
  JsonReader(const Type& top, absl::string_view text, uint32_t flags,
             absl::Span<const Descriptor* const> taken = {})
      : top_(top), lexer_(text), flags_(flags), taken_(taken) {}

  MessagePtr Read() {
    MessagePtr message(top_.prototype->New());
    GrowOrAbandon(message, [&] { Message(top_, *message, 0); });
    if (lexer_.Peek() != '\0') lexer_.FailExpected("the end of the text, after one message");
    RequireWholeInput(top_, *message, flags_);
    return message;
  }

  int32_t skipped() const { return skipped_; }

 private:
  void Message(const Type& type, proto::Message& message, int depth) {
    RequireLevel(depth);
    switch (JsonFormOf(type)) {
      case JsonForm::kObject:
        return Members(type, message, depth, false);
      case JsonForm::kAny:
        return Any(type, message, depth);
      case JsonForm::kOnlyField:
        return WholeField(message, type.fields[0], depth);
      case JsonForm::kValue:
        return Value(message, {type.field(NextKind()), {}}, depth);
      case JsonForm::kFieldMask:
        return Paths(message, type.fields[0]);
      default:
        return Time(type, message);
    }
  }

  ValueKind NextKind() {
    switch (lexer_.Peek()) {
      case 'n':
        return kNull;
      case '"':
        return kText;
      case 't':
      case 'f':
        return kBool;
      case '{':
        return kStruct;
      case '[':
        return kList;
      default:
        return kNumber;
    }
  }

  [[gnu::noinline]] void Time(const Type& type, proto::Message& message) {
    const bool is_span = JsonFormOf(type) == JsonForm::kDuration;
    const size_t at = lexer_.Position();
    Expect('"', "a string for ", type.name);
    const absl::string_view text = lexer_.String(scratch_);
    const std::optional<Seconds> time = is_span ? ParseDuration(text) : ParseTimestamp(text);
    if (!time) {
      Refuse(at, Quoted(text), " is not a ", type.name, ", such as ",
             is_span ? "\"1.5s\"" : "\"2001-12-31T23:59:59.5Z\"");
    }
    type.reflection->SetInt64(&message, type.fields[0].descriptor, time->whole);
    type.reflection->SetInt32(&message, type.fields[1].descriptor, time->nanos);
  }

  [[gnu::noinline]] void Paths(proto::Message& mask, const Field& field) {
    const size_t at = lexer_.Position();
    Expect('"', "a string for ", "FieldMask");
    const absl::string_view text = lexer_.String(scratch_);
    if (text.empty()) return;
    for (const absl::string_view part : absl::StrSplit(text, ',')) {
      std::optional<std::string> path = SnakeCasePath(part);
      if (!path) Refuse(at, "a FieldMask has paths in lowerCamelCase, not ", Quoted(part));
      field.reflection->AddString(&mask, field.descriptor, std::move(*path));
    }
  }

  void WholeField(proto::Message& message, const Field& field, int depth) {
    if (field.map != nullptr) return Entries(message, field, depth);
    if (field.cardinality == TFN_REPEATED) return Elements(message, field, depth);
    Value(message, {field, {}}, depth);
  }

  void Members(const Type& type, proto::Message& message, int depth, bool packed) {
    absl::InlinedVector<const Field*, 8> seen;
    Expect('{', "an object for ", type.name);
    lexer_.Object([&](absl::string_view name, size_t at) {
      if (packed && name == "@type") return lexer_.SkipValue();
      const auto [field, rival] = MeaningOfKey(type, name);
      if (field == nullptr) {
        if (!SkipsUnknown()) Refuse(at, type.name, " has no field named ", Quoted(name));
        return;
      }
      if (rival != nullptr) {
        Refuse(at, Quoted(name), " may mean ", rival->label, " or ", field->label,
               "; use the name in the .proto file");
      }
      if (std::find(seen.begin(), seen.end(), field) != seen.end()) {
        Refuse(at, field->label, " is given twice");
      }
      seen.push_back(field);
      if (!TakesNull(*field) && lexer_.Take("null")) return;
      if (field->cardinality == TFN_SINGULAR && SkipsEnumName(*field)) return;
      if (depth == 0) RequireNotTaken(*field, at);
      if (field->oneof != nullptr) {
        if (const Descriptor* set = type.reflection->GetOneofFieldDescriptor(message, field->oneof))
          Refuse(at, field->label, " and ", set->name(), " are in one oneof; give only one");
      }
      if (field->is_extension) PrepareExtension(message, *field);
      WholeField(message, *field, depth);
    });
  }

  // Each of these returns whether it has passed over the next value.
  bool SkipsUnknown() {
    if ((flags_ & TFN_PRIVATE_SKIP_UNKNOWN) == 0) return false;
    lexer_.SkipValue();
    ++skipped_;
    return true;
  }

  bool SkipsEnumName(const Field& field) {
    if ((flags_ & TFN_PRIVATE_SKIP_UNKNOWN) == 0 || field.value_type != Descriptor::CPPTYPE_ENUM ||
        lexer_.Peek() != '"')
      return false;
    const size_t at = lexer_.Position();
    const absl::string_view name = lexer_.String(scratch_);
    const bool is_understood = field.value->enum_type()->FindValueByName(name) != nullptr ||
                               ParseInteger(name).has_value();
    lexer_.Rewind(at);
    return !is_understood && SkipsUnknown();
  }

  void RequireNotTaken(const Field& field, size_t at) const {
    for (const Descriptor* set : taken_) {
      if (set == field.descriptor)
        Refuse(at, field.label, " is in the JSON, and has already been set");
      if (field.oneof != nullptr && set->containing_oneof() == field.oneof)
        Refuse(at, field.label, " is in one oneof with ", set->name(),
               ", which has already been set");
    }
  }

  void Elements(proto::Message& message, const Field& field, int depth) {
    Expect('[', "an array for ", field.label);
    int index = 0;
    lexer_.Array([&] {
      if (SkipsEnumName(field)) return;
      if (field.child != nullptr) {
        (void)field.reflection->AddMessage(&message, field.descriptor);
      } else if (field.numbers != nullptr) {
        field.numbers->resize(message, index + 1);
      } else {
        field.reflection->AddString(&message, field.descriptor, "");
      }
      Value(message, {field, {index++, {}}}, depth);
    });
  }

  void Entries(proto::Message& message, const Field& field, int depth) {
    Expect('{', "an object for ", field.label);
    lexer_.Object([&](absl::string_view name, size_t at) {
      RequireLevel(depth + 1);
      const Place place = Entry(message, field, name, at);
      if (field.map->find(message, place.key) != nullptr) {
        Refuse(at, field.label, " has the key ", Quoted(name), " twice");
      }
      if (!SkipsEnumName(field)) Value(message, place, depth);
    });
  }

  [[gnu::noinline]] Place Entry(const proto::Message& message, const Field& field,
                                absl::string_view name, size_t at) {
    const bool by_text = field.key->type() == Descriptor::TYPE_STRING;
    const bool by_bool = field.key->type() == Descriptor::TYPE_BOOL;
    std::optional<tfn_value> key = by_text ? TextValue(TFN_STRING, name) : ParseInteger(name);
    if (by_bool) {
      if (name != "true" && name != "false")
        Refuse(at, field.label, " has the keys \"true\" and \"false\", not ", Quoted(name));
      key = {TFN_BOOL, name == "true" ? 1 : 0, 0, nullptr, 0};
    }
    if (!key) Refuse(at, field.label, " has integer keys, not ", Quoted(name));
    try {
      return CheckedPlace(message, field, &*key);
    } catch (const Error& error) {
      Refuse(at, error.message);
    }
  }

  void Value(proto::Message& message, const Place& place, int depth) {
    const Field& field = place.field;
    if (field.child == nullptr) return WriteValue(message, place, Scalar(field));
    Message(*field.child, MutableChild(message, place), depth + field.levels());
  }

  // A string points into the input or into this reader, until the next one is read.
  [[gnu::noinline]] tfn_value Scalar(const Field& field) {
    const size_t at = lexer_.Position();
    const tfn_value value = UncheckedScalar(field, at);
    try {
      return CheckedValue(field, &value);
    } catch (const Error& error) {
      Refuse(at, error.message);
    }
  }

  tfn_value UncheckedScalar(const Field& field, size_t at) {
    if (field.value_type == Descriptor::CPPTYPE_STRING) return Text(field, at);
    if (field.value_type == Descriptor::CPPTYPE_BOOL) {
      const bool is_true = lexer_.Take("true");
      if (!is_true && !lexer_.Take("false")) FailExpected("true or false for ", field.label);
      return {TFN_BOOL, is_true ? 1 : 0, 0, nullptr, 0};
    }
    if (HoldsNullValue(field) && lexer_.Take("null")) return {TFN_INT, 0, 0, nullptr, 0};
    const bool quoted = lexer_.Peek() == '"';
    const bool is_enum = field.value_type == Descriptor::CPPTYPE_ENUM;
    const absl::string_view text =
        quoted ? lexer_.String(scratch_) : lexer_.Number(is_enum ? "an enum's name" : "a number");
    if (field.value_type == Descriptor::CPPTYPE_FLOAT ||
        field.value_type == Descriptor::CPPTYPE_DOUBLE) {
      return Real(field, text, at);
    }
    if (is_enum && quoted && field.value->enum_type()->FindValueByName(text) != nullptr) {
      return TextValue(TFN_STRING, text);
    }
    if (const std::optional<tfn_value> integer = ParseInteger(text)) return *integer;
    if (is_enum) return TextValue(TFN_STRING, text);
    Refuse(at, field.label, " takes an integer, not ", Quoted(text));
  }

  tfn_value Real(const Field& field, absl::string_view text, size_t at) {
    constexpr double kTooBigForFloat = 0x1.ffffffp127;
    const std::optional<double> real = ParseReal(text);
    if (!real || (field.value_type == Descriptor::CPPTYPE_FLOAT && std::isfinite(*real) &&
                  std::abs(*real) >= kTooBigForFloat)) {
      Refuse(at, field.label, ": ", Quoted(text), " is not a number that a ",
             field.value->type_name(), " can hold");
    }
    return {TFN_REAL, 0, *real, nullptr, 0};
  }

  tfn_value Text(const Field& field, size_t at) {
    Expect('"', "a string for ", field.label);
    const absl::string_view text = lexer_.String(scratch_);
    if (field.value->type() == Descriptor::TYPE_STRING) return TextValue(TFN_STRING, text);
    if (!absl::Base64Unescape(text, &bytes_) && !absl::WebSafeBase64Unescape(text, &bytes_)) {
      Refuse(at, field.label, " takes bytes in base64, not ", Quoted(text));
    }
    return TextValue(TFN_BYTES, bytes_);
  }

  // The packed message counts as a level, which bounds the recursion through nested Anys.
  void Any(const Type& type, proto::Message& any, int depth) {
    const size_t start = lexer_.Position();
    const std::optional<std::string> url = FindTypeUrl();
    if (!url) return;
    const Type* packed = TypeOfUrl(*url, top_);
    if (packed == nullptr)
      Refuse(start, "the type of this Any is unknown: ", Quoted(*url), "; ",
             AdviceOnUrl(*url, top_));
    lexer_.Rewind(start);
    RequireLevel(depth + 1);
    MessagePtr contents(packed->prototype->New());
    GrowOrAbandon(contents, [&] {
      if (JsonFormOf(*packed) != JsonForm::kObject) {
        bool seen = false;
        lexer_.Object([&](absl::string_view name, size_t at) {
          if (name == "@type") return lexer_.SkipValue();
          if (name != "value" && SkipsUnknown()) return;
          if (name != "value" || std::exchange(seen, true)) {
            Refuse(at, "an Any with a ", packed->name, " has only \"@type\" and one \"value\"");
          }
          Message(*packed, *contents, depth + 1);
        });
      } else {
        Members(*packed, *contents, depth + 1, true);
      }
    });
    type.reflection->SetString(&any, type.field(kAnyTypeUrl).descriptor, *url);
    type.reflection->SetString(&any, type.field(kAnyValue).descriptor, PackedBytes(*contents));
  }

  // Passes over an Any, where "@type" may come last. An empty one has none.
  [[gnu::noinline]] std::optional<std::string> FindTypeUrl() {
    const size_t start = lexer_.Position();
    std::optional<std::string> url;
    bool empty = true;
    Expect('{', "an object for ", "Any");
    lexer_.Object([&](absl::string_view name, size_t at) {
      empty = false;
      if (name != "@type") return lexer_.SkipValue();
      if (url) Refuse(at, "\"@type\" is given twice");
      url = std::string(lexer_.String(scratch_, "a type URL"));
    });
    if (!url && !empty) Refuse(start, "this Any has no \"@type\"");
    return url;
  }

  void RequireLevel(int depth) {
    if (depth > kMaxDepth) {
      Refuse(lexer_.Position(), "messages nest past the depth limit of ", kMaxDepth);
    }
  }

  void Expect(char first, absl::string_view wanted, absl::string_view user) {
    if (lexer_.Peek() != first) FailExpected(wanted, user);
  }

  [[noreturn, gnu::noinline]] void FailExpected(absl::string_view wanted, absl::string_view user) {
    lexer_.FailExpected(absl::StrCat(wanted, user));
  }

  template <class... Parts>
  [[noreturn, gnu::noinline]] void Refuse(size_t at, const Parts&... parts) const {
    lexer_.FailAt(at, absl::StrCat(parts...));
  }

  const Type& top_;
  JsonLexer lexer_;
  uint32_t flags_;
  absl::Span<const Descriptor* const> taken_;
  int32_t skipped_ = 0;
  std::string scratch_;
  std::string bytes_;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_from_json(int32_t type, const char* text, size_t size, uint32_t handle_flags,
                                 uint32_t flags, int32_t* skipped) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    const NamedTypes packed_types;
    JsonReader reader(found, CheckedInput(text, size), flags);
    MessagePtr message = reader.Read();
    if (skipped != nullptr) *skipped = reader.skipped();
    return WithLock([&] {
      return NewHandle(*TopNode(found, std::move(message), nullptr, size),
                       handle_flags & kPublicFlags);
    });
  });
}

tfn_handle tfn_private_json_to_merge(tfn_handle builder, const char* text, size_t size,
                                     uint32_t flags) {
  return Guarded([&] {
    std::vector<const Descriptor*> taken;
    const HeldType held = WithLock([&] {
      const Node& node = Readable(builder);
      node.type->reflection->ListFields(*node.message, &taken);
      return HeldType(*node.type);
    });
    const Type& type = *held;
    const NamedTypes packed_types;
    MessagePtr message = JsonReader(type, CheckedInput(text, size), flags, taken).Read();
    return WithLock([&] { return NewHandle(*TopNode(type, std::move(message), nullptr, size)); });
  });
}
