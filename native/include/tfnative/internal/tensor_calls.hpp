// A TensorProto's elements, by its handle. Include tfnative.hpp for them.
#pragma once

#include <vector>

#include "tfnative/internal/handle.hpp"
#include "tfnative/internal/shape.hpp"

// These are dlpack.h's, which may be included before, after or not at all.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace tfnative {
inline namespace v3 {

// Specialize this for an element type of your own, such as Eigen::half.
template <class Element>
inline constexpr int32_t kDataTypeFor = 0;

// The number in TensorFlow's DataType enum.
template <class Element>
constexpr int32_t DataTypeOf() {
  using std::is_same_v;
  constexpr int32_t kNumber = is_same_v<Element, float>      ? 1
                              : is_same_v<Element, double>   ? 2
                              : is_same_v<Element, int32_t>  ? 3
                              : is_same_v<Element, uint8_t>  ? 4
                              : is_same_v<Element, int16_t>  ? 5
                              : is_same_v<Element, int8_t>   ? 6
                              : is_same_v<Element, int64_t>  ? 9
                              : is_same_v<Element, bool>     ? 10
                              : is_same_v<Element, uint16_t> ? 17
                              : is_same_v<Element, uint32_t> ? 22
                              : is_same_v<Element, uint64_t> ? 23
                                                             : kDataTypeFor<Element>;
  static_assert(kNumber != 0, "pass other types as bytes, with their DataType number");
  return kNumber;
}

// A TensorProto's elements, which stay valid while this lives. So a temporary gives no pointer.
class Tensor : public View {
 public:
  // It takes the view over, which was asked for with `view_flags`.
  Tensor(tfn_result view, int32_t dtype, const int64_t* dims, int32_t rank, uint32_t view_flags)
      : View(view), dtype_(dtype), shape_(dims, dims + rank) {
    // A write to a copy that nobody asked for would be lost.
    if ((view_flags & (TFN_WRITABLE | TFN_ALWAYS_COPY)) == 0) RefuseWrites();
  }

  int32_t dtype() const { return dtype_; }
  const std::vector<int64_t>& dims() const& { return shape_.dims(); }
  std::vector<int64_t> dims() const&& { return shape_.dims(); }
  size_t size() const {
    size_t count = 1;
    for (const int64_t dim : dims()) count *= static_cast<size_t>(dim);
    return count;
  }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a temporary gives none
  std::string_view bytes() const& { return View::bytes(); }
  template <class Element>
  const Element* data() const& {
    RequireDtype(DataTypeOf<Element>());
    return reinterpret_cast<const Element*>(bytes().data());
  }
  template <class Element>
  Element* mutable_data() const& {
    RequireDtype(DataTypeOf<Element>());
    return static_cast<Element*>(View::mutable_data());
  }

  // A temporary's pointer would dangle, so give the Tensor a name before you call these.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a temporary gives none
  std::string_view bytes() const&& = delete;
  template <class Element>
  const Element* data() const&& = delete;
  template <class Element>
  Element* mutable_data() const&& = delete;

 private:
  void RequireDtype(int32_t wanted) const {
    if (dtype_ != wanted) throw Error(TFN_BAD_TYPE, "the tensor holds elements of another type");
  }

  int32_t dtype_;
  internal::Shape shape_;
};

namespace internal {

inline constexpr int64_t kMostExpanded = int64_t{1} << 31;
inline constexpr int32_t kStringDtype = 7;

inline Tensor GetTensor(tfn_handle message, uint32_t view_flags, int64_t max_bytes) {
  tfn_tensor tensor;
  const tfn_result view =
      Check(tfn_tensor_get(message, view_flags | TFN_ALIGNED, max_bytes, TFN_MAX_RANK, &tensor));
  return {view, tensor.dtype, tensor.dims, tensor.rank, view_flags};
}

inline Tensor AllocateTensor(tfn_handle message, int32_t dtype, const Dims& dims) {
  return {tfn_tensor_allocate(message, dtype, dims.begin(), dims.rank()), dtype, dims.begin(),
          dims.rank(), TFN_WRITABLE};
}

inline void CopyBytes(tfn_handle message, int32_t dtype, const Dims& dims, std::string_view bytes) {
  const tfn_source source = Borrowed(bytes.data(), bytes.size());
  Check(tfn_tensor_set(message, dtype, dims.begin(), dims.rank(), &source));
}

template <class Element>
void CopyNumbers(tfn_handle message, const Dims& dims, const Element* numbers, size_t count) {
  if (count > SIZE_MAX / sizeof(Element)) Throw(TFN_OVERFLOW, "the count of elements overflows");
  CopyBytes(message, DataTypeOf<Element>(), dims,
            {reinterpret_cast<const char*>(numbers), count * sizeof(Element)});
}

template <class Element>
void AdoptNumbers(tfn_handle message, const Dims& dims, std::vector<Element>&& numbers) {
  auto* kept = new std::vector<Element>(std::move(numbers));
  const auto release = [](void* context) { delete static_cast<std::vector<Element>*>(context); };
  const tfn_source source{kept->data(), kept->size() * sizeof(Element), release, kept, 0, 0};
  Check(tfn_tensor_adopt(message, DataTypeOf<Element>(), dims.begin(), dims.rank(), &source));
}

// An argument: the address of foreign bytes, which may still change unless it is const.
struct Foreign {
  Foreign(void* address) : data(address), may_change(true) {}
  Foreign(const void* address) : data(address) {}
  Foreign(std::nullptr_t) {}

  const void* data = nullptr;
  bool may_change = false;
};

inline void AliasBytes(tfn_handle message, int32_t dtype, const Dims& dims, Foreign bytes,
                       size_t size, std::shared_ptr<const void> owner) {
  if (dtype == kStringDtype) Throw(TFN_BAD_TENSOR, "a DT_STRING tensor cannot alias a buffer");
  tfn_source source = AliasedIfOwned(bytes.data, size, std::move(owner));
  source.may_change = bytes.may_change && source.release != nullptr ? 1 : 0;
  Check(tfn_tensor_set(message, dtype, dims.begin(), dims.rank(), &source));
}

template <class Managed>
constexpr int32_t IsVersioned() {
  constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
  static_assert(kIsVersioned || std::is_same_v<Managed, DLManagedTensor>,
                "DLPack crosses as a DLManagedTensorVersioned or a DLManagedTensor");
  return kIsVersioned ? 1 : 0;
}

template <class Managed>
Managed* ToDLPack(tfn_handle message, uint32_t view_flags) {
  void* managed = nullptr;
  Check(tfn_tensor_to_dlpack(message, view_flags, IsVersioned<Managed>(), &managed));
  return static_cast<Managed*>(managed);
}

template <class Managed>
void FromDLPack(tfn_handle message, Managed* managed, uint32_t view_flags) {
  Check(tfn_tensor_from_dlpack(message, view_flags, IsVersioned<Managed>(), managed));
}

}  // namespace internal
}  // namespace v3
}  // namespace tfnative
