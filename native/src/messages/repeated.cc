// Growing, shrinking and reordering repeated fields.
#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/value.h"

namespace tfn {
namespace {

// A repeated field of a message that may be changed.
class Elements {
 public:
  Elements(tfn_handle message, int32_t number)
      : node(Writable(message)), field(node.type->field(number)) {
    field.Require(TFN_REPEATED);
    size = ValueCount(*node.message, field);
  }

  int CheckedStart(int64_t start) const {
    if (start == TFN_END) return size;
    RequireIndex(field, start, size, int64_t{size} + 1);
    return static_cast<int>(start);
  }

  int GrownSize(size_t added) const {
    if (added > static_cast<size_t>(INT_MAX - size)) {
      Fail(TFN_OVERFLOW, field.label, " is limited to ", INT_MAX, " elements");
    }
    return size + static_cast<int>(added);
  }

  void Swap(int first, int second) const {
    node.reflection().SwapElements(node.message, field.descriptor, first, second);
  }

  // As std::rotate. Only pointers move, so child messages and strings stay where they are.
  void Rotate(int first, int middle, int last) const {
    if (first == middle || middle == last) return;
    Reverse(first, middle);
    Reverse(middle, last);
    Reverse(first, last);
  }

  Node& node;
  const Field& field;
  int size = 0;

 private:
  void Reverse(int first, int last) const {
    while (first < --last) Swap(first++, last);
  }
};

void SpliceNumbers(const Elements& elements, int start, int removed,
                   absl::Span<const tfn_value> values) {
  const Field& field = elements.field;
  const size_t item = field.numbers->item_size;
  const int size = elements.GrownSize(values.size()) - removed;
  auto* data = static_cast<char*>(
      field.numbers->resize(*elements.node.message, std::max(size, elements.size)));
  if (const int tail = elements.size - start - removed; tail > 0) {
    std::memmove(data + (start + values.size()) * item, data + (start + removed) * item,
                 tail * item);
  }
  for (size_t i = 0; i < values.size(); ++i)
    StoreValue(field, data + (start + i) * item, values[i]);
  if (size < elements.size) field.numbers->resize(*elements.node.message, size);
}

void AppendString(Node& node, const Field& field, std::string text) {
  GrowOrAbandon(
      node, [&] { node.reflection().AddString(node.message, field.descriptor, std::move(text)); });
}

void Splice(const Elements& elements, int start, int removed, absl::Span<const tfn_value> values) {
  const auto& [node, field, size] = elements;
  const int grown = elements.GrownSize(values.size());
  absl::InlinedVector<tfn_value, 1> checked;
  absl::InlinedVector<MessagePtr, 1> copies;
  absl::InlinedVector<std::string, 1> strings;
  for (const tfn_value& value : values) {
    checked.push_back(CheckedValue(field, &value));
    if (field.child != nullptr) copies.push_back(CopyForField(node, field, value));
    if (field.value_type == Descriptor::CPPTYPE_STRING)
      strings.emplace_back(TextOf(checked.back()));
  }
  Edit edit(removed > 0 ? "mutable_%().erase()" : "add_%()", &field);
  edit.Resizes(node, field);
  for (int index = start; field.child != nullptr && index < start + removed; ++index) {
    edit.Ends(node.FindChild(FindChild(*node.message, {field, {index, {}}})));
  }
  edit.Commit();
  if (field.numbers != nullptr) return SpliceNumbers(elements, start, removed, checked);

  const proto::Reflection& reflection = node.reflection();
  for (size_t i = 0; i < checked.size(); ++i) {
    if (field.child != nullptr) {
      reflection.AddAllocatedMessage(node.message, field.descriptor, copies[i].release());
    } else {
      AppendString(node, field, std::move(strings[i]));
    }
  }
  elements.Rotate(start + removed, size, grown);
  elements.Rotate(start, start + removed, grown);
  for (int i = 0; i < removed; ++i) reflection.RemoveLast(node.message, field.descriptor);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_splice(tfn_handle message, int32_t field, int64_t start, int64_t removed,
                      const tfn_value* values, size_t count) {
  return Locked([&] {
    const Elements elements(message, field);
    const int first = elements.CheckedStart(start);
    if (removed < 0 || removed > elements.size - first) {
      Fail(TFN_BAD_INDEX, elements.field.label, ": cannot remove ", removed, " elements at index ",
           first, " of ", elements.size);
    }
    if (count > 0) Required(values, "values");
    Splice(elements, first, static_cast<int>(removed), {values, count});
    return TFN_OK;
  });
}

tfn_result tfn_append_numbers(tfn_handle message, int32_t field, const void* data, size_t size) {
  return Locked([&] {
    const Elements elements(message, field);
    const Field& found = elements.field;
    if (found.numbers == nullptr) Fail(TFN_BAD_TYPE, found.label, " does not hold numbers");
    const size_t item = found.numbers->item_size;
    if (size % item != 0)
      Fail(TFN_BAD_VALUE, found.label, ": ", size, " bytes are not whole elements");
    const int grown = elements.GrownSize(size / item);
    Edit("mutable_%().extend()", &found).Resizes(elements.node, found);
    if (size == 0) return TFN_OK;
    const auto* bytes = &Required(static_cast<const char*>(data), "data");
    char* added = static_cast<char*>(found.numbers->resize(*elements.node.message, grown)) +
                  elements.size * item;
    if (found.value_type == Descriptor::CPPTYPE_BOOL) {
      std::transform(bytes, bytes + size, added, [](char byte) { return byte != 0; });
    } else {
      std::memcpy(added, bytes, size);
    }
    return TFN_OK;
  });
}

tfn_result tfn_swap_elements(tfn_handle message, int32_t field, int64_t first, int64_t second) {
  return Locked([&] {
    const Elements elements(message, field);
    RequireIndex(elements.field, first, elements.size, elements.size);
    RequireIndex(elements.field, second, elements.size, elements.size);
    elements.Swap(static_cast<int>(first), static_cast<int>(second));
    return TFN_OK;
  });
}

tfn_handle tfn_add_child(tfn_handle message, int32_t field, int64_t index, uint32_t handle_flags) {
  return Locked([&] {
    const Elements elements(message, field);
    const auto& [node, found, size] = elements;
    found.RequireMessages();
    const int start = elements.CheckedStart(index);
    const int grown = elements.GrownSize(1);
    RequireDepth(node.Depth() + 1, found.label);
    const proto::Message* added = node.reflection().AddMessage(node.message, found.descriptor);
    elements.Rotate(start, size, grown);
    return NewHandle(*node.Child(*found.child, &found, added), handle_flags & kPublicFlags);
  });
}
