// Getting, setting and clearing one value or one field.
#include <utf8_validity.h>

#include <cstring>

#include "base/accounting.h"
#include "containers.h"
#include "messages/repeated.h"
#include "messages/replacement.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/lent_text.h"
#include "ownership/quick.h"
#include "ownership/view.h"
#include "values/elements.h"
#include "values/payload.h"
#include "values/value.h"

namespace tfn {
namespace {

const proto::OneofDescriptor& OneofOf(const Node& node, int32_t member) {
  const Field& field = node.type->field(member);
  if (field.oneof == nullptr) Fail(TFN_BAD_TYPE, field.label, " is not in a oneof");
  return *field.oneof;
}

const Field& StringField(const Node& node, int32_t number) {
  const Field& field = node.type->field(number);
  if (field.value_type != Descriptor::CPPTYPE_STRING || field.map != nullptr)
    Fail(TFN_BAD_TYPE, field.label, " is not a bytes or string field");
  return field;
}

void ClearField(Node& node, const Field& field) {
  Edit("clear_%()", &field).Clears(node, field).Commit();
  KeepStrings(node, &field);
  node.reflection().ClearField(node.message, field.descriptor);
}

[[gnu::noinline]] void SetMessage(Node& node, const Place& place, const tfn_value& value) {
  MessagePtr copy = CopyForField(node, place.field, Readable(value.integer));
  Edit("set_%()", &place.field).Selects(node, place.field).Clears(node, place.field).Commit();
  if (ValueCount(*node.message, place.field) > 0) {
    return ReplaceContents(*place.field.child, MutableChild(*node.message, place), std::move(copy));
  }
  node.reflection().UnsafeArenaSetAllocatedMessage(node.message, copy.release(),
                                                   place.field.descriptor);
}

[[gnu::noinline]] void SetElement(Node& node, const Place& place, const tfn_value& value) {
  Replacement replacement(node, place.field, "set_%()", Assignment::kPlain);
  replacement.Put(place.key, value);
  replacement.Commit();
}

void SetScalar(Node& node, const Place& place, const tfn_value& value) {
  const Field& field = place.field;
  node.tree().Grow(value.size);
  const bool is_string = field.value_type == Descriptor::CPPTYPE_STRING && !field.is_cord;
  if (is_string && field.oneof == nullptr && !node.IsPinned(field) &&
      OverwriteString(*node.message, field, TextOf(value)))
    return;
  std::string text(is_string ? TextOf(value) : "");
  const absl::Cord payload = field.is_cord ? CopyToPayload(TextOf(value)) : absl::Cord();
  if (field.oneof != nullptr || !node.pins.empty()) {
    Edit("set_%()", &field).Resizes(node, field).Selects(node, field).Commit();
  }
  if (!is_string && !field.is_cord) return WriteValue(*node.message, place, value);
  try {
    is_string ? SetString(*node.message, field, std::move(text))
              : field.reflection->SetString(node.message, field.descriptor, payload);
  } catch (const std::bad_alloc&) {
    if (field.oneof != nullptr) Abandon(node);  // it has lost its other member
    throw;
  }
}

void ListKeys(const proto::Message& message, const Field& field, ValueList& list) {
  for (const MapKey& key : SortedKeys(message, field)) list.Add(KeyValue(field, key));
}

void ListElements(const proto::Message& message, const Field& field, ValueList& list) {
  field.Require(TFN_REPEATED);
  if (field.value_type == Descriptor::CPPTYPE_STRING && !field.is_cord) {
    for (const std::string& text : StringsOf(message, field)) list.Add(LoadValue(field, &text));
    return;
  }
  for (int index = 0, count = ValueCount(message, field); index < count; ++index)
    list.AddElement(message, {field, {index, {}}});
}

[[gnu::noinline]] TFN_HOT tfn_result Get(tfn_handle message, int32_t field, const tfn_value* key,
                                         tfn_value* value, char* buffer, size_t capacity) {
  const auto body = [&] {
    const Node& node = Readable(message);
    const Place place = CheckedPlace(*node.message, node.type->field(field), key);
    std::string scratch;
    // Made in place: copying a value that was just written field by field stalls the processor.
    tfn_value& result =
        *new (&Required(value, "value")) tfn_value(ReadValue(*node.message, place, scratch));
    if (result.size > capacity) {
      result.data = nullptr;
    } else if (result.size > 0) {
      if (result.size >= kLongWork) LetGoOfInterpreter();
      std::memcpy(&Required(buffer, "buffer"), result.data, result.size);
      result.data = buffer;
      if (place.field.is_cord) CountCopy(result.size);
    }
    return TFN_OK;
  };
  return Locked(body, "tfn_get");
}

[[gnu::noinline]] TFN_HOT tfn_result Set(tfn_handle message, int32_t field, const tfn_value* key,
                                         const tfn_value* value) {
  const auto body = [&] {
    Node& node = Writable(message, 0);
    const Place place = CheckedPlace(*node.message, node.FieldToChange(field), key);
    if (key != nullptr) {
      SetElement(node, place, Required(value, "value"));
      return TFN_OK;
    }
    const tfn_value checked = CheckedValue(place.field, value);
    place.field.child != nullptr ? SetMessage(node, place, checked)
                                 : SetScalar(node, place, checked);
    return TFN_OK;
  };
  return Locked(body, "tfn_set");
}

[[gnu::noinline]] bool GetOtherQuickly(const Node& node, const Field& field, tfn_value& value,
                                       char* buffer, size_t capacity) try {
  if (field.quick.get_text != nullptr) {
    const std::string& text = field.quick.get_text(*node.message);
    new (&value) tfn_value{TFN_STRING, 0, 0, text.c_str(), text.size()};
  } else if (field.cardinality == TFN_SINGULAR && field.child == nullptr && !field.is_payload) {
    std::string unused;
    new (&value) tfn_value(ReadValue(*node.message, {field, {}}, unused));
    if (!unused.empty()) return false;
  } else {
    return false;
  }
  if (value.size == 0) {
    if (value.data != nullptr) value.data = "";
    return true;
  }
  if (buffer == nullptr || value.size > std::min(capacity, kLongWork)) return false;
  value.data = static_cast<const char*>(std::memcpy(buffer, value.data, value.size));
  return true;
} catch (const std::bad_alloc&) {  // a default is made on its first use
  return false;
}

[[gnu::noinline]] bool SetTextQuickly(Node& node, const Field& field, const tfn_value& value) {
  constexpr size_t kLongest = 1024;
  if ((value.kind != TFN_STRING && value.kind != TFN_BYTES) || value.size == 0 ||
      value.size > kLongest || value.data == nullptr || !node.pins.empty() ||
      !utf8_range::IsStructurallyValid(TextOf(value)))
    return false;
  std::string* text = nullptr;
  try {
    text = field.quick.text(*node.message);
    if (text->capacity() > value.size + kMostWasted) return false;
    node.MarkChanged();
    node.tree().Grow(value.size);
    text->assign(value.data, value.size);
    return true;
  } catch (const std::bad_alloc&) {
    // The field had no string, and is now marked as set.
    if (text == nullptr) field.reflection->ClearField(node.message, field.descriptor);
    return false;
  }
}

}  // namespace
}  // namespace tfn

using namespace tfn;

TFN_HOT tfn_result tfn_size(tfn_handle message, int32_t field) {
  return Locked([&] {
    const Node& node = Readable(message);
    const Field& found = node.type->field(field);
    if (found.map == nullptr) found.Require(TFN_REPEATED);
    return ValueCount(*node.message, found);
  });
}

tfn_result tfn_has(tfn_handle message, int32_t field, const tfn_value* key) {
  return Locked([&] {
    const Node& node = Readable(message);
    const Field& found = node.type->field(field);
    found.Require(key != nullptr ? TFN_MAP : TFN_SINGULAR);
    if (key == nullptr) return ValueCount(*node.message, found);
    const Place place = CheckedPlace(*node.message, found, key);
    return found.map->find(*node.message, place.key) != nullptr ? 1 : 0;
  });
}

tfn_result tfn_get(tfn_handle message, int32_t field, const tfn_value* key, tfn_value* value,
                   char* buffer, size_t capacity) {
  const auto get = [&](const Node& node, const Field& found) {
    if (found.quick.get == nullptr) return GetOtherQuickly(node, found, *value, buffer, capacity);
    new (value) tfn_value{found.quick_kind, found.quick.get(*node.message), 0, nullptr, 0};
    return true;
  };
  if (key == nullptr && value != nullptr && Quickly(ThisThread(), message, field, false, get))
    return TFN_OK;
  return Get(message, field, key, value, buffer, capacity);
}

tfn_result tfn_get_all(tfn_handle message, int32_t field, tfn_visitor visit, void* context) {
  return Guarded([&] {
    Required(visit, "visit");
    ValueList list;
    WithLock([&] {
      const Node& node = Readable(message);
      const Field& found = node.type->field(field);
      NoteContents(node, found);
      (found.map != nullptr ? ListKeys : ListElements)(*node.message, found, list);
    });
    list.Visit(visit, context);
    return TFN_OK;
  });
}

tfn_result tfn_set(tfn_handle message, int32_t field, const tfn_value* key,
                   const tfn_value* value) {
  const auto set = [&](Node& node, const Field& found) {
    if (found.quick.set == nullptr)
      return found.quick.text != nullptr && SetTextQuickly(node, found, *value);
    const bool is_plain =
        value->kind == TFN_INT || (value->kind == found.quick_kind && value->integer >= 0);
    if (!is_plain || value->integer < found.least || value->integer > found.most) return false;
    node.MarkChanged();
    found.quick.set(*node.message, value->integer);
    return true;
  };
  if (key == nullptr && value != nullptr && Quickly(ThisThread(), message, field, true, set))
    return TFN_OK;
  return Set(message, field, key, value);
}

tfn_result tfn_add_string(tfn_handle message, int32_t field) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    const Field& found = StringField(node, field);
    if (found.is_extension) PrepareExtension(*node.message, found);
    const tfn_value empty{TFN_BYTES, 0, 0, "", 0};
    const int count = ValueCount(*node.message, found);
    if (found.cardinality != TFN_SINGULAR) {
      Elements(message, field).Splice(count, 0, {&empty, 1});
      return count;
    }
    if (count > 0 || !found.descriptor->has_presence()) return 0;
    const absl::string_view start = found.descriptor->default_value_string();
    SetScalar(node, {found, {}}, {TFN_BYTES, 0, 0, start.data(), start.size()});
    return 0;
  });
}

tfn_handle tfn_release_string(tfn_handle message, int32_t field) {
  return Locked([&]() -> tfn_handle {
    Node& node = Writable(message, 0);
    const Field& found = StringField(node, field);
    found.Require(TFN_SINGULAR);
    Edit edit("release_%()", &found);
    edit.Clears(node, found);
    if (found.descriptor->has_presence() && ValueCount(*node.message, found) == 0) return 0;
    std::string scratch;
    const absl::string_view text = TextOf(ReadValue(*node.message, {found, {}}, scratch));
    char* data = nullptr;
    const auto copy = MakeRef<View>(NewPayload(text.size(), &data), true);
    text.copy(data, text.size());
    if (found.is_cord) CountCopy(text.size());
    ReserveHandle();
    edit.Commit();
    KeepStrings(node, &found);
    node.reflection().ClearField(node.message, found.descriptor);
    return NewHandle(*copy);
  });
}

tfn_result tfn_clear_field(tfn_handle message, int32_t field) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    ClearField(node, node.type->field(field));
    return TFN_OK;
  });
}

tfn_result tfn_private_set_extensions(tfn_handle message, int32_t* numbers, size_t capacity) {
  return Locked([&] {
    const Node& node = Readable(message);
    size_t count = 0;
    if (node.type->extensions() == nullptr) return tfn_result{0};
    ForEachExtension(*node.type, *node.message, [&](const Field& field) {
      if (count < capacity) numbers[count] = field.descriptor->number();
      ++count;
    });
    return static_cast<tfn_result>(count);
  });
}

tfn_result tfn_oneof_case(tfn_handle message, int32_t member) {
  return Locked([&] {
    const Node& node = Readable(message);
    const auto* chosen =
        node.reflection().GetOneofFieldDescriptor(*node.message, &OneofOf(node, member));
    return chosen != nullptr ? chosen->number() : 0;
  });
}

tfn_result tfn_clear_oneof(tfn_handle message, int32_t member) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    const auto* chosen =
        node.reflection().GetOneofFieldDescriptor(*node.message, &OneofOf(node, member));
    if (chosen != nullptr) ClearField(node, node.type->field(chosen->number()));
    return TFN_OK;
  });
}

tfn_result tfn_erase(tfn_handle message, int32_t field, const tfn_value* key) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    const Field& found = node.type->field(field);
    found.Require(TFN_MAP);
    return EraseKey(node, CheckedPlace(*node.message, found, key)) ? 1 : 0;
  });
}
