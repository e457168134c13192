// A column from a message.
#include <algorithm>
#include <array>

#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/column_path.h"

namespace tfn {
namespace {

// Visits the places in one message that a step picks. A map may lack the key.
template <class Visit>
void ForEachPlace(const proto::Message& message, const ColumnStep& step, Visit&& visit) {
  const Field& field = step.field;
  if (field.cardinality == TFN_SINGULAR || (field.map != nullptr && step.pick == TFN_PICK_ONE)) {
    visit(Place{field, step.key});
  } else if (field.map != nullptr) {
    for (const MapKey& key : SortedKeys(message, field)) visit(Place{field, key});
  } else if (const int count = ValueCount(message, field); step.pick == TFN_PICK_ONE) {
    visit(Place{field, {step.IndexAmong(count), {}}});
  } else {
    for (int index = 0; index < count; ++index) visit(Place{field, {index, {}}});
  }
}

// Needs no lock.
class ScalarColumn {
 public:
  ScalarColumn(const Type& holder, const ColumnStep& last)
      : last_(last),
        prefetched_size_(std::min(holder.object_size, 4 * kCacheLine)),
        values_(last) {}

  void Collect(const proto::Message& message, ColumnPath parents) {
    if (parents.empty())
      return last_.field.cardinality == TFN_SINGULAR ? Queue(message) : AddValues(message);
    ForEachPlace(message, parents.front(), [&](const Place& place) {
      const proto::Message* child = FindChild(message, place);
      Collect(child != nullptr ? *child : *place.field.child->prototype, parents.subspan(1));
    });
  }

  std::string Finish() && {
    AddQueued();
    return std::move(values_).Finish();
  }

 private:
  static constexpr size_t kBatch = 32;
  static constexpr size_t kCacheLine = 64;

  // A big tree's messages and strings lie far apart. In a batch, the waits for memory overlap.
  void Queue(const proto::Message& message) {
    for (size_t offset = 0; offset < prefetched_size_; offset += kCacheLine)
      __builtin_prefetch(reinterpret_cast<const char*>(&message) + offset);
    queue_.push_back(&message);
    if (queue_.size() == kBatch) AddQueued();
  }

  void AddQueued() {
    const Field& field = last_.field;
    if (field.value_type == Descriptor::CPPTYPE_STRING && !field.is_cord) {
      std::array<const std::string*, kBatch> texts{};
      for (size_t i = 0; i < queue_.size(); ++i) {
        texts[i] = &field.reflection->GetStringReference(*queue_[i], field.descriptor, &spare_[i]);
        __builtin_prefetch(texts[i]);
      }
      std::array<absl::string_view, kBatch> views;
      for (size_t i = 0; i < queue_.size(); ++i) views[i] = *texts[i];
      values_.AddTexts({views.data(), queue_.size()});
    } else {
      for (const proto::Message* message : queue_)
        values_.Add(ReadValue(*message, {field, {}}, scratch_));
    }
    queue_.clear();
  }

  void AddValues(const proto::Message& message) {
    const Field& field = last_.field;
    if (field.numbers != nullptr && last_.pick == TFN_PICK_ALL) {
      const size_t size = ValueCount(message, field) * field.numbers->item_size;
      return values_.AddBytes(field.numbers->data(message), size);
    }
    ForEachPlace(message, last_, [&](const Place& place) {
      if (last_.pick == TFN_PICK_KEYS) return values_.Add(KeyValue(field, place.key));
      if (field.map == nullptr) return values_.Add(ReadValue(message, place, scratch_));
      const void* value = field.map->find(message, place.key);
      values_.Add(value != nullptr ? LoadValue(field, value) : tfn_value{});
    });
  }

  const ColumnStep& last_;
  size_t prefetched_size_;
  ColumnValues values_;
  std::string scratch_;
  absl::InlinedVector<const proto::Message*, kBatch> queue_;
  std::array<std::string, kBatch> spare_;  // for a host's strings that are stored in another form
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
                                            : DefaultNode(node.tree(), *field.child);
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
    while (made > 0) ReleaseHandle(handles[--made]);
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
    if (last.ends_in_messages()) return MessageColumn(node, path);
    ScalarColumn column(count > 1 ? *path[count - 2].field.child : *node.type, last);
    {
      const UnlockedRead unlocked(node);
      column.Collect(*node.message, ColumnPath(path).first(count - 1));
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(column).Finish()), false));
  });
}
