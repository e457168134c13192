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
    return AddressOf(FacadeOf(*node, false).object);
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

tfn_result MutableText(const Facade& facade, int32_t number) {
  if (const tfn_result status = tfn_add_string(facade.handle, number); status < 0) return status;
  return Locked([&] {
    Node& node = Writable(facade.handle);
    const Field& field = node.type->field(number);
    Open(node, field);
    // An empty string may be the default, which messages share.
    if (TextIn(*node.message, field).empty()) SetString(*node.message, field, {});
    return AddressOf(&TextIn(*node.message, field));
  });
}

FieldFacade& FieldOf(Facade& facade, int32_t number) {
  if (FieldFacade* known = facade.FindField(number)) return *known;
  return *WithLock([&] { return &facade.FieldFor(Readable(facade.handle).type->field(number)); });
}

[[gnu::noinline]] const Facade& SeeElement(FieldFacade& field, int index) {
  return *WithLock([&] {
    const proto::Message& message = *Readable(field.owner->handle).message;
    const int count = ValueCount(message, field.field);
    RequireIndex(field.field, index, count, count);
    FieldFacade::Seen* seen = field.seen.load(std::memory_order_relaxed);
    if (seen == nullptr || seen->count <= static_cast<size_t>(index)) {
      auto larger = std::make_unique<FieldFacade::Seen>();
      larger->count = std::max<size_t>(count, seen != nullptr ? 2 * seen->count : 0);
      larger->facades = std::make_unique<std::atomic<Facade*>[]>(larger->count);
      for (size_t i = 0; seen != nullptr && i < seen->count; ++i)
        larger->facades[i].store(seen->facades[i].load(), std::memory_order_relaxed);
      larger->older.reset(seen);
      field.seen.store(seen = larger.release(), std::memory_order_release);
    }
    Facade& child =
        FacadeOf(field.facade(), field.field, *FindChild(message, {field.field, {index, {}}}));
    child.last_index = index;
    seen->facades[index].store(&child, std::memory_order_release);
    return &child;
  });
}

[[gnu::noinline]] const tfn_bytes& PayloadObject(FieldFacade& field, int64_t index) {
  return *WithLock([&] {
    const proto::Message& message = *Readable(field.owner->handle).message;
    const bool is_singular = field.field.cardinality == TFN_SINGULAR;
    const int count = is_singular ? 1 : ValueCount(message, field.field);
    RequireIndex(field.field, index, count, count);
    if (!field.payloads) field.payloads = std::make_unique<std::map<int64_t, tfn_bytes>>();
    const tfn_bytes bytes{&field, is_singular ? -1 : index, nullptr};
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

// The object of a message that was seen at this index before, or null.
const tfn_object* SeenElement(const FieldFacade& field, int64_t index) {
  const Facade& parent = field.facade();
  const proto::Message* message = parent.message.load(std::memory_order_relaxed);
  const FieldFacade::Seen* seen = field.seen.load(std::memory_order_acquire);
  if (message == nullptr || seen == nullptr || static_cast<size_t>(index) >= seen->count)
    return nullptr;
  const auto* children = field.field.FindPointers<proto::Message>(*message);
  const Facade* child = seen->facades[index].load(std::memory_order_acquire);
  const bool is_current = children != nullptr && index < children->size() && child != nullptr &&
                          child->StandsFor(&children->Get(static_cast<int>(index)), parent);
  return is_current ? child->object : nullptr;
}

[[gnu::noinline]] tfn_result AnyElement(FieldFacade& field, int64_t index) {
  return Guarded([&] {
    const proto::Message& message = field.facade().contents();
    if (field.field.is_cord) return AddressOf(&PayloadObject(field, index));
    if (field.field.child == nullptr) return AddressOf(PlainElement(message, field.field, index));
    field.field.Require(TFN_REPEATED);
    RequireIndex(field.field, index, ValueCount(message, field.field), INT32_MAX);
    return AddressOf(SeeElement(field, static_cast<int>(index)).object);
  });
}

bool IsLike(const Field& field, const tfn_field_info& wanted) {
  const auto has_type = [](const Descriptor* given, int32_t type) {
    return given == nullptr ? type == 0
                            : given->cpp_type() == Descriptor::TypeToCppType(
                                                       static_cast<Descriptor::Type>(type));
  };
  // A container by itself holds any bytes and any number, as libprotobuf's does.
  const bool is_picky = field.value->legacy_enum_field_treated_as_closed() ||
                        (field.map == nullptr && field.value_form.checks_utf8);
  return field.cardinality == wanted.cardinality && has_type(field.value, wanted.value_type) &&
         (wanted.key_type == 0 || has_type(field.key, wanted.key_type)) && !is_picky &&
         field.is_cord == (wanted.value_type == Descriptor::TYPE_BYTES) &&
         (field.child == nullptr || field.child->id == wanted.value_id);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_object_child(tfn_facade* facade, int32_t field, uint32_t flags) {
  if ((flags & TFN_WRITABLE) != 0) return ObjectOfNew(tfn_child(facade->handle, field, nullptr, 0));
  return Guarded([&] {
    const Facade& parent = Behind(facade);
    const proto::Message& message = parent.contents();
    const Field& found = parent.type->field(field);
    found.Require(TFN_SINGULAR);
    found.RequireMessages();
    const proto::Message* child = FindChild(message, {found, {}});
    if (child == nullptr) return AddressOf(DefaultFacade(*found.child).object);
    return AddressOf(WithLock([&] { return FacadeOf(parent, found, *child).object; }));
  });
}

tfn_result tfn_object_add(tfn_facade* facade, int32_t field) {
  return ObjectOfNew(tfn_add_child(facade->handle, field, TFN_END, 0));
}

tfn_result tfn_object_text(tfn_facade* facade, int32_t field, uint32_t flags) {
  const Facade& owner = Behind(facade);
  if ((flags & TFN_WRITABLE) != 0) return MutableText(owner, field);
  if (const proto::Message* message = owner.message.load(std::memory_order_relaxed)) {
    const Field* found = owner.type->FindLowField(field);
    if (found != nullptr && found->quick.get_text != nullptr)
      return AddressOf(&found->quick.get_text(*message));
  }
  return Guarded([&] {
    const proto::Message& message = owner.contents();
    return AddressOf(&TextIn(message, owner.type->field(field)));
  });
}

tfn_result tfn_object_field(tfn_facade* facade, int32_t field, uint32_t flags) {
  return Guarded([&] {
    if ((flags & TFN_WRITABLE) != 0) {
      WithLock([&] {
        Node& node = Writable(facade->handle);
        Open(node, node.type->field(field));
      });
    }
    return AddressOf(static_cast<tfn_field*>(&FieldOf(Behind(facade), field)));
  });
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
    if (found.is_cord) return WithLock([&] { return ValueCount(*Readable(facade->handle).message, found); });
    return ValueCount(message, found);
  });
}

tfn_result tfn_object_case(tfn_facade* facade, int32_t member) {
  return Guarded([&] {
    const proto::Message& message = Behind(facade).contents();
    const Field& found = Behind(facade).type->field(member);
    if (found.oneof == nullptr) Fail(TFN_BAD_TYPE, found.label, " is not in a oneof");
    const Descriptor* chosen = found.reflection->GetOneofFieldDescriptor(message, found.oneof);
    return chosen != nullptr ? chosen->number() : 0;
  });
}

tfn_result tfn_object_element(tfn_facade* facade, int32_t field, int64_t index) {
  if (FieldFacade* known = Behind(facade).FindField(field)) return tfn_field_element(known, index);
  return Guarded([&] {
    const proto::Message& message = Behind(facade).contents();
    const Field& found = Behind(facade).type->field(field);
    if (found.child == nullptr && !found.is_cord)
      return AddressOf(PlainElement(message, found, index));
    return AnyElement(FieldOf(Behind(facade), field), index);
  });
}

tfn_result tfn_field_element(tfn_field* field, int64_t index) {
  const tfn_object* seen = SeenElement(Behind(field), index);
  return seen != nullptr ? AddressOf(seen) : AnyElement(Behind(field), index);
}

tfn_result tfn_field_place(tfn_field* field, int64_t index, tfn_facade* element) {
  return Locked([&] {
    const Elements elements(field->owner->handle, field->number);
    const auto& [node, found, size] = elements;
    RequireIndex(found, index, size, size);
    Facade& moved = Behind(&Required(element, "element"));
    const Node& child = Readable(moved.handle);
    if (child.parent.get() != &node || child.field != &found)
      Fail(TFN_BAD_OWNERSHIP, found.label, ": its pointers can be reordered, but not replaced");
    const auto is_at = [&](int at) {
      return at < elements.size &&
             FindChild(*elements.node.message, {elements.field, {at, {}}}) == child.message;
    };
    int from = is_at(moved.last_index) ? moved.last_index : 0;
    while (!is_at(from)) ++from;
    elements.Swap(from, static_cast<int>(index));
    moved.last_index = static_cast<int>(index);
    const FieldFacade::Seen* seen = Behind(field).seen;
    if (seen == nullptr || seen->count < static_cast<size_t>(size)) return TFN_OK;
    Facade* displaced = seen->facades[index].load(std::memory_order_relaxed);
    seen->facades[index].store(&moved, std::memory_order_relaxed);
    seen->facades[from].store(displaced, std::memory_order_relaxed);
    if (displaced != nullptr &&
        displaced->StandsFor(FindChild(*node.message, {found, {from, {}}}), moved))
      displaced->last_index = from;
    return TFN_OK;
  });
}

tfn_result tfn_field_numbers(tfn_field* field, size_t* count) {
  return Guarded([&] {
    const proto::Message& message = Behind(field).facade().contents();
    const Field& found = Behind(field).field;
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
