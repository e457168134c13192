// Filling a TensorProto.
#include <cstring>
#include <memory>
#include <vector>

#include "base/accounting.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "tensors/tensor_layout.h"
#include "values/bulk.h"
#include "values/elements.h"
#include "values/payload.h"

namespace tfn {
namespace {

// The strings of DT_STRING data, whose offsets it has checked.
class Strings {
 public:
  Strings() = default;
  Strings(const Layout& layout, absl::string_view bytes) : offsets_(bytes.data()) {
    const auto require = [&](bool holds) {
      if (!holds)
        Fail(TFN_BAD_TENSOR, "the offsets do not describe the strings of ", layout.Describe());
    };
    require(layout.count <= INT32_MAX &&
            bytes.size() / sizeof(int64_t) > static_cast<size_t>(layout.count));
    count_ = static_cast<int>(layout.count);
    NoteWork(count_ * kStringBulk + bytes.size());
    text_ = bytes.substr((layout.count + 1) * sizeof(int64_t));
    for (int i = 0; i < count_; ++i)
      require(Offset(i) <= Offset(i + 1) && Offset(i + 1) <= text_.size());
    CountCopy(text_.size());
  }

  int count() const { return count_; }

  // For a tensor on the heap: with this done first, a refusal of memory changes nothing.
  void Allocate() {
    allocated_.reserve(count_);
    for (int i = 0; i < count_; ++i) allocated_.push_back(std::make_unique<std::string>(At(i)));
  }

  void AddTo(proto::Message& tensor) {
    auto& field = PointersOf<std::string>(tensor, TensorType().field(kStringVal));
    field.Reserve(count_);
    if (tensor.GetArena() != nullptr || allocated_.empty()) {
      for (int i = 0; i < count_; ++i) field.Add(std::string(At(i)));
      return;
    }
    for (auto& string : allocated_) field.UnsafeArenaAddAllocated(string.release());
  }

 private:
  uint64_t Offset(size_t index) const {
    uint64_t offset = 0;
    std::memcpy(&offset, offsets_ + index * sizeof offset, sizeof offset);
    return offset;
  }
  absl::string_view At(size_t index) const {
    return absl::ClippedSubstr(text_, Offset(index), Offset(index + 1) - Offset(index));
  }

  const char* offsets_ = nullptr;
  absl::string_view text_;
  int count_ = 0;
  std::vector<std::unique_ptr<std::string>> allocated_;
};

absl::Cord ContentFrom(const Layout& layout, Source& source) {
  if (source.view() == 0) {
    layout.RequireContent(source.bytes());
    return source.Payload(source.bytes());
  }
  bool was_filled = false;
  absl::Cord filled = WithLock([&] {
    const View& view = ViewOf(source.view());
    was_filled = view.span().writable != 0;
    return view.payload();
  });
  layout.RequireContent(filled.Flatten());
  if (was_filled) CountCopy(filled.size());
  return filled;
}

void WriteLayout(proto::Message& tensor, const Layout& layout) {
  const Type& type = TensorType();
  const Field& shape_field = type.field(kTensorShape);
  const Field& dim_field = shape_field.child->field(2);
  const Field& size_field = dim_field.child->field(1);
  type.reflection->SetEnumValue(&tensor, type.field(kDtype).descriptor, layout.number);
  proto::Message& shape = MutableChild(tensor, {shape_field, {}});
  shape.Clear();
  for (const int64_t size : layout.dims) {
    proto::Message* dim = dim_field.reflection->AddMessage(&shape, dim_field.descriptor);
    size_field.reflection->SetInt64(dim, size_field.descriptor, size);
  }
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims, int32_t rank,
                          const tfn_source* source) {
  Source input(source);
  return Guarded([&] {
    RequireRank(rank, TFN_MAX_RANK);
    if (rank > 0) Required(dims, "dims");
    const Layout layout(dtype, absl::MakeConstSpan(dims, rank));
    // The slow part, copying, needs no lock.
    const absl::Cord content = layout.is_string() ? absl::Cord() : ContentFrom(layout, input);
    Strings strings = layout.is_string() ? Strings(layout, input.bytes()) : Strings();
    if (strings.count() > 0 && WithLock([&] { return Readable(message).arena() == nullptr; }))
      strings.Allocate();
    const size_t bulk = layout.is_string() ? input.bytes().size() : content.size() / kMessageBulk;
    return WithLock([&] {
      Node& node =
          Writable(message, kMessageBulk * (static_cast<size_t>(rank) + strings.count()) + bulk);
      const Type& type = TensorType();
      RequireType(node, type, "set_numpy()");
      RequireDepth(node.Depth() + (rank > 0 ? 2 : 1), type.field(kTensorShape).label);
      if (input.has_writers()) node.tree().has_writers = true;
      Edit edit("set_numpy()");
      EndTensorValues(edit, node).Clears(node, type.field(kTensorShape)).Commit();
      ClearTensorValues(*node.message);
      GrowOrAbandon(node, [&] {
        WriteLayout(*node.message, layout);
        type.reflection->SetString(node.message, type.field(kTensorContent).descriptor, content);
        if (strings.count() > 0) strings.AddTo(*node.message);
      });
      return TFN_OK;
    });
  });
}
