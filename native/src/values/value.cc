#include "values/value.h"

#include <absl/strings/escaping.h>
#include <utf8_validity.h>

#include <cmath>
#include <limits>

#include "values/payload_places.h"

namespace tfn {
namespace {

tfn_value Integer(tfn_value_kind kind, int64_t bits) { return {kind, bits, 0, nullptr, 0}; }
tfn_value Real(double real) { return {TFN_REAL, 0, real, nullptr, 0}; }
tfn_value Text(const Descriptor& descriptor, absl::string_view text) {
  const bool is_string = descriptor.type() == Descriptor::TYPE_STRING;
  return {is_string ? TFN_STRING : TFN_BYTES, 0, 0, text.empty() ? "" : text.data(), text.size()};
}

absl::string_view KindName(const tfn_value& value) {
  static constexpr const char* kNames[] = {"int", "int",   "bool",      "float",
                                           "str", "bytes", "a message", "int"};
  if (value.kind == TFN_STRING) return InCallersWords(kNames[TFN_STRING], "a string");
  if (value.kind == TFN_FOREIGN && value.data != nullptr) return TextOf(value);
  return value.kind >= 0 && value.kind < TFN_FOREIGN ? kNames[value.kind] : "an unknown kind";
}

template <class Int>
tfn_value CheckedInteger(const Field& field, const tfn_value& value) {
  using Limits = std::numeric_limits<Int>;
  const auto fail = [&](const auto& number) {
    Fail(TFN_OVERFLOW, field.label, ": ", number, " is out of range (", +Limits::min(), " to ",
         +Limits::max(), ")");
  };
  if (value.kind == TFN_BIG_INT) fail(value.real);
  if (value.kind != TFN_INT && value.kind != TFN_UINT) FailWrongKind(field, "an int", value);
  const auto bits = static_cast<uint64_t>(value.integer);
  if (value.kind == TFN_INT && value.integer < 0) {
    if (value.integer < static_cast<int64_t>(Limits::min())) fail(value.integer);
  } else if (bits > static_cast<uint64_t>(Limits::max())) {
    fail(bits);
  }
  return Integer(Limits::is_signed ? TFN_INT : TFN_UINT, value.integer);
}

tfn_value CheckedReal(const Field& field, const tfn_value& value) {
  if (value.kind == TFN_INT) return Real(static_cast<double>(value.integer));
  if (value.kind == TFN_UINT)
    return Real(static_cast<double>(static_cast<uint64_t>(value.integer)));
  if (value.kind == TFN_BIG_INT && std::isinf(value.real)) {
    Fail(TFN_OVERFLOW, field.label, ": the int is too large for a float");
  }
  if (value.kind != TFN_REAL && value.kind != TFN_BIG_INT) FailWrongKind(field, "a float", value);
  return Real(value.real);
}

tfn_value CheckedText(const Field& field, const Descriptor& descriptor, const tfn_value& value) {
  const bool is_string = descriptor.type() == Descriptor::TYPE_STRING;
  if (value.kind != TFN_BYTES && (value.kind != TFN_STRING || !is_string)) {
    FailWrongKind(field, is_string ? InCallersWords("a str", "a string") : "bytes", value);
  }
  if (value.size > 0) Required(value.data, "value->data");
  NoteWork(value.size);
  if (is_string) {
    const size_t valid = utf8_range::SpanStructurallyValid(TextOf(value));
    if (valid < value.size) Fail(TFN_BAD_VALUE, field.label, ": invalid UTF-8 at byte ", valid);
  }
  return Text(descriptor, TextOf(value));
}

tfn_value CheckedEnum(const Field& field, const tfn_value& value) {
  const proto::EnumDescriptor& type = *field.value->enum_type();
  if (value.kind == TFN_STRING && value.data != nullptr) {
    const proto::EnumValueDescriptor* named = type.FindValueByName(TextOf(value));
    if (named == nullptr) {
      Fail(TFN_BAD_VALUE, field.label, ": ", type.name(), " has no value named \"",
           absl::CHexEscape(TextOf(value).substr(0, 80)), "\"");
    }
    return Integer(TFN_INT, named->number());
  }
  const tfn_value number = CheckedInteger<int32_t>(field, value);
  if (field.value_form.is_closed_enum &&
      type.FindValueByNumber(static_cast<int>(number.integer)) == nullptr) {
    Fail(TFN_BAD_VALUE, field.label, ": ", type.name(), " has no value ", number.integer);
  }
  return number;
}

tfn_value Checked(const Field& field, const Descriptor& descriptor, const tfn_value& value) {
  switch (descriptor.cpp_type()) {
    case Descriptor::CPPTYPE_INT32:
      return CheckedInteger<int32_t>(field, value);
    case Descriptor::CPPTYPE_INT64:
      return CheckedInteger<int64_t>(field, value);
    case Descriptor::CPPTYPE_UINT32:
      return CheckedInteger<uint32_t>(field, value);
    case Descriptor::CPPTYPE_UINT64:
      return CheckedInteger<uint64_t>(field, value);
    case Descriptor::CPPTYPE_FLOAT:
    case Descriptor::CPPTYPE_DOUBLE:
      return CheckedReal(field, value);
    case Descriptor::CPPTYPE_ENUM:
      return CheckedEnum(field, value);
    case Descriptor::CPPTYPE_STRING:
      return CheckedText(field, descriptor, value);
    case Descriptor::CPPTYPE_BOOL:
      if (value.kind == TFN_BOOL) return Integer(TFN_BOOL, value.integer != 0 ? 1 : 0);
      if (value.kind != TFN_INT) FailWrongKind(field, "a bool", value);
      return Integer(TFN_BOOL, CheckedInteger<bool>(field, value).integer);
    case Descriptor::CPPTYPE_MESSAGE:
      break;
  }
  if (value.kind != TFN_MESSAGE) FailWrongKind(field, field.child->name, value);
  return value;
}

// Rounds as IEEE does; a plain cast of a double past float's range is undefined.
float ToFloat(double real) {
  constexpr double kRoundsToInfinity = 0x1.ffffffp127;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (std::abs(real) >= kRoundsToInfinity) return real > 0 ? kInfinity : -kInfinity;
  return static_cast<float>(real);
}

template <class Stored>
const Stored& At(const void* address) {
  return *static_cast<const Stored*>(address);
}

template <class Stored, class Given>
void Put(void* address, Given given) {
  *static_cast<Stored*>(address) = static_cast<Stored>(given);
}

tfn_value ReadSingular(const proto::Message& message, const Field& field, std::string& scratch) {
  const proto::Reflection& get = *field.reflection;
  const Descriptor* which = field.descriptor;
  switch (field.value_type) {
    case Descriptor::CPPTYPE_INT32:
      return Integer(TFN_INT, get.GetInt32(message, which));
    case Descriptor::CPPTYPE_INT64:
      return Integer(TFN_INT, get.GetInt64(message, which));
    case Descriptor::CPPTYPE_UINT32:
      return Integer(TFN_UINT, get.GetUInt32(message, which));
    case Descriptor::CPPTYPE_UINT64:
      return Integer(TFN_UINT, static_cast<int64_t>(get.GetUInt64(message, which)));
    case Descriptor::CPPTYPE_FLOAT:
      return Real(get.GetFloat(message, which));
    case Descriptor::CPPTYPE_DOUBLE:
      return Real(get.GetDouble(message, which));
    case Descriptor::CPPTYPE_BOOL:
      return Integer(TFN_BOOL, get.GetBool(message, which) ? 1 : 0);
    case Descriptor::CPPTYPE_ENUM:
      return Integer(TFN_INT, get.GetEnumValue(message, which));
    default:
      break;
  }
  if (field.is_cord) {
    // A flat Cord's bytes are in the message or its payload, never in this scratch space.
    proto::Reflection::ScratchSpace unused;
    if (get.GetCord(message, which).TryFlat())
      return Text(*which, get.GetStringView(message, which, unused));
  }
  return Text(*which, get.GetStringReference(message, which, &scratch));
}

void WriteSingular(proto::Message* message, const Field& field, const tfn_value& value) {
  const proto::Reflection& set = *field.reflection;
  const Descriptor* which = field.descriptor;
  const int64_t bits = value.integer;
  switch (field.value_type) {
    case Descriptor::CPPTYPE_INT32:
      return set.SetInt32(message, which, static_cast<int32_t>(bits));
    case Descriptor::CPPTYPE_INT64:
      return set.SetInt64(message, which, bits);
    case Descriptor::CPPTYPE_UINT32:
      return set.SetUInt32(message, which, static_cast<uint32_t>(bits));
    case Descriptor::CPPTYPE_UINT64:
      return set.SetUInt64(message, which, static_cast<uint64_t>(bits));
    case Descriptor::CPPTYPE_FLOAT:
      return set.SetFloat(message, which, ToFloat(value.real));
    case Descriptor::CPPTYPE_DOUBLE:
      return set.SetDouble(message, which, value.real);
    case Descriptor::CPPTYPE_BOOL:
      return set.SetBool(message, which, bits != 0);
    case Descriptor::CPPTYPE_ENUM:
      return set.SetEnumValue(message, which, static_cast<int>(bits));
    default:
      break;
  }
  if (field.is_cord) return set.SetString(message, which, CopyToPayload(TextOf(value)));
  set.SetString(message, which, std::string(TextOf(value)));
}

}  // namespace

void FailWrongKind(const Field& field, absl::string_view wanted, const tfn_value& value) {
  Fail(TFN_BAD_TYPE, field.label, " takes ", wanted, ", not ", KindName(value));
}

tfn_value CheckedValue(const Field& field, const tfn_value* value) {
  return Checked(field, *field.value, Required(value, "value"));
}

void RequireIndex(const Field& field, int64_t index, int64_t size, int64_t end) {
  if (index < 0 || index >= end) {
    Fail(TFN_BAD_INDEX, field.label, ": index ", index, " is out of range for ", size, " elements");
  }
}

Place CheckedPlace(const proto::Message& message, const Field& field, const tfn_value* key) {
  if (key == nullptr) {
    field.Require(TFN_SINGULAR);
    return {field, {}};
  }
  if (field.map != nullptr) {
    const tfn_value checked = Checked(field, *field.key, *key);
    return {field, {checked.integer, TextOf(checked)}};
  }
  field.Require(TFN_REPEATED);
  if (key->kind == TFN_BIG_INT || (key->kind == TFN_UINT && key->integer < 0)) {
    Fail(TFN_BAD_INDEX, field.label, ": the index is out of range");
  }
  if (key->kind != TFN_INT && key->kind != TFN_UINT) FailWrongKind(field, "an int index", *key);
  const int size = ValueCount(message, field);
  RequireIndex(field, key->integer, size, size);
  return {field, {key->integer, {}}};
}

tfn_value KeyValue(const Field& field, const MapKey& key) {
  switch (field.key->cpp_type()) {
    case Descriptor::CPPTYPE_STRING:
      return Text(*field.key, key.text);
    case Descriptor::CPPTYPE_BOOL:
      return Integer(TFN_BOOL, key.number);
    case Descriptor::CPPTYPE_UINT64:
      return Integer(TFN_UINT, key.number);
    default:
      return Integer(TFN_INT, key.number);
  }
}

void FailMissingKey(const Place& place) {
  const tfn_value key = KeyValue(place.field, place.key);
  std::string text = absl::StrCat(key.integer);
  if (key.kind == TFN_UINT) text = absl::StrCat(static_cast<uint64_t>(key.integer));
  if (key.kind == TFN_STRING) {
    text = absl::StrCat("\"", absl::Utf8SafeCHexEscape(TextOf(key).substr(0, 200)), "\"");
  }
  Fail(TFN_BAD_KEY, place.field.label, " has no key ", text);
}

tfn_value LoadValue(const Field& field, const void* address) {
  switch (field.value_type) {
    case Descriptor::CPPTYPE_ENUM:
    case Descriptor::CPPTYPE_INT32:
      return Integer(TFN_INT, At<int32_t>(address));
    case Descriptor::CPPTYPE_INT64:
      return Integer(TFN_INT, At<int64_t>(address));
    case Descriptor::CPPTYPE_UINT32:
      return Integer(TFN_UINT, At<uint32_t>(address));
    case Descriptor::CPPTYPE_UINT64:
      return Integer(TFN_UINT, At<int64_t>(address));
    case Descriptor::CPPTYPE_FLOAT:
      return Real(At<float>(address));
    case Descriptor::CPPTYPE_DOUBLE:
      return Real(At<double>(address));
    case Descriptor::CPPTYPE_BOOL:
      return Integer(TFN_BOOL, At<bool>(address) ? 1 : 0);
    default:
      return Text(*field.value, At<std::string>(address));
  }
}

void StoreValue(const Field& field, void* address, const tfn_value& checked) {
  switch (field.value_type) {
    case Descriptor::CPPTYPE_ENUM:
    case Descriptor::CPPTYPE_INT32:
    case Descriptor::CPPTYPE_UINT32:
      return Put<uint32_t>(address, checked.integer);
    case Descriptor::CPPTYPE_INT64:
    case Descriptor::CPPTYPE_UINT64:
      return Put<int64_t>(address, checked.integer);
    case Descriptor::CPPTYPE_FLOAT:
      return Put<float>(address, ToFloat(checked.real));
    case Descriptor::CPPTYPE_DOUBLE:
      return Put<double>(address, checked.real);
    case Descriptor::CPPTYPE_BOOL:
      return Put<bool>(address, checked.integer != 0);
    default:
      return Put<std::string>(address, TextOf(checked));
  }
}

tfn_value ReadValue(const proto::Message& message, const Place& place, std::string& scratch) {
  const Field& field = place.field;
  if (field.child != nullptr) Fail(TFN_BAD_TYPE, field.label, " holds messages, not scalars");
  if (field.cardinality == TFN_SINGULAR) return ReadSingular(message, field, scratch);
  if (field.map != nullptr) {
    const void* address = field.map->find(message, place.key);
    if (address == nullptr) FailMissingKey(place);
    return LoadValue(field, address);
  }
  if (const NumberOps* numbers = field.numbers) {
    const auto* first = static_cast<const char*>(numbers->data(message));
    return LoadValue(field, first + place.index() * numbers->item_size);
  }
  if (const auto* strings = field.FindPointers<std::string>(message))
    return Text(*field.value, strings->Get(place.index()));
  if (const Cords* cords = field.FindCords(message)) {
    if (const auto flat = cords->Get(place.index()).TryFlat()) return Text(*field.value, *flat);
  }
  return Text(*field.value, field.reflection->GetRepeatedStringReference(message, field.descriptor,
                                                                         place.index(), &scratch));
}

void WriteValue(proto::Message& message, const Place& place, const tfn_value& checked) {
  const Field& field = place.field;
  if (field.cardinality == TFN_SINGULAR) return WriteSingular(&message, field, checked);
  if (field.map != nullptr)
    return StoreValue(field, field.map->insert(message, place.key), checked);
  if (const NumberOps* numbers = field.numbers) {
    auto* first = static_cast<char*>(numbers->resize(message, ValueCount(message, field)));
    return StoreValue(field, first + place.index() * numbers->item_size, checked);
  }
  if (field.is_cord) return SetPayload(message, place, CopyToElement(TextOf(checked)));
  field.reflection->SetRepeatedString(&message, field.descriptor, place.index(),
                                      std::string(TextOf(checked)));
}

void ValueList::Add(const tfn_value& value) {
  values_.push_back(value);
  if (value.data != nullptr) texts_.insert(texts_.end(), value.data, value.data + value.size);
}

void ValueList::AddElement(const proto::Message& message, const Place& place) {
  const tfn_value value = ReadValue(message, place, scratch_);
  if (place.field.is_cord) {
    NoteWork(value.size);  // a tree's size estimate leaves payloads out
    CountCopy(value.size);
  }
  Add(value);
}

void ValueList::Visit(tfn_visitor visit, void* context) const {
  const Callback callback;
  const char* text = texts_.data();
  for (tfn_value value : values_) {
    if (value.data != nullptr) value.data = std::exchange(text, text + value.size);
    if (visit(context, &value) != 0) return;
  }
}

}  // namespace tfn
