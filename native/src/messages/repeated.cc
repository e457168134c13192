// Growing, shrinking and reordering repeated fields.
#include "messages/repeated.h"

#include <algorithm>
#include <climits>
#include <cstring>

#include "messages/new_child.h"
#include "ownership/quick.h"
#include "ownership/reordering.h"
#include "values/elements.h"
#include "values/size_estimate.h"

namespace tfn {

Elements::Elements(tfn_handle message, int32_t number, int64_t first)
    : node(Writable(message, kMessageOverhead)), field(node.FieldToChange(number)) {
  field.Require(TFN_REPEATED);
  size = ValueCount(*node.message, field);
  if (first >= 0 && first < size) node.RaiseChildren(&field, static_cast<int>(first));
}

int Elements::CheckedStart(int64_t start) const {
  if (start == TFN_END) return size;
  RequireIndex(field, start, size, int64_t{size} + 1);
  return static_cast<int>(start);
}

void Elements::RequireRange(int64_t start, int64_t count) const {
  if (start >= 0 && start <= size && count >= 0 && count <= size - start) return;
  Fail(TFN_BAD_INDEX, field.label, ": cannot remove ", count, " elements at index ", start, " of ",
       size);
}

int Elements::GrownSize(size_t added) const {
  if (added > static_cast<size_t>(INT_MAX - size)) {
    Fail(TFN_OVERFLOW, field.label, " is limited to ", INT_MAX, " elements");
  }
  return size + static_cast<int>(added);
}

void Elements::Swap(int first, int second) const {
  node.reflection().SwapElements(node.message, field.descriptor, first, second);
  NoteSwapped(node, field, first, second);
}

void Elements::Reverse(int first, int last) const {
  NoteWork((last - first) * sizeof(void*));
  while (first < --last) Swap(first++, last);
}

template <class Use>
void Elements::WithPointers(Use&& use) const {
  field.child != nullptr ? use(PointersOf<proto::Message>(*node.message, field))
                         : use(PointersOf<std::string>(*node.message, field));
}

void Elements::Rotate(int first, int middle, int last) const {
  if (first == middle || middle == last) return;
  NoteWork(last - first);
  if (field.is_cord) {
    const auto cords = field.mutable_cords(*node.message, field).begin();
    std::rotate(cords + first, cords + middle, cords + last);
    return NoteRotated(node, field, first, middle, last);
  }
  WithPointers([&](auto& elements) {
    const auto pointers = elements.pointer_begin();
    std::rotate(pointers + first, pointers + middle, pointers + last);
  });
}

void Elements::Reserve(int count) const {
  if (field.is_cord) return field.mutable_cords(*node.message, field).Reserve(count);
  WithPointers([&](auto& elements) { elements.Reserve(count); });
}

void Elements::Truncate(int count) const {
  for (int left = ValueCount(*node.message, field); left > count; --left) {
    node.reflection().RemoveLast(node.message, field.descriptor);
  }
}

void Elements::Append(NewValue& value) const {
  if (value.message) {
    node.reflection().AddAllocatedMessage(node.message, field.descriptor, value.message.release());
    return;
  }
  if (field.is_cord) return field.mutable_cords(*node.message, field).Add(std::move(value.payload));
  AddElement(PointersOf<std::string>(*node.message, field)).swap(value.text);
}

void Elements::SpliceNumbers(int start, int removed, absl::Span<const tfn_value> values) const {
  const size_t item = field.numbers->item_size;
  const int new_size = GrownSize(values.size()) - removed;
  node.tree().Grow(values.size() * item);
  NoteWork(values.size() * item);
  absl::InlinedVector<tfn_value, 1> checked;
  for (const tfn_value& value : values) checked.push_back(CheckedValue(field, &value));
  Edit(removed > 0 ? "mutable_%().erase()" : "add_%()", &field).Resizes(node, field);
  auto* data = static_cast<char*>(field.numbers->resize(*node.message, std::max(new_size, size)));
  if (const int tail = size - start - removed; tail > 0 && new_size != size) {
    NoteWork(tail);
    std::memmove(data + (start + values.size()) * item, data + (start + removed) * item,
                 tail * item);
  }
  for (size_t i = 0; i < values.size(); ++i)
    StoreValue(field, data + (start + i) * item, checked[i]);
  if (new_size < size) field.numbers->resize(*node.message, new_size);
}

void Elements::Splice(int start, int removed, absl::Span<const tfn_value> values,
                      Assignment assignment) const {
  if (field.numbers != nullptr) return SpliceNumbers(start, removed, values);
  const char* call = removed > 0 ? "mutable_%().erase()" : "add_%()";
  if (values.size() == static_cast<size_t>(removed)) {  // the other elements need not move
    Replacement replacement(node, field, call, assignment);
    for (int i = 0; i < removed; ++i) replacement.Put({start + i, {}}, values[i]);
    return replacement.Commit();
  }
  const int grown = GrownSize(values.size());
  absl::InlinedVector<NewValue, 1> added;
  added.reserve(values.size());
  for (const tfn_value& value : values) added.emplace_back(node, field, value, assignment);
  ElementEdit edit(node, field, call, assignment);
  for (int index = start; index < start + removed; ++index) edit.Ends({index, {}});
  Reserve(grown);
  try {
    for (NewValue& value : added) Append(value);
    edit.Commit();
  } catch (...) {
    Truncate(size);
    throw;
  }
  Rotate(start + removed, size, grown);
  Rotate(start, start + removed, grown);
  Truncate(grown - removed);
}

namespace {

// `bits` starts with one number of `item` bytes.
void FillNumbers(char* first, size_t count, size_t item, uint64_t bits) {
  if (bits == 0 || item == 1) {
    std::memset(first, static_cast<int>(bits), count * item);
    return;
  }
  // Copying a block that stays in the cache is as quick as any loop, whatever the width.
  constexpr size_t kBlock = 4096;
  std::memcpy(first, &bits, item);
  for (size_t filled = item, size = count * item; filled < size;) {
    const size_t more = std::min({filled, size - filled, kBlock});
    std::memcpy(first + filled, first, more);
    filled += more;
  }
}

TFN_HOT tfn_handle AppendChildQuickly(Node& node, const Field& field, uint32_t flags) try {
  if (field.add_child == nullptr || !CanMakeHandleQuickly(ThisThread()) ||
      node.Depth() >= kMaxDepth)
    return 0;
  NewChild added(node, field);
  node.MarkChanged();
  node.tree().Grow(kMessageOverhead);
  const proto::Message* child = field.add_child(*node.message);
  return child != nullptr ? added.HandleTo(*child, flags) : 0;
} catch (...) {
  return 0;
}

bool AppendNumberQuickly(Node& node, const Field& field, const tfn_value& value) try {
  if (!kSeesEveryChange || field.numbers == nullptr || !node.pins.empty()) return false;
  const tfn_value checked = CheckedValue(field, &value);
  const size_t size = field.numbers->size(*node.message), item = field.numbers->item_size;
  // Growing a long field is long work, for which Python's lock is given up.
  if (size == INT_MAX || (size * item >= kLongWork && HoldsInterpreter())) return false;
  node.MarkChanged();
  node.tree().Grow(item);
  void* array = field.numbers->resize(*node.message, static_cast<int>(size + 1));
  StoreValue(field, static_cast<char*>(array) + size * item, checked);
  return true;
} catch (...) {
  return false;
}

// The field has room. An extension's AddMessage counts its element before it allocates that.
const proto::Message* AppendChild(proto::Message& message, const Field& field) {
  if (!field.is_extension) return field.reflection->AddMessage(&message, field.descriptor);
  proto::Message* child = field.child->prototype->New(message.GetArena());
  field.reflection->AddAllocatedMessage(&message, field.descriptor, child);
  return child;
}

[[gnu::noinline]] tfn_handle InsertChild(tfn_handle message, int32_t field, int64_t index,
                                         uint32_t handle_flags) {
  return Locked([&] {
    const Elements elements(message, field, index);
    const auto& [node, found, size] = elements;
    found.RequireMessages();
    const int start = elements.CheckedStart(index);
    const int grown = elements.GrownSize(1);
    RequireDepth(node.Depth() + 1, found.label);
    NewChild added(node, found);
    elements.Reserve(grown);
    const proto::Message* child = AppendChild(*node.message, found);
    elements.Rotate(start, size, grown);
    return added.HandleTo(*child, handle_flags);
  });
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_splice(tfn_handle message, int32_t field, int64_t start, int64_t removed,
                      const tfn_value* values, size_t count) {
  const auto append = [&](Node& node, const Field& found) {
    return AppendNumberQuickly(node, found, *values);
  };
  if (start == TFN_END && removed == 0 && count == 1 && values != nullptr &&
      values->kind <= TFN_REAL && Quickly(ThisThread(), message, field, true, append))
    return TFN_OK;
  return Locked([&] {
    const Elements elements(message, field, start);
    const int first = elements.CheckedStart(start);
    elements.RequireRange(first, removed);
    if (count > 0) Required(values, "values");
    elements.Splice(first, static_cast<int>(removed), {values, count});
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
    Edit(CallName("mutable_%().extend()", "mutable_%()->Add()"), &found)
        .Resizes(elements.node, found);
    if (size == 0) return TFN_OK;
    elements.node.tree().Grow(size);
    NoteWork(size);
    const auto* bytes = &Required(static_cast<const char*>(data), "data");
    if (found.value_form.is_closed_enum) {
      for (size_t at = 0; at < size; at += item) {
        int32_t number = 0;
        std::memcpy(&number, bytes + at, item);
        const tfn_value value = LoadValue(found, &number);
        CheckedValue(found, &value);
      }
    }
    // The numbers may be the field's own, which growing it moves.
    const size_t held = elements.size * item;
    const size_t offset = reinterpret_cast<uintptr_t>(bytes) -
                          reinterpret_cast<uintptr_t>(found.numbers->data(*elements.node.message));
    char* array = static_cast<char*>(found.numbers->resize(*elements.node.message, grown));
    if (offset < held) bytes = array + offset;
    char* added = array + held;
    if (found.value_type == Descriptor::CPPTYPE_BOOL) {
      std::transform(bytes, bytes + size, added, [](char byte) { return byte != 0; });
    } else {
      std::memcpy(added, bytes, size);
    }
    return TFN_OK;
  });
}

tfn_result tfn_resize(tfn_handle message, int32_t field, int64_t size, const tfn_value* filler) {
  return Locked([&] {
    const Elements elements(message, field);
    const auto& [node, found, before] = elements;
    if (found.numbers == nullptr) Fail(TFN_BAD_TYPE, found.label, " does not hold numbers");
    if (size < 0) Fail(TFN_BAD_INDEX, found.label, " cannot have ", size, " elements");
    const size_t added = size > before ? size - before : 0, item = found.numbers->item_size;
    elements.GrownSize(added);
    uint64_t bits = 0;
    StoreValue(found, &bits, CheckedValue(found, filler));
    Edit("mutable_%()->Resize()", &found).Resizes(node, found);
    node.tree().Grow(added * item);
    NoteWork(added * item);
    char* array = static_cast<char*>(found.numbers->resize(*node.message, static_cast<int>(size)));
    if (added > 0) FillNumbers(array + before * item, added, item, bits);
    return TFN_OK;
  });
}

tfn_result tfn_reserve(tfn_handle message, int32_t field, int64_t count) {
  return Locked([&] {
    const Elements elements(message, field, TFN_END);
    const auto& [node, found, size] = elements;
    if (count <= size) return TFN_OK;
    const int grown = elements.GrownSize(count - size);
    Edit("mutable_%()->Reserve()", &found).Resizes(node, found);
    if (found.numbers == nullptr) return elements.Reserve(grown), TFN_OK;
    found.numbers->resize(*node.message, grown);
    found.numbers->resize(*node.message, size);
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
  tfn_handle added = 0;
  const auto append = [&](Node& node, const Field& found) {
    return (added = AppendChildQuickly(node, found, handle_flags)) != 0;
  };
  if (index == TFN_END && Quickly(ThisThread(), message, field, true, append)) return added;
  return InsertChild(message, field, index, handle_flags);
}
