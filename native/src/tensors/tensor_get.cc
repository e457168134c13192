// A TensorProto's elements: a view where the request allows one, else a copy.
#include "tensors/tensor_get.h"

#include <algorithm>

#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/loan.h"
#include "ownership/view.h"
#include "tensor_values.h"
#include "tensors/tensor_decode.h"
#include "values/payload.h"

namespace tfn {
namespace {

Layout ReadLayout(const Node& node, int32_t max_rank, tfn_tensor& tensor) {
  const Field& shape_field = node.type->field(kTensorShape);
  const Field& dim_field = shape_field.child->field(2);
  const Field& size_field = dim_field.child->field(1);
  const proto::Message& shape = node.reflection().GetMessage(*node.message, shape_field.descriptor);
  tensor.dtype = node.reflection().GetEnumValue(*node.message, node.type->field(kDtype).descriptor);
  tensor.rank = ValueCount(shape, dim_field);
  RequireRank(tensor.rank, std::min(max_rank, TFN_MAX_RANK));
  for (int i = 0; i < tensor.rank; ++i) {
    const proto::Message& dim = *FindChild(shape, {dim_field, {i, {}}});
    tensor.dims[i] = size_field.reflection->GetInt64(dim, size_field.descriptor);
  }
  return {tensor.dtype, absl::MakeConstSpan(tensor.dims, tensor.rank)};
}

void RequireTensor(const Node& node) {
  RequireType(node, TensorType(), InCallersWords("as_numpy()", "GetTensor()"));
}

absl::string_view BytesOf(const View& view) {
  return {static_cast<const char*>(view.span().data), view.span().size};
}

class TensorReader {
 public:
  TensorReader(Node& node, const Layout& layout, uint32_t flags, FillLimit fill_limit)
      : node_(node),
        layout_(layout),
        field_(node.type->field(kTensorContent)),
        flags_(flags),
        fill_limit_(fill_limit) {}

  Ref<View> Strings(int64_t& stored) const {
    if (Wants(TFN_WRITABLE)) Fail(TFN_BAD_TENSOR, "a DT_STRING tensor has no writable view");
    if (layout_.count > 0) RequireCopyAllowed("strings are always copied");
    NoteContents(node_);
    return MakeRef<View>(DecodeStrings(layout_, *node_.message, fill_limit_, stored), true);
  }

  Ref<View> Numbers() const {
    if (layout_.count == 0) return MakeRef<View>(nullptr, 0, Wants(TFN_WRITABLE | TFN_ALWAYS_COPY));
    if (!field_.is_cord && ViewTermsOf(node_) == Terms::kCopies)
      RequireCopyAllowed("the host lent it as const, with no owner");
    // This comes first, because the view adds a reference to the payload.
    const bool exclusive = Wants(TFN_WRITABLE) && IsExclusive();
    Ref<View> content = ViewBytes(node_, {field_, {}});
    const absl::string_view bytes = BytesOf(*content);
    if (!bytes.empty()) layout_.RequireContent(bytes);
    const char* obstacle = ObstacleToView(bytes, exclusive);
    if (obstacle == nullptr) return Wants(TFN_WRITABLE) ? ViewInPlace(node_) : std::move(content);

    RequireCopyAllowed(obstacle);
    if (Wants(TFN_WRITABLE) && Wants(TFN_ALIGNED_64) && !field_.is_cord) {
      Fail(TFN_COPY_NEEDED, "cannot align ", layout_.Describe(),
           " to 64 bytes: the host's class holds it in a std::string");
    }
    if (Wants(TFN_WRITABLE) && AllowsWrites(content->payload())) {
      Fail(TFN_COPY_NEEDED, "cannot write to ", layout_.Describe(), " in its buffer: ", obstacle);
    }
    absl::Cord copy = bytes.empty() ? DecodeValues(layout_, *node_.message, fill_limit_)
                                    : DecodeContent(layout_, bytes);
    if (!Wants(TFN_WRITABLE)) return MakeRef<View>(std::move(copy), true);
    const bool decoded = bytes.empty();
    content = {};
    // Other fields change only when their values move, never because a payload was shared.
    Edit edit(CallName("as_numpy(writable=True)", "making a tensor writable"));
    (decoded ? EndTensorValues(edit, node_) : edit.Resizes(node_, field_)).Commit();
    if (decoded) ClearTensorValues(*node_.message);
    node_.reflection().SetString(node_.message, field_.descriptor, copy);
    return ViewInPlace(node_);
  }

 private:
  bool Wants(uint32_t flags) const { return (flags_ & flags) != 0; }

  void RequireCopyAllowed(const char* reason) const {
    if (Wants(TFN_NEVER_COPY))
      Fail(TFN_COPY_NEEDED, "cannot view ", layout_.Describe(), " without a copy: ", reason);
  }

  bool IsExclusive() const {
    if (!field_.is_cord) return true;
    // Only a writable view pins a Cord, and it has made the payload exclusive already.
    if (node_.IsPinned(field_)) return true;
    const absl::Cord payload = node_.reflection().GetCord(*node_.message, field_.descriptor);
    return AllowsWrites(payload) || (IsOwnPayload(payload) && IsUnshared(payload));
  }

  const char* ObstacleToView(absl::string_view bytes, bool exclusive) const {
    if (Wants(TFN_ALWAYS_COPY)) return "a copy was asked for";
    if (bytes.empty()) return "its values are not in tensor_content";
    if (Wants(TFN_WRITABLE) && !exclusive) return "its payload is aliased or shared";
    const auto address = reinterpret_cast<uintptr_t>(bytes.data());
    if (Wants(TFN_ALIGNED_64) && address % kPayloadAlignment != 0)
      return "its payload is not aligned to 64 bytes";
    if (Wants(TFN_ALIGNED) && address % layout_.dtype.alignment != 0)
      return "its payload is not aligned";
    const uint8_t used = layout_.dtype.used_bits;
    if (used != 0xff) NoteWork(bytes.size());
    return used != 0xff && (BitsSetIn(bytes) & ~used) != 0 ? "its elements have unused bits set"
                                                           : nullptr;
  }

  Node& node_;
  const Layout& layout_;
  const Field& field_;
  uint32_t flags_;
  FillLimit fill_limit_;
};

}  // namespace

Ref<View> ViewInPlace(Node& tensor) {
  const Field& field = tensor.type->field(kTensorContent);
  const Ref<View> content = ViewBytes(tensor, {field, {}});
  auto view = field.is_cord ? MakeRef<View>(content->payload(), true)
                            : MakeRef<View>(content->span().data, content->span().size, true);
  tensor.tree().has_writers = true;
  view->Hold(tensor, {field, {}});
  return view;
}

Ref<View> ViewElements(Node& node, uint32_t flags, FillLimit fill_limit, int32_t max_rank,
                       tfn_tensor& tensor) {
  const Layout layout = ReadLayout(node, max_rank, tensor);
  const TensorReader reader(node, layout, flags, fill_limit);
  tensor.stored = layout.count;
  Ref<View> view = layout.is_string() ? reader.Strings(tensor.stored) : reader.Numbers();
  tensor.span = view->span();
  if (fill_limit.stored_only && !layout.is_string())
    tensor.stored = static_cast<int64_t>(view->span().size / layout.dtype.size);
  return view;
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_tensor_get(tfn_handle message, uint32_t view_flags, int64_t max_bytes,
                          int32_t max_rank, tfn_tensor* tensor) {
  return Locked([&] {
    RequireViewFlags(view_flags, kViewFlags, "tfn_tensor_get()");
    Node& node = (view_flags & TFN_WRITABLE) != 0 ? Writable(message) : Readable(message);
    RequireTensor(node);
    return NewHandle(
        *ViewElements(node, view_flags, {max_bytes}, max_rank, Required(tensor, "tensor")));
  });
}

tfn_handle tfn_private_tensor_stored(tfn_handle message, int32_t max_rank, tfn_tensor* tensor) {
  return Locked([&] {
    Node& node = Readable(message);
    RequireTensor(node);
    FillLimit limit;
    limit.stored_only = true;
    return NewHandle(*ViewElements(node, 0, limit, max_rank, Required(tensor, "tensor")));
  });
}
