// Filling a new message that nothing holds yet, so that no node or edit is needed.
#include "construct.h"

#include <algorithm>

#include "ownership/copy.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/elements.h"
#include "values/payload_places.h"
#include "values/size_estimate.h"
#include "values/value.h"

namespace tfn {
namespace {

class Filler {
 public:
  Filler(absl::Span<const tfn_value> values, MessagePtr& top) : values_(values), top_(top) {}

  size_t size_estimate() const { return size_estimate_; }

  void Fill(const Type& type, proto::Message& message, int depth) {
    RequireDepth(depth, type.name);
    const tfn_value& value = Next();
    if (value.kind == TFN_MESSAGE) return Copy(type, Readable(value.integer), message, depth);
    Require(value.kind == TFN_PRIVATE_DICT);
    for (int64_t left = value.integer; left > 0; --left) {
      const Field& field = Named(type, Next());
      if (Peek().kind == TFN_PRIVATE_NONE) {
        Next();
      } else if (field.cardinality == TFN_SINGULAR) {
        SetSingular(message, field, depth);
      } else {
        field.map != nullptr ? PutEntries(message, field, depth)
                             : AddElements(message, field, depth);
      }
    }
  }

 private:
  static void Require(bool holds) {
    if (!holds) Fail(TFN_BAD_VALUE, "a value does not suit its field");
  }
  static const Field& Named(const Type& type, const tfn_value& name) {
    const auto found = std::find_if(type.fields.begin(), type.fields.end(),
                                    [&](const Field& field) { return field.name == TextOf(name); });
    Require(name.kind == TFN_STRING && found != type.fields.end());
    return *found;
  }
  const tfn_value& Peek() const {
    Require(!values_.empty());
    return values_.front();
  }
  const tfn_value& Next() {
    const tfn_value& value = Peek();
    values_.remove_prefix(1);
    size_estimate_ += kStringOverhead + value.size;
    NoteWork(kStringOverhead);
    return value;
  }
  int CountOf(int32_t kind) {
    const tfn_value& value = Next();
    Require(value.kind == kind && value.integer >= 0 &&
            static_cast<size_t>(value.integer) <= std::min<size_t>(values_.size(), INT32_MAX));
    return static_cast<int>(value.integer);
  }

  // Runs calls that a refusal of memory may leave half done. See exhaustion.h.
  template <class Calls>
  void Risk(bool is_risky, Calls&& calls) {
    is_risky ? GrowOrAbandon(top_, calls) : calls();
  }

  void Copy(const Type& type, const Node& source, proto::Message& target, int depth) {
    RequireType(source, type, type.name);
    RequireFits(source, depth, type.name);
    size_estimate_ += KnownSizeEstimate(source);
    ReplaceContents(type, target, IndependentCopy(source, nullptr));
  }

  void SetSingular(proto::Message& message, const Field& field, int depth) {
    Require(field.oneof == nullptr || !field.reflection->HasOneof(message, field.oneof));
    if (field.child != nullptr)
      return Fill(*field.child, MutableChild(message, {field, {}}), depth + 1);
    const tfn_value value = CheckedValue(field, &Next());
    if (field.value_type != Descriptor::CPPTYPE_STRING || field.is_cord)
      return WriteValue(message, {field, {}}, value);
    std::string text(TextOf(value));
    Risk(field.oneof != nullptr, [&] { SetString(message, field, std::move(text)); });
  }

  void AddElements(proto::Message& message, const Field& field, int depth) {
    const int count = CountOf(TFN_PRIVATE_LIST);
    if (count == 0) return;
    if (const NumberOps* numbers = field.numbers) {
      auto* first = static_cast<char*>(numbers->resize(message, count));
      for (int i = 0; i < count; ++i)
        StoreValue(field, first + i * numbers->item_size, CheckedValue(field, &Next()));
    } else if (field.is_cord) {
      Cords& cords = field.mutable_cords(message, field);
      cords.Reserve(count);
      for (int i = 0; i < count; ++i) {
        tfn_value element = Next();
        if (element.kind == TFN_PRIVATE_ARRAY) element.kind = TFN_BYTES;
        cords.Add(CopyToElement(TextOf(CheckedValue(field, &element))));
      }
    } else if (field.child == nullptr) {
      auto& strings = PointersOf<std::string>(message, field);
      strings.Reserve(count);
      for (int i = 0; i < count; ++i) AddElement(strings) = TextOf(CheckedValue(field, &Next()));
    } else {
      PointersOf<proto::Message>(message, field).Reserve(count);
      for (int i = 0; i < count; ++i)
        Fill(*field.child, *field.reflection->AddMessage(&message, field.descriptor), depth + 1);
    }
  }

  void PutEntries(proto::Message& message, const Field& field, int depth) {
    for (int left = CountOf(TFN_PRIVATE_DICT); left > 0; --left) {
      RequireDepth(depth + 1, field.label);
      const MapKey key = CheckedPlace(message, field, &Next()).key;
      const size_t size = field.map->size(message);
      void* value = nullptr;
      Risk(!kRepairsMaps, [&] { value = field.map->insert(message, key); });
      Require(field.map->size(message) > size);  // "a" and b"a" are one key
      field.child != nullptr ? Fill(*field.child, *static_cast<proto::Message*>(value), depth + 2)
                             : StoreValue(field, value, CheckedValue(field, &Next()));
    }
  }

  absl::Span<const tfn_value> values_;
  MessagePtr& top_;
  size_t size_estimate_ = kMessageOverhead;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_construct(int32_t type, const tfn_value* values, size_t count,
                                 uint32_t handle_flags) {
  const tfn_result result = Locked([&] {
    const Type& found = TypeById(type);
    MessagePtr message(found.prototype->New());
    Filler filler({values, count}, message);
    filler.Fill(found, *message, 0);
    return NewHandle(*TopNode(found, std::move(message), nullptr, filler.size_estimate()),
                     handle_flags & kPublicFlags);
  });
  return result < 0 && result != TFN_NO_MEMORY ? 0 : result;
}
