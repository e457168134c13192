// Filling a TensorProto.
#include <cstring>
#include <memory>
#include <vector>

#include "base/accounting.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "tensors/tensor_get.h"
#include "tensors/tensor_layout.h"
#include "values/bulk.h"
#include "values/elements.h"
#include "values/payload.h"

namespace tfn {
namespace {

constexpr const char* kSetTensor = TFN_WORDS("set_numpy()", "SetTensor()");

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
    CountCopy(text_.size(), "string_val");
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
  absl::Cord filled = WithLock([&] { return ViewOf(source.view()).payload(); });
  layout.RequireContent(filled.Flatten());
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

Layout CheckedLayout(int32_t dtype, const int64_t* dims, int32_t rank) {
  RequireRank(rank, TFN_MAX_RANK);
  if (rank > 0) Required(dims, "dims");
  return {dtype, absl::MakeConstSpan(dims, rank)};
}

// Gives a tensor its dtype, shape and content. If memory is refused in `finish`, it goes stale too.
template <class Finish>
tfn_result Refill(tfn_handle message, const char* call, const Layout& layout,
                  const absl::Cord& content, size_t bulk, Finish&& finish) {
  return WithLock([&] {
    Node& node = Writable(message, kMessageBulk * layout.dims.size() + bulk);
    const Type& type = TensorType();
    RequireType(node, type, call);
    RequireDepth(node.Depth() + (layout.dims.empty() ? 1 : 2), type.field(kTensorShape).label);
    Edit edit(call);
    EndTensorValues(edit, node).Clears(node, type.field(kTensorShape)).Commit();
    ClearTensorValues(*node.message);
    tfn_result result = TFN_OK;
    GrowOrAbandon(node, [&] {
      WriteLayout(*node.message, layout);
      type.reflection->SetString(node.message, type.field(kTensorContent).descriptor, content);
      result = finish(node);
    });
    return result;
  });
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims, int32_t rank,
                          const tfn_source* source) {
  Source input(source);
  return Guarded([&] {
    const Layout layout = CheckedLayout(dtype, dims, rank);
    // The slow part, copying, needs no lock.
    const absl::Cord content = layout.is_string() ? absl::Cord() : ContentFrom(layout, input);
    Strings strings = layout.is_string() ? Strings(layout, input.bytes()) : Strings();
    if (strings.count() > 0 && WithLock([&] { return Readable(message).arena() == nullptr; }))
      strings.Allocate();
    const size_t bulk = layout.is_string() ? kMessageBulk * strings.count() + input.bytes().size()
                                           : content.size() / kMessageBulk;
    return Refill(message, kSetTensor, layout, content, bulk, [&](Node& node) {
      if (input.has_writers()) node.tree().has_writers = true;
      if (strings.count() > 0) strings.AddTo(*node.message);
      return TFN_OK;
    });
  });
}

tfn_result tfn_tensor_adopt(tfn_handle message, int32_t dtype, const int64_t* dims, int32_t rank,
                            const tfn_source* source) {
  Source input(source);
  return Guarded([&] {
    const Layout layout = CheckedLayout(dtype, dims, rank);
    if (layout.is_string()) Fail(TFN_BAD_TENSOR, "a DT_STRING tensor cannot take bytes over");
    layout.RequireContent(input.bytes());
    const absl::Cord content = input.GiveAway();
    return Refill(message, kSetTensor, layout, content, content.size() / kMessageBulk,
                  [](Node&) { return TFN_OK; });
  });
}

tfn_handle tfn_tensor_allocate(tfn_handle message, int32_t dtype, const int64_t* dims,
                               int32_t rank) {
  return Guarded([&] {
    const Layout layout = CheckedLayout(dtype, dims, rank);
    if (layout.is_string()) Fail(TFN_BAD_TENSOR, "a DT_STRING tensor has no writable view");
    if (layout.bytes == INT64_MAX)
      Fail(TFN_BAD_TENSOR, "the size in bytes of ", layout.Describe(), " overflows int64");
    const absl::Cord content = ZeroedPayload(layout.bytes);
    return Refill(message, TFN_WORDS("allocate()", "AllocateTensor()"), layout, content,
                  content.size() / kMessageBulk, [&](Node& node) {
                    return NewHandle(
                        *(content.empty() ? MakeRef<View>(nullptr, 0, true) : ViewInPlace(node)));
                  });
  });
}
