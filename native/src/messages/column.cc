#include "column.h"

#include <algorithm>

#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/value.h"

namespace tfn {
namespace {

struct ColumnStep {
  const Field& field;
  int32_t pick;
  MapKey key;
};

using ColumnPath = absl::Span<const ColumnStep>;

std::vector<ColumnStep> CheckedColumnPath(const Type& root,
                                          absl::Span<const tfn_private_step> steps) {
  if (steps.empty() || steps.size() > kMaxDepth + 1)
    Fail(TFN_BAD_VALUE, "a path has from 1 to ", kMaxDepth + 1, " fields, not ", steps.size());
  std::vector<ColumnStep> path;
  const Type* type = &root;
  for (const tfn_private_step& step : steps) {
    if (type == nullptr) Fail(TFN_BAD_VALUE, path.back().field.label, " has no fields");
    const Field& field = type->field(step.field);
    if (step.pick != TFN_PICK_ALL && field.map == nullptr)
      field.Require(step.pick == TFN_PICK_ONE ? TFN_REPEATED : TFN_MAP);
    path.push_back({field, step.pick, {step.number, {step.text, step.text_size}}});
    type = step.pick == TFN_PICK_KEYS ? nullptr : field.child;
  }
  return path;
}

// Visits the places in one message that a step picks. A map may lack the key.
template <class Visit>
void ForEachPlace(const proto::Message& message, const ColumnStep& step, Visit&& visit) {
  const Field& field = step.field;
  if (field.cardinality == TFN_SINGULAR || (field.map != nullptr && step.pick == TFN_PICK_ONE)) {
    visit(Place{field, step.key});
  } else if (field.map != nullptr) {
    for (const MapKey& key : SortedKeys(message, field)) visit(Place{field, key});
  } else if (const int count = ValueCount(message, field); step.pick == TFN_PICK_ONE) {
    const int64_t index = step.key.number;
    const bool from_end = index < 0 && index >= -count;
    if (!from_end) RequireIndex(field, index, count, count);
    visit(Place{field, {from_end ? index + count : index, {}}});
  } else {
    for (int index = 0; index < count; ++index) visit(Place{field, {index, {}}});
  }
}

// Needs no lock.
class ScalarColumn {
 public:
  explicit ScalarColumn(const ColumnStep& last)
      : last_(last),
        type_(last.pick == TFN_PICK_KEYS ? last.field.key->cpp_type() : last.field.value_type) {}

  void Collect(const proto::Message& message, ColumnPath parents) {
    if (parents.empty()) return AddValues(message);
    ForEachPlace(message, parents.front(), [&](const Place& place) {
      const proto::Message* child = FindChild(message, place);
      Collect(child != nullptr ? *child : *place.field.child->prototype, parents.subspan(1));
    });
  }

  std::string Finish() && {
    if (type_ == Descriptor::CPPTYPE_STRING) {
      spans_.push_back(static_cast<int64_t>(spans_.size() / 2));
      bytes_.append(reinterpret_cast<const char*>(spans_.data()), spans_.size() * sizeof(int64_t));
    }
    return std::move(bytes_);
  }

 private:
  void AddValues(const proto::Message& message) {
    const Field& field = last_.field;
    if (field.numbers != nullptr && last_.pick == TFN_PICK_ALL) {
      const size_t size = ValueCount(message, field) * field.numbers->item_size;
      if (size > 0) bytes_.append(static_cast<const char*>(field.numbers->data(message)), size);
      return;
    }
    ForEachPlace(message, last_, [&](const Place& place) {
      if (last_.pick == TFN_PICK_KEYS) return Add(KeyValue(field, place.key));
      if (field.map == nullptr) return Add(ReadValue(message, place, scratch_));
      const void* value = field.map->find(message, place.key);
      Add(value != nullptr ? LoadValue(field, value) : tfn_value{});
    });
  }

  void Add(const tfn_value& value) {
    switch (type_) {
      case Descriptor::CPPTYPE_STRING:
        spans_.push_back(static_cast<int64_t>(bytes_.size()));
        spans_.push_back(static_cast<int64_t>(value.size));
        if (value.size > 0) bytes_.append(value.data, value.size);
        return;
      case Descriptor::CPPTYPE_FLOAT:
        return AddNumber(static_cast<float>(value.real));
      case Descriptor::CPPTYPE_DOUBLE:
        return AddNumber(value.real);
      case Descriptor::CPPTYPE_BOOL:
        return AddNumber(value.integer != 0);
      case Descriptor::CPPTYPE_INT64:
      case Descriptor::CPPTYPE_UINT64:
        return AddNumber(value.integer);
      default:
        return AddNumber(static_cast<uint32_t>(value.integer));
    }
  }

  template <class Number>
  void AddNumber(Number number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  const ColumnStep& last_;
  CppType type_;
  std::string bytes_, scratch_;
  std::vector<int64_t> spans_;
};

void CollectNodes(Node& node, ColumnPath path, std::vector<Ref<Node>>& found) {
  if (path.empty()) {
    found.emplace_back(&node);
    return;
  }
  const Field& field = path.front().field;
  ForEachPlace(*node.message, path.front(), [&](const Place& place) {
    const proto::Message* child = FindChild(*node.message, place);
    const Ref<Node> next = child != nullptr ? node.Child(*field.child, &field, child)
                                            : Ref<Node>(&DefaultNode(*field.child));
    CollectNodes(*next, path.subspan(1), found);
  });
}

tfn_handle MessageColumn(Node& node, ColumnPath path) {
  std::vector<Ref<Node>> found;
  CollectNodes(node, path, found);
  const auto view =
      MakeRef<View>(Adopt(std::string(found.size() * sizeof(tfn_handle), '\0')), false);
  auto* handles = static_cast<tfn_handle*>(view->span().data);
  size_t made = 0;
  try {
    for (; made < found.size(); ++made) handles[made] = NewHandle(*found[made], TFN_CONST);
    return NewHandle(*view);
  } catch (...) {
    while (made > 0) tfn_release(handles[--made]);
    throw;
  }
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_column(tfn_handle message, const tfn_private_step* steps, size_t count) {
  return Locked([&] {
    Node& node = Readable(message);
    const std::vector<ColumnStep> path = CheckedColumnPath(*node.type, {steps, count});
    const ColumnStep& last = path.back();
    if (last.field.child != nullptr && last.pick != TFN_PICK_KEYS) return MessageColumn(node, path);
    ScalarColumn column(last);
    {
      const UnlockedRead unlocked(node);
      column.Collect(*node.message, ColumnPath(path).first(count - 1));
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(column).Finish()), false));
  });
}
