// Slices, searches and conditional changes, for Python's lists and dicts.
#include "containers.h"

#include <algorithm>
#include <vector>

#include "messages/compare.h"
#include "messages/repeated.h"
#include "ownership/handle.h"
#include "values/size_estimate.h"

namespace tfn {
namespace {

// The indexes that a slice names in a field of a given size.
struct Indexes {
  Indexes(const tfn_private_range& slice, const Field& field, int64_t size) {
    if (slice.step == 0) {
      const bool from_end = slice.start < 0 && slice.start >= -size;
      first = from_end ? slice.start + size : slice.start;
      RequireIndex(field, first, size, size);
      return;
    }
    step = std::clamp<int64_t>(slice.step, -size - 2, size + 2);
    const int64_t low = step < 0 ? -1 : 0;
    const auto clamped = [&](int64_t bound) {
      return std::clamp(bound < 0 ? bound + size : bound, low, size + low);
    };
    first = clamped(slice.start);
    const int64_t distance = clamped(slice.stop) - first;
    count = static_cast<int>(std::max<int64_t>(0, (distance + step + (step < 0 ? 1 : -1)) / step));
  }

  int operator[](int position) const { return static_cast<int>(first + position * step); }

  int64_t first = 0;
  int64_t step = 1;
  int count = 1;
};

const Field& ListField(const Node& node, int32_t number) {
  const Field& field = node.type->field(number);
  field.Require(TFN_REPEATED);
  return field;
}

// New handles, of which those that nobody takes are released.
class HandleList {
 public:
  HandleList() = default;
  HandleList(const HandleList&) = delete;
  HandleList& operator=(const HandleList&) = delete;
  ~HandleList() { std::for_each(handles_.begin() + taken_, handles_.end(), tfn_release); }

  void Add(Node& parent, const Field& field, const Indexes& indexes, uint32_t flags) {
    handles_.reserve(indexes.count);
    for (int i = 0; i < indexes.count; ++i) {
      const proto::Message* child = FindChild(*parent.message, {field, {indexes[i], {}}});
      handles_.push_back(NewHandle(*parent.Child(*field.child, &field, child), flags));
    }
  }

  void Visit(tfn_visitor visit, void* context) {
    const Callback callback;
    for (const tfn_handle handle : handles_) {
      const tfn_value value{TFN_MESSAGE, handle, 0, nullptr, 0};
      ++taken_;
      if (visit(context, &value) != 0) return;
    }
  }

 private:
  std::vector<tfn_handle> handles_;
  int taken_ = 0;
};

void DeleteElements(const Elements& elements, const Indexes& doomed) {
  if (doomed.count <= 1 || doomed.step == 1) {
    return elements.Splice(doomed.count > 0 ? doomed[0] : 0, doomed.count, {});
  }
  ElementEdit edit(elements.node, elements.field, "mutable_%().erase()", Assignment::kPlain);
  for (int i = 0; i < doomed.count; ++i) edit.Ends({doomed[i], {}});
  edit.Commit();
  const auto [low, high] = std::minmax({doomed[0], doomed[doomed.count - 1]});
  NoteWork((elements.size - low) * sizeof(void*));
  int kept = low;
  for (int index = low; index < elements.size; ++index) {
    if (index > high || (index - low) % doomed.step != 0) elements.Swap(kept++, index);
  }
  elements.Truncate(kept);
}

// `place` must have a value.
bool Holds(const Node& node, const Place& place, const tfn_value& expected) {
  const Field& field = place.field;
  if (field.child == nullptr) {
    std::string scratch;
    return Equal(ReadValue(*node.message, place, scratch), expected);
  }
  const Node& other = Readable(CheckedValue(field, &expected).integer);
  RequireType(other, *field.child, field.label);
  NoteContents(other);
  return Equal(*field.child, *FindChild(*node.message, place), *other.message);
}

int64_t IndexOf(const Field& field, const tfn_value* key) {
  if (Required(key, "index").kind != TFN_INT) FailWrongKind(field, "an int index", *key);
  return key->integer;
}

bool RemoveIfEqual(const Elements& elements, int64_t index, const tfn_value& expected) {
  if (index < 0) index += elements.size;
  if (index < 0 || index >= elements.size) return false;
  if (!Holds(elements.node, {elements.field, {index, {}}}, expected)) return false;
  elements.Splice(static_cast<int>(index), 1, {});
  return true;
}

// Whether a message is that very element, or a scalar is equal to it.
bool IsAt(const Node& node, const Place& place, const tfn_value& seen) {
  if (place.field.child == nullptr) return Holds(node, place, seen);
  const Node* element = node.FindChild(&place.field, FindChild(*node.message, place));
  return element == &ObjectOf(CheckedValue(place.field, &seen).integer) && !element->stale();
}

void Reorder(const Elements& elements, absl::Span<const int64_t> order) {
  std::vector<bool> is_pending(order.size());
  for (const int64_t source : order) {
    RequireIndex(elements.field, source, elements.size, elements.size);
    if (is_pending[source]) Fail(TFN_BAD_VALUE, "the order has ", source, " twice");
    is_pending[source] = true;
  }
  for (int first = 0; first < elements.size; ++first) {
    for (int index = first; is_pending[index];) {
      is_pending[index] = false;
      const int source = static_cast<int>(order[index]);
      if (source != first) elements.Swap(index, source);
      index = source;
    }
  }
}

MapKey KeyAt(Node& node, const Field& field, int64_t index) {
  constexpr int kQuickToSort = 16;
  const int size = ValueCount(*node.message, field);
  if (index < 0 || index >= size) {
    Fail(TFN_BAD_INDEX, field.label, ": index ", index, " is out of range for ", size, " entries");
  }
  if (size <= kQuickToSort) return SortedKeys(*node.message, field)[index];
  if (!node.key_order || &node.key_order->field() != &field) {
    node.key_order = std::make_unique<KeyOrder>(*node.message, field);
  }
  return node.key_order->At(index);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_holds_bytes(tfn_handle message, int32_t field) {
  return Locked([&] {
    return Readable(message).type->field(field).value->type() == Descriptor::TYPE_BYTES ? 1 : 0;
  });
}

tfn_result tfn_private_get_slice(tfn_handle message, int32_t field, const tfn_private_range* slice,
                                 uint32_t handle_flags, tfn_visitor visit, void* context) {
  return Guarded([&] {
    Required(visit, "visit");
    ValueList scalars;
    HandleList children;
    WithLock([&] {
      Node& node = (handle_flags & TFN_CONST) != 0 ? Readable(message) : Writable(message, 0);
      const Field& found = ListField(node, field);
      const Indexes indexes(Required(slice, "slice"), found, ValueCount(*node.message, found));
      NoteWork(indexes.count * kStringOverhead);
      if (found.child != nullptr)
        return children.Add(node, found, indexes, handle_flags & kPublicFlags);
      for (int i = 0; i < indexes.count; ++i)
        scalars.AddElement(*node.message, {found, {indexes[i], {}}});
    });
    scalars.Visit(visit, context);
    children.Visit(visit, context);
    return TFN_OK;
  });
}

tfn_result tfn_private_set_slice(tfn_handle message, int32_t field, const tfn_private_range* slice,
                                 const tfn_value* values, size_t count) {
  return Locked([&] {
    const Elements elements(message, field);
    const Indexes indexes(Required(slice, "slice"), elements.field, elements.size);
    if (count > 0) Required(values, "values");
    if (slice->step == 1) {
      elements.Splice(indexes[0], indexes.count, {values, count}, Assignment::kByItem);
      return TFN_OK;
    }
    if (count != static_cast<size_t>(indexes.count)) {
      Fail(TFN_BAD_VALUE, elements.field.label, ": cannot assign ", count,
           " values to an extended slice of size ", indexes.count);
    }
    Replacement replacement(elements.node, elements.field, "set_%()", Assignment::kByItem);
    for (int i = 0; i < indexes.count; ++i) replacement.Put({indexes[i], {}}, values[i]);
    replacement.Commit();
    return TFN_OK;
  });
}

tfn_result tfn_private_delete_slice(tfn_handle message, int32_t field,
                                    const tfn_private_range* slice) {
  return Locked([&] {
    const Elements elements(message, field);
    const Indexes doomed(Required(slice, "slice"), elements.field, elements.size);
    if (doomed.count > 0 || doomed.step == 1) DeleteElements(elements, doomed);
    return TFN_OK;
  });
}

tfn_result tfn_private_insert(tfn_handle message, int32_t field, const tfn_value* index,
                              const tfn_value* value) {
  return Locked([&] {
    const Elements elements(message, field);
    const Indexes place({IndexOf(elements.field, index), 0, 1}, elements.field, elements.size);
    elements.Splice(place[0], 0, {&Required(value, "value"), 1});
    return TFN_OK;
  });
}

tfn_result tfn_private_reverse(tfn_handle message, int32_t field) {
  return Locked([&] {
    const Elements elements(message, field);
    elements.Reverse(0, elements.size);
    return TFN_OK;
  });
}

tfn_result tfn_private_reorder(tfn_handle message, int32_t field, const tfn_value* seen,
                               const int64_t* order, size_t count) {
  return Locked([&] {
    const Elements elements(message, field);
    if (count != static_cast<size_t>(elements.size)) return 0;
    if (count == 0) return 1;
    Required(seen, "seen");
    NoteWork(count * kStringOverhead);
    for (int index = 0; index < elements.size; ++index) {
      if (!IsAt(elements.node, {elements.field, {index, {}}}, seen[index])) return 0;
    }
    Reorder(elements, {&Required(order, "order"), count});
    return 1;
  });
}

tfn_result tfn_private_count_equal(tfn_handle message, int32_t field, int64_t start, int64_t stop,
                                   tfn_handle wanted, int64_t* first) {
  return Locked([&] {
    const Node& node = Readable(message);
    const Field& found = ListField(node, field);
    const Indexes indexes({start, stop, 1}, found, ValueCount(*node.message, found));
    int count = 0;
    for (int i = 0; i < indexes.count && (first == nullptr || count == 0); ++i) {
      if (!Holds(node, {found, {indexes[i], {}}}, {TFN_MESSAGE, wanted, 0, nullptr, 0})) continue;
      if (first != nullptr) *first = indexes[i];
      ++count;
    }
    return count;
  });
}

tfn_result tfn_private_key_at(tfn_handle message, int32_t field, int64_t index, tfn_visitor visit,
                              void* context) {
  return Guarded([&] {
    ValueList key;
    WithLock([&] {
      Node& node = Readable(message);
      const Field& found = node.type->field(field);
      found.Require(TFN_MAP);
      key.Add(KeyValue(found, KeyAt(node, found, index)));
    });
    key.Visit(&Required(visit, "visit"), context);
    return TFN_OK;
  });
}

tfn_result tfn_private_put_all(tfn_handle message, int32_t field, uint32_t flags,
                               const tfn_value* entries, size_t count) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    const Field& found = node.type->field(field);
    found.Require(TFN_MAP);
    if (count > 0) Required(entries, "entries");
    const bool by_item = (flags & TFN_PRIVATE_BY_ITEM) != 0;
    Replacement replacement(node, found, by_item ? "set_%()" : "mutable_%().insert()",
                            by_item ? Assignment::kByItem : Assignment::kPlain);
    for (size_t i = 0; i + 1 < count; i += 2) {
      replacement.Put(CheckedPlace(*node.message, found, &entries[i]).key, entries[i + 1]);
    }
    if ((flags & TFN_PRIVATE_ONLY_THESE) != 0) replacement.DropOtherKeys();
    replacement.Commit();
    return TFN_OK;
  });
}

tfn_result tfn_private_exchange(tfn_handle message, int32_t field, const tfn_value* key,
                                const tfn_value* expected, const tfn_value* replacement) {
  return Locked([&] {
    Node& node = Writable(message, 0);
    const Field& found = node.type->field(field);
    if (found.map == nullptr) {
      const int64_t index = IndexOf(found, key);
      return RemoveIfEqual({message, field}, index, Required(expected, "expected")) ? 1 : 0;
    }
    const Place place = CheckedPlace(*node.message, found, key);
    const bool has_key = found.map->find(*node.message, place.key) != nullptr;
    if (has_key != (expected != nullptr) || (has_key && !Holds(node, place, *expected))) return 0;
    if (replacement == nullptr) {
      EraseKey(node, place);
      return 1;
    }
    Replacement change(node, found, "set_%()", Assignment::kPlain);
    change.Put(place.key, *replacement);
    change.Commit();
    return 1;
  });
}
