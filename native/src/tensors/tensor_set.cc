// Filling a TensorProto.
#include "tensors/tensor_set.h"

#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "base/accounting.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "tensors/tensor_get.h"
#include "values/elements.h"
#include "values/payload.h"
#include "values/size_estimate.h"

namespace tfn {
namespace {

constexpr CallName kSetTensor("set_numpy()", "SetTensor()");

// The strings of DT_STRING data, whose offsets it has checked.
class Strings {
 public:
  Strings(const Layout& layout, absl::string_view bytes) : offsets_(bytes.data()) {
    const auto require = [&](bool holds) {
      if (!holds)
        Fail(TFN_BAD_TENSOR, "the offsets do not describe the strings of ", layout.Describe());
    };
    require(layout.count <= INT32_MAX &&
            bytes.size() / sizeof(int64_t) > static_cast<size_t>(layout.count));
    count_ = static_cast<int>(layout.count);
    NoteWork(count_ * kStringOverhead + bytes.size());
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

// Gives a tensor its dtype, shape and content. If memory is refused in `finish`, it goes stale too.
template <class Finish>
tfn_result Refill(Node& node, CallName call, const Layout& layout, const absl::Cord& content,
                  Finish&& finish) {
  const Type& type = TensorType();
  RequireDepth(node.Depth() + (layout.dims.empty() ? 1 : 2), type.field(kTensorShape).label);
  Edit edit(call);
  EndTensorValues(edit, node).Clears(node, type.field(kTensorShape)).Commit();
  ClearTensorValues(*node.message);
  tfn_result result = TFN_OK;
  GrowOrAbandon(node, [&] {
    WriteLayout(*node.message, layout);
    type.reflection->SetString(node.message, type.field(kTensorContent).descriptor, content);
    result = finish();
  });
  return result;
}

Node& TensorToFill(tfn_handle message, CallName call, const Layout& layout, size_t size_estimate) {
  Node& node = Writable(message, kMessageOverhead * layout.dims.size() + size_estimate);
  RequireType(node, TensorType(), InCallersWords(call.python, call.cpp));
  return node;
}

// The tensor's payload, if writing over it is the same as replacing it with a new one. Else empty.
absl::Cord ReusablePayload(const Node& node, size_t size) {
  const Field& field = node.type->field(kTensorContent);
  // The watches of memory must see the old payload go.
  if (!field.is_cord || Watching(TFN_WATCH_POISON | TFN_WATCH_FREED_READS)) return {};
  absl::Cord payload = node.reflection().GetCord(*node.message, field.descriptor);
  if (payload.size() != size || !IsOwnPayload(payload) || !IsUnshared(payload)) return {};
  if (reinterpret_cast<uintptr_t>(payload.Flatten().data()) % kPayloadAlignment != 0) return {};
  return payload;
}

// As Refill, where `write` gets the node and its payload's bytes. Nothing if they cannot be reused.
template <class Write>
std::optional<tfn_result> TryInPlace(tfn_handle message, CallName call, const Layout& layout,
                                     Write&& write) {
  return WithLock([&]() -> std::optional<tfn_result> {
    Node& node = TensorToFill(message, call, layout, 0);
    absl::Cord content = ReusablePayload(node, layout.bytes);
    if (content.empty()) return std::nullopt;
    NoteWork(content.size());
    return Refill(node, call, layout, content,
                  [&] { return write(node, const_cast<char*>(content.Flatten().data())); });
  });
}

// The slow part, copying into new memory, needs no lock.
void SetFromSource(tfn_handle message, const Layout& layout, SourceBytes& source, bool is_copied) {
  if (source.view() != 0) {
    absl::Cord filled = WithLock([&] { return ViewOf(source.view()).payload(); });
    layout.RequireContent(filled.Flatten());
    return SetNumbers(message, kSetTensor, layout, filled, true);
  }
  const absl::string_view bytes = source.bytes();
  layout.RequireContent(bytes);
  const auto copy = [&](Node&, char* data) {
    std::memmove(data, bytes.data(), bytes.size());  // they may be the tensor's own
    CountCopy(bytes.size());
    return TFN_OK;
  };
  if (is_copied && TryInPlace(message, kSetTensor, layout, copy)) return;
  SetNumbers(message, kSetTensor, layout, source.Payload(bytes), source.has_writers());
}

void SetStrings(tfn_handle message, const Layout& layout, absl::string_view bytes) {
  Strings strings(layout, bytes);
  if (strings.count() > 0 && WithLock([&] { return Readable(message).arena() == nullptr; }))
    strings.Allocate();
  WithLock([&] {
    Node& node = TensorToFill(message, kSetTensor, layout,
                              kMessageOverhead * strings.count() + bytes.size());
    Refill(node, kSetTensor, layout, {}, [&] {
      if (strings.count() > 0) strings.AddTo(*node.message);
      return TFN_OK;
    });
  });
}

}  // namespace

void SetNumbers(tfn_handle message, CallName call, const Layout& layout, const absl::Cord& content,
                bool has_writers) {
  WithLock([&] {
    Node& node = TensorToFill(message, call, layout, content.size() / kMessageOverhead);
    Refill(node, call, layout, content, [&] {
      if (has_writers) node.tree().has_writers = true;
      return TFN_OK;
    });
  });
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims,
                                  int32_t rank, const tfn_source* source, int32_t origin) {
  SourceBytes input(source, origin);
  const auto body = [&] {
    const Layout layout = CheckedLayout(dtype, dims, rank);
    const bool is_copied = source != nullptr && source->release == nullptr;
    layout.is_string() ? SetStrings(message, layout, input.bytes())
                       : SetFromSource(message, layout, input, is_copied);
    return TFN_OK;
  };
  return Guarded(body, "tfn_tensor_set");
}

tfn_result tfn_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims, int32_t rank,
                          const tfn_source* source) {
  return tfn_private_tensor_set(message, dtype, dims, rank, source, TFN_PRIVATE_AS_ASKED);
}

tfn_result tfn_tensor_adopt(tfn_handle message, int32_t dtype, const int64_t* dims, int32_t rank,
                            const tfn_source* source) {
  SourceBytes input(source);
  return Guarded([&] {
    const Layout layout = CheckedLayout(dtype, dims, rank);
    if (layout.is_string()) Fail(TFN_BAD_TENSOR, "a DT_STRING tensor cannot take bytes over");
    layout.RequireContent(input.bytes());
    SetNumbers(message, kSetTensor, layout, input.GiveAway(), false);
    return TFN_OK;
  });
}

tfn_handle tfn_tensor_allocate(tfn_handle message, int32_t dtype, const int64_t* dims,
                               int32_t rank) {
  return Guarded([&] {
    const Layout layout = CheckedLayout(dtype, dims, rank);
    if (layout.is_string()) Fail(TFN_BAD_TENSOR, "a DT_STRING tensor has no writable view");
    layout.RequireSize();
    static constexpr CallName kCall("allocate()", "AllocateTensor()");
    const auto view_of = [&](Node& node) {
      return NewHandle(*(layout.bytes == 0 ? MakeRef<View>(nullptr, 0, true) : ViewInPlace(node)));
    };
    const auto clear = [&](Node& node, char* data) {
      std::memset(data, 0, layout.bytes);
      return view_of(node);
    };
    if (const auto view = TryInPlace(message, kCall, layout, clear)) return *view;
    const absl::Cord content = ZeroedPayload(layout.bytes);
    return WithLock([&] {
      Node& node = TensorToFill(message, kCall, layout, content.size() / kMessageOverhead);
      return Refill(node, kCall, layout, content, [&] { return view_of(node); });
    });
  });
}
