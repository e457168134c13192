// Tensors to and from DLPack, by the rules of tfnative/_tensors/protocols.py.
#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "base/accounting.h"
#include "ownership/handle.h"
#include "tensors/dlpack_abi.h"
#include "tensors/tensor_get.h"
#include "tensors/tensor_set.h"
#include "values/payload.h"

namespace tfn::dlpack {
namespace {

constexpr int64_t kMostExpanded = int64_t{1} << 31;

struct Export {
  Versioned versioned{};
  Unversioned unversioned{};
  std::vector<int64_t> shape, strides;
  tfn_handle view = 0;
};

template <class Managed>
void DeleteExport(Managed* managed) {
  const std::unique_ptr<Export> exported(static_cast<Export*>(managed->context));
  tfn_release(exported->view);
}

const ElementType& ElementTypeOf(const Node& node) {
  const int32_t dtype =
      node.reflection().GetEnumValue(*node.message, node.type->field(kDtype).descriptor);
  for (const ElementType& type : kElementTypes) {
    if (type.dtype == dtype) return type;
  }
  Fail(TFN_BAD_TENSOR, "DLPack cannot carry a tensor of ", DtypeName(dtype));
}

// Some consumers write regardless of flags, so only TFN_NEVER_COPY exports read-only memory.
Ref<View> ElementsToExport(tfn_handle message, uint32_t flags, tfn_tensor& tensor,
                           uint64_t& dlpack_flags) {
  const auto view = [&](Node& node, uint32_t more) {
    return ViewElements(node, flags | more | TFN_ALIGNED, {kMostExpanded}, TFN_MAX_RANK, tensor);
  };
  if ((flags & TFN_ALWAYS_COPY) == 0 && (FlagsOf(message) & TFN_CONST) == 0) {
    Node& node = Writable(message);
    // A payload may move to storage of the tensor's own, but values stay in their field.
    const bool may_move = ValueCount(*node.message, node.type->field(kTensorContent)) > 0;
    try {
      return view(node, may_move ? TFN_WRITABLE : TFN_WRITABLE | TFN_NEVER_COPY);
    } catch (const Error& error) {
      if (error.status != TFN_COPY_NEEDED) throw;
    }
  }
  const bool is_copied = (flags & TFN_NEVER_COPY) == 0;
  Ref<View> elements = view(Readable(message), is_copied ? TFN_ALWAYS_COPY : 0);
  dlpack_flags = is_copied ? kIsCopied : tensor.span.size > 0 ? kReadOnly : 0;
  return elements;
}

void* ExportTensor(tfn_handle message, uint32_t flags, bool is_versioned) {
  RequireViewFlags(flags, TFN_ALWAYS_COPY | TFN_NEVER_COPY | TFN_ALIGNED | TFN_ALIGNED_64,
                   "DLPack");
  RequireType(Readable(message), TensorType(), "ToDLPack()");
  const ElementType& type = ElementTypeOf(Readable(message));
  tfn_tensor elements;
  uint64_t dlpack_flags = 0;
  const Ref<View> view = ElementsToExport(message, flags, elements, dlpack_flags);
  if (dlpack_flags == kReadOnly && !is_versioned) {
    Fail(TFN_COPY_NEEDED,
         "TFN_NEVER_COPY would share read-only memory, which only a DLManagedTensorVersioned can "
         "say");
  }
  auto made = std::make_unique<Export>();
  made->shape.assign(elements.dims, elements.dims + elements.rank);
  made->strides.assign(elements.rank, 1);
  for (int axis = elements.rank - 1; axis > 0 && elements.span.size > 0; --axis)
    made->strides[axis - 1] = made->strides[axis] * made->shape[axis];
  const Tensor tensor{
      elements.span.data,   kCpu, 0, elements.rank, type.code, type.bits, 1, made->shape.data(),
      made->strides.data(), 0};
  made->versioned = {1, 1, made.get(), DeleteExport<Versioned>, dlpack_flags, tensor};
  made->unversioned = {tensor, made.get(), DeleteExport<Unversioned>};
  made->view = NewHandle(*view);
  Export& given = *made.release();
  return is_versioned ? static_cast<void*>(&given.versioned) : &given.unversioned;
}

template <class Managed>
void CallDeleter(void* given) {
  auto* managed = static_cast<Managed*>(given);
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

Layout LayoutOf(const Tensor& tensor) {
  const int32_t device = tensor.device_type;
  if (device != kCpu && device != kCudaHost && device != kRocmHost)
    Fail(TFN_BAD_TENSOR, "the DLPack tensor is on a device of type ", device,
         ", not in CPU memory");
  const auto* type = std::find_if(
      std::begin(kElementTypes), std::end(kElementTypes),
      [&](const ElementType& one) { return one.code == tensor.code && one.bits == tensor.bits; });
  if (type == std::end(kElementTypes) || tensor.lanes != 1) {
    Fail(TFN_BAD_TENSOR, "no dtype has DLPack's type code ", +tensor.code, " with ", +tensor.bits,
         " bits and ", tensor.lanes, " lanes");
  }
  const Layout layout = CheckedLayout(type->dtype, tensor.shape, tensor.rank);
  layout.RequireSize();
  if (layout.count > 0) Required(static_cast<const char*>(tensor.data), "data");
  return layout;
}

// The elements, as runs that each lie in one piece: one for each index of the outer axes.
class Runs {
 public:
  Runs(const Tensor& tensor, const Layout& layout)
      : tensor_(tensor), item_(layout.dtype.size), run_(layout.bytes) {
    if (tensor.strides == nullptr || layout.count == 0) return;
    int64_t count = 1;
    for (outer_ = tensor.rank; outer_ > 0; count *= tensor.shape[--outer_]) {
      if (tensor.shape[outer_ - 1] != 1 && tensor.strides[outer_ - 1] != count) break;
    }
    run_ = count * item_;
  }

  bool is_one() const { return outer_ == 0; }
  absl::string_view first() const {
    if (run_ == 0) return "";
    return {static_cast<const char*>(tensor_.data) + tensor_.byte_offset, run_};
  }
  void CopyTo(char* target) const { Copy(0, first().begin(), target); }

 private:
  void Copy(int axis, const char* source, char*& target) const {
    if (axis == outer_) {
      target = std::copy_n(source, run_, target);
      return;
    }
    for (int64_t index = 0; index < tensor_.shape[axis]; ++index)
      Copy(axis + 1, source + index * tensor_.strides[axis] * item_, target);
  }

  const Tensor& tensor_;
  int64_t item_;
  size_t run_;
  int outer_ = 0;
};

// One of our own exports may pin the message that takes it, which could then never be freed. So its
// payload is shared, and the export itself goes.
template <class Managed>
std::optional<absl::Cord> OwnPart(const Managed& managed, absl::string_view bytes) {
  if (managed.deleter != DeleteExport<Managed>) return std::nullopt;
  const tfn_handle view = static_cast<const Export*>(managed.context)->view;
  const absl::Cord payload = WithLock([&] { return ViewOf(view).payload(); });
  const absl::string_view whole = payload.TryFlat().value_or("");
  const size_t offset =
      reinterpret_cast<uintptr_t>(bytes.data()) - reinterpret_cast<uintptr_t>(whole.data());
  if (offset > whole.size() || bytes.size() > whole.size() - offset) return CopyToPayload(bytes);
  return bytes.size() == whole.size() ? payload : AliasOfPart(payload, offset, bytes.size());
}

template <class Managed>
void ImportTensor(tfn_handle message, uint32_t flags, Managed* given) {
  constexpr bool kIsVersioned = std::is_same_v<Managed, Versioned>;
  // The producer may go on writing to its memory, unless that is a copy for us.
  bool may_change = true;
  if constexpr (kIsVersioned)
    may_change = given == nullptr || given->major != 1 || (given->flags & kIsCopied) == 0;
  const tfn_source source{nullptr, 0, CallDeleter<Managed>, given, may_change ? 1 : 0, 0};
  std::optional<SourceBytes> owner(&source);
  const Managed& managed = Required(given, "managed");
  if constexpr (kIsVersioned) {
    if (managed.major != 1)
      Fail(TFN_BAD_TENSOR, "the tensor is of DLPack ", managed.major, ", not of DLPack 1");
  }
  RequireViewFlags(flags, TFN_ALWAYS_COPY | TFN_NEVER_COPY, "DLPack");
  Layout layout = LayoutOf(managed.tensor);
  const absl::InlinedVector<int64_t, 8> dims(layout.dims.begin(), layout.dims.end());
  layout.dims = dims;  // the producer's go with its tensor
  const Runs runs(managed.tensor, layout);
  absl::Cord content;
  if (runs.is_one() && (flags & TFN_ALWAYS_COPY) == 0) {
    const std::optional<absl::Cord> own = OwnPart(managed, runs.first());
    content = own ? *own : owner->Payload(runs.first());
  } else if ((flags & TFN_NEVER_COPY) != 0) {
    Fail(TFN_COPY_NEEDED, "cannot take ", layout.Describe(),
         " without a copy: its elements are not in C order");
  } else {
    char* data = nullptr;
    content = NewPayload(layout.bytes, &data);
    runs.CopyTo(data);
    CountCopy(layout.bytes);
  }
  owner.reset();
  layout.RequireContent(content.Flatten());
  SetNumbers(message, "FromDLPack()", layout, content, IsMutable(content));
}

}  // namespace
}  // namespace tfn::dlpack

using namespace tfn;

tfn_result tfn_tensor_to_dlpack(tfn_handle message, uint32_t view_flags, int32_t versioned,
                                void** managed) {
  return Locked([&] {
    void*& result = Required(managed, "managed");
    result = dlpack::ExportTensor(message, view_flags, versioned != 0);
    return TFN_OK;
  });
}

tfn_result tfn_tensor_from_dlpack(tfn_handle message, uint32_t view_flags, int32_t versioned,
                                  void* managed) {
  return Guarded([&] {
    versioned != 0
        ? dlpack::ImportTensor(message, view_flags, static_cast<dlpack::Versioned*>(managed))
        : dlpack::ImportTensor(message, view_flags, static_cast<dlpack::Unversioned*>(managed));
    return TFN_OK;
  });
}
