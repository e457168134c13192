#include "values/walk.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

namespace tfn {
namespace {

int GroupHeight(const proto::UnknownFieldSet& fields) {
  int height = 0;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).type() == proto::UnknownField::TYPE_GROUP) {
      height = std::max(height, 1 + GroupHeight(fields.field(i).group()));
    }
  }
  return height;
}

}  // namespace

int ValueCount(const proto::Message& message, const Field& field) {
  if (field.map != nullptr) return static_cast<int>(field.map->size(message));
  if (field.numbers != nullptr) return field.numbers->size(message);
  if (field.pointers_at != 0) {
    return field.child != nullptr ? field.FindPointers<proto::Message>(message)->size()
                                  : field.FindPointers<std::string>(message)->size();
  }
  if (const Cords* cords = field.FindCords(message)) return cords->size();
  if (field.cardinality == TFN_REPEATED)
    return field.reflection->FieldSize(message, field.descriptor);
  return field.reflection->HasField(message, field.descriptor) ? 1 : 0;
}

const proto::Message* FindChild(const proto::Message& message, const Place& place) {
  const Field& field = place.field;
  if (field.map != nullptr)
    return static_cast<const proto::Message*>(field.map->find(message, place.key));
  if (const auto* children = field.FindPointers<proto::Message>(message))
    return &children->Get(place.index());
  if (field.cardinality == TFN_REPEATED) {
    return &field.reflection->GetRepeatedMessage(message, field.descriptor, place.index());
  }
  if (!field.reflection->HasField(message, field.descriptor)) return nullptr;
  return &field.reflection->GetMessage(message, field.descriptor);
}

proto::Message& MutableChild(proto::Message& message, const Place& place) {
  const Field& field = place.field;
  if (field.map != nullptr)
    return *static_cast<proto::Message*>(field.map->insert(message, place.key));
  if (field.cardinality == TFN_REPEATED) {
    return *field.reflection->MutableRepeatedMessage(&message, field.descriptor, place.index());
  }
  if (field.is_extension) PrepareExtension(message, field);
  // libprotobuf marks the field as set before it allocates the child, which may be refused.
  const proto::Reflection& reflection = *field.reflection;
  if (field.oneof != nullptr && !reflection.HasField(message, field.descriptor)) {
    proto::Message* child = field.child->prototype->New(message.GetArena());
    reflection.UnsafeArenaSetAllocatedMessage(&message, child, field.descriptor);
    return *child;
  }
  try {
    return *reflection.MutableMessage(&message, field.descriptor);
  } catch (const std::bad_alloc&) {
    reflection.UnsafeArenaSetAllocatedMessage(&message, nullptr, field.descriptor);
    throw;
  }
}

absl::InlinedVector<MapKey, 16> SortedKeys(const proto::Message& message, const Field& field) {
  absl::InlinedVector<MapKey, 16> keys;
  NoteWork(field.map->size(message) * sizeof(MapKey));
  field.map->for_each(message, [&](const MapKey& key, const void*) { keys.push_back(key); });
  const uint64_t sign = SignBitOfKeys(field);
  const auto order = [&](const MapKey& key) {
    return std::pair(static_cast<uint64_t>(key.number) ^ sign, key.text);
  };
  std::sort(keys.begin(), keys.end(),
            [&](const MapKey& a, const MapKey& b) { return order(a) < order(b); });
  return keys;
}

void ForEachChild(const Type& type, const proto::Message& message,
                  absl::FunctionRef<void(const Place&, const proto::Message&)> visit) {
  ForEachField(type, message, [&](const Field& field) {
    if (field.child == nullptr) return;
    if (field.map != nullptr) {
      field.map->for_each(message, [&](const MapKey& key, const void* value) {
        visit({field, key}, *static_cast<const proto::Message*>(value));
      });
      return;
    }
    for (int index = 0, count = ValueCount(message, field); index < count; ++index) {
      const Place place{field, {index, {}}};
      visit(place, *FindChild(message, place));
    }
  });
}

int Height(const Type& type, const proto::Message& message) {
  int height = GroupHeight(type.reflection->GetUnknownFields(message));
  if (type.is_message_set && !type.reflection->GetUnknownFields(message).empty()) ++height;
  for (const Field& field : type.fields) {
    if (field.map != nullptr && field.map->size(message) > 0) height = std::max(height, 1);
  }
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    height = std::max(height, place.field.levels() + Height(*place.field.child, child));
  });
  return height;
}

void RequireDepth(int depth, absl::string_view what) {
  if (depth > kMaxDepth) {
    Fail(TFN_BAD_VALUE, what, " would nest messages ", depth, " deep; the depth limit is ",
         kMaxDepth);
  }
}

}  // namespace tfn
