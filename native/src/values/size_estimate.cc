#include "values/size_estimate.h"

#include <google/protobuf/unknown_field_set.h>

#include "values/payload_places.h"
#include "values/value.h"

namespace tfn {
namespace {

class Scales {
 public:
  size_t total() const { return total_; }

  void Add(const Type& type, const proto::Message& message) {
    const proto::UnknownFieldSet& unknown = type.reflection->GetUnknownFields(message);
    total_ += kMessageOverhead + unknown.field_count() * kStringOverhead;
    if (!unknown.empty() && !full()) total_ += unknown.SpaceUsedExcludingSelfLong();
    for (auto field = type.fields.begin(); field != type.fields.end() && !full(); ++field) {
      Add(message, *field);
    }
    if (type.extensions() != nullptr && !full())
      ForEachExtension(type, message, [&](const Field& field) { Add(message, field); });
  }

  void Add(const proto::Message& message, const Field& field) {
    const bool is_text = field.value_type == Descriptor::CPPTYPE_STRING;
    if (field.cardinality == TFN_SINGULAR && field.child == nullptr && !is_text) return;
    const int count = ValueCount(message, field);
    total_ += count * (field.numbers != nullptr ? field.numbers->item_size : kStringOverhead);
    if (count == 0 || full() || field.numbers != nullptr) return;
    if (field.is_cord) {  // it is shared and not copied, and quick to free
      for (int index = 0; index < count && !full(); ++index)
        total_ += PayloadAt(message, {field, {index, {}}}).size() / kMessageOverhead;
    } else if (field.map != nullptr) {
      field.map->for_each(message, [&](const MapKey& key, const void* value) {
        total_ += key.text.size() + (is_text ? LoadValue(field, value).size : 0);
        if (field.child != nullptr && !full())
          Add(*field.child, *static_cast<const proto::Message*>(value));
      });
    } else {
      for (int index = 0; index < count && !full(); ++index)
        Add(message, Place{field, {index, {}}});
    }
  }

 private:
  bool full() const { return total_ >= kLongWork; }

  void Add(const proto::Message& message, const Place& place) {
    if (place.field.child != nullptr) return Add(*place.field.child, *FindChild(message, place));
    // Destructors call this, so it must not allocate.
    const Field& field = place.field;
    proto::Reflection::ScratchSpace unused;
    total_ += (field.cardinality == TFN_REPEATED
                   ? field.reflection->GetRepeatedStringView(message, field.descriptor,
                                                             place.index(), unused)
                   : field.reflection->GetStringView(message, field.descriptor, unused))
                  .size();
  }

  size_t total_ = 0;
};

}  // namespace

size_t EstimateSize(const Type& type, const proto::Message& message) {
  Scales scales;
  scales.Add(type, message);
  return scales.total();
}

size_t EstimateSize(const proto::Message& message, const Field& field) {
  Scales scales;
  scales.Add(message, field);
  return scales.total();
}

}  // namespace tfn
