// What TensorProto has beyond its accessors.
#pragma once

#include <complex>
#include <cstring>

#include "tfnative/internal/message.hpp"

namespace tfnative {
inline namespace v3 {

template <>
inline constexpr int32_t kDataTypeFor<std::string_view> = internal::kStringDtype;
template <>
inline constexpr int32_t kDataTypeFor<std::complex<float>> = 8;
template <>
inline constexpr int32_t kDataTypeFor<std::complex<double>> = 18;

namespace internal {

template <class Enum>
void RequireDtype(Enum found, int32_t wanted) {
  if (found == wanted) return;
  const EnumNames& names = NamesOf<Enum>();
  const std::string& name = names.Name(found);
  Throw(TFN_BAD_TYPE, "the tensor holds " + (name.empty() ? "an unknown dtype" : name) + ", not " +
                          names.Name(wanted));
}

// See tfn_tensor for the layout.
inline std::vector<std::string_view> SplitStrings(const tfn_tensor& tensor) {
  const auto* offsets = static_cast<const int64_t*>(tensor.span.data);
  const auto* text = reinterpret_cast<const char*>(offsets + tensor.stored + 1);
  std::vector<std::string_view> strings;
  strings.reserve(static_cast<size_t>(tensor.stored));
  for (int64_t i = 0; i < tensor.stored; ++i)
    strings.emplace_back(text + offsets[i], static_cast<size_t>(offsets[i + 1] - offsets[i]));
  size_t count = 1;
  for (int32_t axis = 0; axis < tensor.rank; ++axis)
    count *= static_cast<size_t>(tensor.dims[axis]);
  strings.resize(count, strings.empty() ? std::string_view() : strings.back());
  return strings;
}

template <class Strings>
std::string JoinStrings(const Strings* strings, size_t count) {
  std::string joined((count + 1) * sizeof(int64_t), '\0');
  int64_t end = 0;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view text = Text(strings[i]).view();
    joined += text;
    end += static_cast<int64_t>(text.size());
    std::memcpy(&joined[(i + 1) * sizeof end], &end, sizeof end);
  }
  return joined;
}

// `dtype` is the one that the tensor has, so that a wrong type is refused before any copy.
template <class Element, class Enum>
Span<Element> SpanOf(tfn_handle message, Enum dtype, uint32_t view_flags, int64_t max_bytes) {
  static_assert(!std::is_same_v<Element, std::string_view>, "strings are set with SetTensor()");
  constexpr int32_t kDtype = DataTypeOf<std::remove_const_t<Element>>();
  RequireDtype(dtype, kDtype);
  view_flags &= ~uint32_t{TFN_WRITABLE};
  view_flags |= TFN_ALIGNED | (std::is_const_v<Element> ? 0 : TFN_WRITABLE);
  tfn_tensor tensor;
  View view(tfn_tensor_get(message, view_flags, max_bytes, TFN_MAX_RANK, &tensor));
  RequireDtype(static_cast<Enum>(tensor.dtype), kDtype);  // another thread may have set it
  Shape shape(tensor.dims, tensor.dims + tensor.rank);
  if constexpr (std::is_same_v<Element, const std::string_view>) {
    return {std::move(view), std::move(shape), SplitStrings(tensor)};
  } else {
    return {std::move(view), std::move(shape)};
  }
}

template <class Element>
Span<Element> AllocateSpan(tfn_handle message, const Dims& shape) {
  return {View(tfn_tensor_allocate(message, DataTypeOf<Element>(), shape.begin(), shape.rank())),
          Shape(shape.begin(), shape.end())};
}

template <class Element>
void CopyElements(tfn_handle message, const Dims& shape, const Element* elements, size_t count) {
  if constexpr (std::is_convertible_v<const Element&, Text>) {
    size_t wanted = 1;
    for (const int64_t size : shape) wanted *= static_cast<size_t>(size);
    if (count != wanted)
      Throw(TFN_BAD_TENSOR, std::to_string(count) + " strings do not fill the shape");
    CopyBytes(message, kStringDtype, shape, JoinStrings(elements, count));
  } else {
    CopyNumbers(message, shape, elements, count);
  }
}

// Only an rvalue of numbers is taken over. The library makes, and so counts, any other copy.
template <class Vector>
void SetFromVector(tfn_handle message, const Dims& shape, Vector&& elements) {
  using Element = typename std::decay_t<Vector>::value_type;
  if constexpr (std::is_same_v<Element, bool>) {
    CopyBytes(message, DataTypeOf<bool>(), shape, std::string(elements.begin(), elements.end()));
  } else if constexpr (std::is_reference_v<Vector> || std::is_convertible_v<const Element&, Text>) {
    CopyElements(message, shape, elements.data(), elements.size());
  } else {
    AdoptNumbers(message, shape, std::forward<Vector>(elements));
  }
}

template <class Class, class Base>
class TensorReader : public Reader<Class, Base> {
 public:
  // Gives the elements as TensorFlow decodes them: the payload itself if it is aligned, else a
  // copy. TFN_ALIGNED_64 asks for 64 bytes of alignment, and TFN_NEVER_COPY throws instead of
  // copying. Strings are std::string_view.
  template <class Element>
  Span<const Element> AsSpan(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) const {
    return SpanOf<const Element>(this->TfnativeHandle(), this->TfnativeDtype(), view_flags,
                                 max_bytes);
  }
  // For a dtype that is known only at run time. This and the next are as in Message.
  Tensor GetTensor(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) const {
    return this->Untyped().GetTensor(view_flags, max_bytes);
  }
  template <class Managed = DLManagedTensorVersioned>
  [[nodiscard]] Managed* ToDLPack(uint32_t view_flags = 0) const {
    return this->Untyped().template ToDLPack<Managed>(view_flags);
  }

 protected:
  auto TfnativeDtype() const {
    using DataType = decltype(std::declval<Class>().dtype());
    return Read<DataType>(this->TfnativeHandle(), Class::kDtypeFieldNumber);
  }
};

template <class Class, class Base>
class TensorWriter : public Writer<Class, Base> {
 public:
  // Gives the tensor's own storage, which cannot be replaced while the span lives. A payload that
  // is shared is first copied, and the values of a *_val field move to tensor_content.
  template <class Element>
  Span<Element> AsMutableSpan(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) {
    return SpanOf<Element>(this->TfnativeHandle(), this->TfnativeDtype(), view_flags, max_bytes);
  }
  // Sets the tensor to zeros that are aligned to 64 bytes, and gives a mutable span of them.
  template <class Element>
  Span<Element> AllocateTensor(const Dims& shape) {
    return AllocateSpan<Element>(this->TfnativeHandle(), shape);
  }
  using Base::GetTensor;
  Tensor GetTensor(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) {
    return internal::GetTensor(this->TfnativeHandle(), view_flags, max_bytes);
  }

  // These two copy the elements.
  template <class Element>
  void SetTensor(const Dims& shape, const Element* elements, size_t count) {
    CopyElements(this->TfnativeHandle(), shape, elements, count);
  }
  template <class Element>
  void SetTensor(const Dims& shape, const std::vector<Element>& elements) {
    SetFromVector(this->TfnativeHandle(), shape, elements);
  }
  // Takes a vector of numbers over.
  template <class Element>
  void SetTensor(const Dims& shape, std::vector<Element>&& elements) {
    SetFromVector(this->TfnativeHandle(), shape, std::move(elements));
  }

  // The rest are as in Message.
  void SetTensor(int32_t dtype, const Dims& shape, Foreign data, size_t size,
                 std::shared_ptr<const void> owner) {
    AliasBytes(this->TfnativeHandle(), dtype, shape, data, size, std::move(owner));
  }
  using Base::ToDLPack;
  template <class Managed = DLManagedTensorVersioned>
  [[nodiscard]] Managed* ToDLPack(uint32_t view_flags = 0) {
    return internal::ToDLPack<Managed>(this->TfnativeHandle(), view_flags);
  }
  template <class Managed>
  void FromDLPack(Managed* tensor, uint32_t view_flags = 0) {
    internal::FromDLPack(this->TfnativeHandle(), tensor, view_flags);
  }
};

}  // namespace internal
}  // namespace v3
}  // namespace tfnative
