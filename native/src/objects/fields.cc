// References to an object's children, strings and containers.
#include "messages/repeated.h"
#include "objects/lives.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "values/elements.h"
#include "values/value.h"

namespace tfn {
namespace {

// Runs a C function that gives a child's handle, and gives that child's object instead.
tfn_result ObjectOfNew(tfn_handle child) {
  if (child < 0) return child;
  return Locked([&] {
    const Ref<Node> node(&Readable(child));
    ReleaseHandle(child);
    if (node->references() == 1) node->StopCounting();
    return AddressOf(FacadeOf(*node, false).object());
  });
}

const std::string& TextIn(const proto::Message& message, const Field& field) {
  if (field.quick.get_text != nullptr) return field.quick.get_text(message);
  field.Require(TFN_SINGULAR);
  std::string scratch;
  if (field.value_type == Descriptor::CPPTYPE_STRING && !field.is_cord) {
    const std::string& text =
        field.reflection->GetStringReference(message, field.descriptor, &scratch);
    if (&text != &scratch) return text;
  }
  Fail(TFN_BAD_TYPE, field.label, " is not stored as a std::string");
}

// Call before giving out an address through which the field can be written.
void Open(Node& node, const Field& field) {
  if (field.value_type != Descriptor::CPPTYPE_STRING || field.is_cord) return;
  Edit("mutable_%()", &field).Resizes(node, field);
  node.tree().lends_text = true;
}

// Runs a C function on the facade's handle.
template <class Call>
tfn_result WithHandle(tfn_facade* facade, Call&& call) {
  const tfn_handle known = Behind(facade).known_handle();
  const tfn_handle handle = known != 0 ? known : tfn_object_handle(facade);
  return handle < 0 ? handle : call(handle);
}

[[gnu::noinline]] tfn_result MutableText(Facade& facade, int32_t number) {
  // It gives 0 for a field that has yet to be set.
  const auto open = [&]() -> tfn_result {
    Node& node = Writable(facade.Raised());
    const Field& field = node.type->field(number);
    const bool is_empty = TextIn(*node.message, field).empty();
    Open(node, field);
    if (field.descriptor->has_presence() && ValueCount(*node.message, field) == 0) return 0;
    if (is_empty) SetString(*node.message, field, {});  // it may be the default, which is shared
    return AddressOf(&TextIn(*node.message, field));
  };
  if (const tfn_result text = Locked(open); text != 0) return text;
  const tfn_result status = tfn_add_string(facade.handle, number);
  return status < 0 ? status : Locked(open);
}

[[gnu::noinline]] tfn_result OpenField(Facade& facade, int32_t number, uint32_t flags) {
  return Locked([&] {
    facade.Hold();
    const Field& field = facade.type->field(number);
    if ((flags & TFN_WRITABLE) != 0) Open(Writable(facade.Raised()), field);
    return AddressOf(static_cast<tfn_field*>(&facade.FieldFor(field)));
  });
}

[[gnu::noinline]] const tfn_bytes& PayloadObject(FieldFacade& field, int64_t index) {
  return *WithLock([&] {
    const proto::Message& message = field.facade().Hold();
    const bool is_singular = field.field->cardinality == TFN_SINGULAR;
    if (!field.payloads) field.payloads = std::make_unique<FieldFacade::Payloads>();
    const int count = ValueCount(message, *field.field);
    if (is_singular && index == TFN_BYTES_UNSET) {
      // A generated class keeps a string that was once used, unless it is in a oneof.
      if (count > 0 || (field.field->oneof == nullptr && field.payloads->count(0) > 0)) index = 0;
    } else {
      const int end = is_singular ? 1 : count;
      RequireIndex(*field.field, index, end, end);
    }
    const tfn_bytes bytes{&field, is_singular && index == 0 ? -1 : index, nullptr};
    return &field.payloads->try_emplace(index, bytes).first->second;
  });
}

// A number or a std::string.
const void* PlainElement(const proto::Message& message, const Field& field, int64_t index) {
  field.Require(TFN_REPEATED);
  const int count = ValueCount(message, field);
  RequireIndex(field, index, count, count);
  if (field.numbers == nullptr) return &StringsOf(message, field).Get(static_cast<int>(index));
  return static_cast<const char*>(field.numbers->data(message)) + index * field.numbers->item_size;
}

[[gnu::noinline]] tfn_result AnyElement(FieldFacade& elements, int64_t index) {
  return Guarded([&] {
    const proto::Message& message = elements.facade().contents();
    const Field& field = *elements.field;
    if (field.is_cord) return AddressOf(&PayloadObject(elements, index));
    if (field.child == nullptr) return AddressOf(PlainElement(message, field, index));
    field.Require(TFN_REPEATED);
    return AddressOf(WithLock([&] { return FacadeOf(elements, index).object(); }));
  });
}

[[gnu::noinline]] tfn_result AnyText(const Facade& facade, int32_t number) {
  return Guarded([&] {
    const proto::Message& message = facade.contents();
    return AddressOf(&TextIn(message, facade.type->field(number)));
  });
}

bool IsLike(const Field& field, const tfn_field_info& wanted) {
  const auto has_type = [](const Descriptor* given, int32_t type) {
    return given == nullptr ? type == 0
                            : given->cpp_type() ==
                                  Descriptor::TypeToCppType(static_cast<Descriptor::Type>(type));
  };
  // A container by itself holds any bytes and any number, as libprotobuf's does.
  const bool checks_values =
      field.value_form.is_closed_enum || (field.map == nullptr && field.value_form.checks_utf8);
  return field.cardinality == wanted.cardinality && has_type(field.value, wanted.value_type) &&
         (wanted.key_type == 0 || has_type(field.key, wanted.key_type)) && !checks_values &&
         field.is_cord == (wanted.value_type == Descriptor::TYPE_BYTES) &&
         (field.child == nullptr || field.child->id == wanted.value_id);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_object_child(tfn_facade* facade, int32_t field, uint32_t flags) {
  if ((flags & TFN_WRITABLE) != 0) {
    return ObjectOfNew(WithHandle(
        facade, [&](tfn_handle handle) { return tfn_child(handle, field, nullptr, 0); }));
  }
  return Guarded([&] {
    Facade& parent = Behind(facade);
    const proto::Message& message = parent.contents();
    const Field& found = parent.type->field(field);
    found.Require(TFN_SINGULAR);
    found.RequireMessages();
    const proto::Message* child = FindChild(message, {found, {}});
    return AddressOf(
        (child != nullptr ? ChildFacade(parent, found, *child) : DefaultFacade(*found.child))
            .object());
  });
}

tfn_result tfn_object_add(tfn_facade* facade, int32_t field) {
  return ObjectOfNew(WithHandle(
      facade, [&](tfn_handle handle) { return tfn_add_child(handle, field, TFN_END, 0); }));
}

tfn_result tfn_object_text(tfn_facade* facade, int32_t field, uint32_t flags) {
  Facade& owner = Behind(facade);
  if ((flags & TFN_WRITABLE) != 0) return MutableText(owner, field);
  const proto::Message* message = owner.message.load(std::memory_order_acquire);
  const Field* found = message != nullptr ? owner.type->FindLowField(field) : nullptr;
  if (found == nullptr || found->quick.get_text == nullptr) return AnyText(owner, field);
  return AddressOf(&found->quick.get_text(*message));
}

tfn_result tfn_object_field(tfn_facade* facade, int32_t field, uint32_t flags) {
  tfn_field* known = flags == 0 ? Behind(facade).FindField(field) : nullptr;
  return known != nullptr ? AddressOf(known) : OpenField(Behind(facade), field, flags);
}

tfn_result tfn_object_number(tfn_facade* facade, int32_t field, tfn_value* value) {
  return Guarded([&] {
    const proto::Message& message = Behind(facade).contents();
    const Field& found = Behind(facade).type->field(field);
    if (found.quick.get != nullptr) {
      value->integer = found.quick.get(message);
    } else {
      std::string unused;
      found.Require(TFN_SINGULAR);
      *value = ReadValue(message, {found, {}}, unused);
    }
    return TFN_OK;
  });
}

tfn_result tfn_object_count(tfn_facade* facade, int32_t field) {
  return Guarded([&]() -> tfn_result {
    const proto::Message& message = Behind(facade).contents();
    const Field& found = Behind(facade).type->field(field);
    // A read of a payload may flatten it, so that it needs the lock.
    if (found.is_cord) return WithLock([&] { return ValueCount(Behind(facade).Hold(), found); });
    return ValueCount(message, found);
  });
}

tfn_result tfn_object_case(tfn_facade* facade, int32_t member) {
  return Guarded([&] {
    const proto::Message& message = Behind(facade).contents();
    const Field& found = Behind(facade).type->field(member);
    if (found.oneof == nullptr) Fail(TFN_BAD_TYPE, found.label, " is not in a oneof");
    if (found.case_at != 0)
      return *reinterpret_cast<const int32_t*>(reinterpret_cast<const char*>(&message) +
                                               found.case_at);
    const Descriptor* chosen = found.reflection->GetOneofFieldDescriptor(message, found.oneof);
    return chosen != nullptr ? chosen->number() : 0;
  });
}

tfn_result tfn_object_element(tfn_facade* facade, int32_t field, int64_t index) {
  const tfn_result found = tfn_object_field(facade, field, 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return found < 0 ? found : tfn_field_element(reinterpret_cast<tfn_field*>(found), index);
}

tfn_result tfn_field_element(tfn_field* field, int64_t index) {
  FieldFacade& elements = Behind(field);
  const Facade& parent = elements.facade();
  const proto::Message* message = parent.message.load(std::memory_order_acquire);
  if (message == nullptr || elements.field->pointers_at == 0) return AnyElement(elements, index);
  if (index < 0 || index > INT32_MAX) return AnyElement(elements, index);
  if (elements.field->child == nullptr) {
    const auto& strings = *elements.field->FindPointers<std::string>(*message);
    if (index < strings.size()) return AddressOf(&strings.Get(static_cast<int>(index)));
    return AnyElement(elements, index);
  }
  const auto& children = *elements.field->FindPointers<proto::Message>(*message);
  const FieldFacade::Seen* seen = elements.seen();
  const bool was_seen =
      seen != nullptr && static_cast<size_t>(index) < seen->count && index < children.size();
  // Algorithms walk a field from either end, and each step would otherwise wait for memory.
  constexpr int kAhead = 4;
  for (const int64_t near : {index - kAhead, index + kAhead}) {
    if (near < 0 || near >= children.size()) continue;
    __builtin_prefetch(&children.Get(static_cast<int>(near)));
    if (seen != nullptr && static_cast<size_t>(near) < seen->count)
      __builtin_prefetch(reinterpret_cast<const char*>(seen->At(near)) + kCacheLine);
  }
  Facade* child = was_seen ? seen->At(index) : nullptr;
  if (child == nullptr || !child->StandsFor(&children.Get(static_cast<int>(index)), parent))
    return AnyElement(elements, index);
  return AddressOf(child->object());
}

tfn_result tfn_field_place(tfn_field* field, int64_t index, tfn_facade* element) {
  return Locked([&] {
    FieldFacade& holder = Behind(field);
    const Elements elements(holder.facade().Raised(), field->number, TFN_END);
    Facade& displaced = FacadeOf(holder, index);
    Facade& moved = Behind(&Required(element, "element"));
    const proto::Message& wanted = moved.Hold();
    const auto is_at = [&](int at) {
      return FindChild(*elements.node.message, {elements.field, {at, {}}}) == &wanted;
    };
    int from = moved.last_index < elements.size && is_at(moved.last_index) ? moved.last_index : 0;
    while (from < elements.size && !is_at(from)) ++from;
    if (from == elements.size)
      Fail(TFN_BAD_OWNERSHIP, elements.field.label,
           ": its pointers can be reordered, but not replaced");
    elements.Swap(from, static_cast<int>(index));
    const FieldFacade::Seen& seen = *holder.seen();
    seen.Put(displaced.last_index = from, &displaced, !displaced.node);
    seen.Put(moved.last_index = static_cast<int>(index), &moved, !moved.node);
    return TFN_OK;
  });
}

tfn_result tfn_field_numbers(tfn_field* field, size_t* count) {
  return Guarded([&] {
    const proto::Message& message = Behind(field).facade().contents();
    const Field& found = *Behind(field).field;
    if (found.numbers == nullptr) Fail(TFN_BAD_TYPE, found.label, " does not hold numbers");
    *count = found.numbers->size(message);
    return AddressOf(found.numbers->data(message));
  });
}

tfn_result tfn_field_carrier(const tfn_field_info* wanted) {
  return Guarded([&] {
    for (int32_t id = 0; const char* name = tfn_type_name(id); ++id) {
      if (*name == '\0') continue;  // its schema has been freed
      const Type& type = TypeById(id);
      for (const Field& field : type.fields) {
        if (IsLike(field, *wanted))
          return tfn_result{IdForCaller(type)} << 32 | field.descriptor->number();
      }
    }
    Fail(TFN_BAD_TYPE,
         "no message has a field of this container's type, so it cannot stand by itself: use a "
         "std::vector or a std::map");
    return tfn_result{0};
  });
}
