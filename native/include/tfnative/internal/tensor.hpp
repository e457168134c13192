// What TensorProto has beyond its accessors.
#pragma once

#include <complex>
#include <cstring>

#include "tfnative/internal/message.hpp"

namespace tfnative {

template <>
inline constexpr int32_t kDataTypeFor<std::string_view> = 7;
template <>
inline constexpr int32_t kDataTypeFor<std::complex<float>> = 8;
template <>
inline constexpr int32_t kDataTypeFor<std::complex<double>> = 18;

namespace internal {

inline constexpr int64_t kMostExpanded = int64_t{1} << 31;

template <class Enum>
void RequireDtype(Enum found, int32_t wanted) {
  if (found == wanted) return;
  const EnumNames& names = NamesOf<Enum>("tensorflow.DataType");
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

template <class Class, class Base>
class TensorReader : public Reader<Class, Base> {
 public:
  // The elements as TensorFlow decodes them: the payload itself if it is aligned, else a copy.
  // TFN_NEVER_COPY throws instead of copying. Strings are std::string_view.
  template <class Element>
  Span<const Element> AsSpan(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) const {
    return SpanOf<const Element>(view_flags & ~uint32_t{TFN_WRITABLE}, max_bytes);
  }
  // For a dtype that is known only at run time. It is as in Message.
  Tensor GetTensor(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) const {
    return this->Untyped().GetTensor(view_flags, max_bytes);
  }

 protected:
  template <class Element>
  Span<Element> SpanOf(uint32_t view_flags, int64_t max_bytes) const {
    constexpr int32_t kDtype = DataTypeOf<std::remove_const_t<Element>>();
    const auto dtype = Read<decltype(std::declval<Class>().dtype())>(this->TfnativeHandle(), 1);
    RequireDtype(dtype, kDtype);
    tfn_tensor tensor;
    View view(
        tfn_tensor_get(this->TfnativeHandle(), view_flags | TFN_ALIGNED, max_bytes, TFN_MAX_RANK, &tensor));
    RequireDtype(static_cast<decltype(dtype)>(tensor.dtype),
                 kDtype);  // another thread may have set it
    std::vector<int64_t> shape(tensor.dims, tensor.dims + tensor.rank);
    if constexpr (std::is_same_v<Element, const std::string_view>) {
      return {std::move(view), std::move(shape), SplitStrings(tensor)};
    } else {
      return {std::move(view), std::move(shape)};
    }
  }
};

template <class Class, class Base>
class TensorWriter : public Writer<Class, Base> {
 public:
  // The tensor's own storage, which cannot be replaced while the span lives. A payload that is
  // shared is first copied, and the values of a *_val field move to tensor_content.
  template <class Element>
  Span<Element> AsMutableSpan(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) {
    static_assert(!std::is_same_v<Element, std::string_view>, "strings are set with SetTensor()");
    return this->template SpanOf<Element>(view_flags | TFN_WRITABLE, max_bytes);
  }
  // The same, of new zeros.
  template <class Element>
  Span<Element> AllocateTensor(const std::vector<int64_t>& shape) {
    const auto rank = static_cast<int32_t>(shape.size());
    return {View(tfn_tensor_allocate(this->TfnativeHandle(), DataTypeOf<Element>(), shape.data(), rank)),
            shape};
  }
  using Base::GetTensor;
  Tensor GetTensor(uint32_t view_flags = 0, int64_t max_bytes = kMostExpanded) {
    return this->Untyped().GetTensor(view_flags, max_bytes);
  }

  // Copies the elements.
  template <class Element>
  void SetTensor(const std::vector<int64_t>& shape, const Element* elements, size_t count) {
    if constexpr (std::is_convertible_v<const Element&, Text>) {
      size_t wanted = 1;
      for (const int64_t size : shape) wanted *= static_cast<size_t>(size);
      if (count != wanted)
        Throw(TFN_BAD_TENSOR, std::to_string(count) + " strings do not fill the shape");
      this->Untyped().SetTensor(DataTypeOf<std::string_view>(), shape,
                                JoinStrings(elements, count));
    } else {
      const std::string_view bytes(reinterpret_cast<const char*>(elements),
                                   count * sizeof(Element));
      this->Untyped().SetTensor(DataTypeOf<Element>(), shape, bytes);
    }
  }
  // Takes a vector of numbers over.
  template <class Element>
  void SetTensor(const std::vector<int64_t>& shape, std::vector<Element> elements) {
    if constexpr (std::is_same_v<Element, bool>) {
      this->Untyped().SetTensor(DataTypeOf<bool>(), shape,
                                std::string(elements.begin(), elements.end()));
    } else if constexpr (std::is_convertible_v<const Element&, Text>) {
      SetTensor(shape, elements.data(), elements.size());
    } else {
      this->Untyped().SetTensor(shape, std::move(elements));
    }
  }
};

}  // namespace internal
}  // namespace tfnative
