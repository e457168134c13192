// Typed elements with a shape, which stay valid while the span lives.
#pragma once

#include <array>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tfnative/tfnative.hpp"

namespace tfnative {
inline namespace v3 {

// An element that C++17 has no type for, as its bits. One of under 8 bits is in a byte's low end.
template <class Storage, int32_t kDataType>
struct Bits {
  Storage bits;
};
template <class Storage, int32_t kDataType>
inline constexpr int32_t kDataTypeFor<Bits<Storage, kDataType>> = kDataType;

using QInt8 = Bits<int8_t, 11>;
using QUInt8 = Bits<uint8_t, 12>;
using QInt32 = Bits<int32_t, 13>;
using BFloat16 = Bits<uint16_t, 14>;
using QInt16 = Bits<int16_t, 15>;
using QUInt16 = Bits<uint16_t, 16>;
using Half = Bits<uint16_t, 19>;
using Float8E5M2 = Bits<uint8_t, 24>;
using Float8E4M3FN = Bits<uint8_t, 25>;
using Float8E4M3FNUZ = Bits<uint8_t, 26>;
using Float8E4M3B11FNUZ = Bits<uint8_t, 27>;
using Float8E5M2FNUZ = Bits<uint8_t, 28>;
using Int4 = Bits<uint8_t, 29>;
using UInt4 = Bits<uint8_t, 30>;
using Int2 = Bits<uint8_t, 31>;
using UInt2 = Bits<uint8_t, 32>;
using Float4E2M1FN = Bits<uint8_t, 33>;

// A temporary gives no pointer and no reference, because they would outlive it.
template <class Element>
class Span {
 public:
  using value_type = std::remove_const_t<Element>;

  Span(View view, internal::Shape shape)
      : shape_(std::move(shape)), size_(view.bytes().size() / sizeof(Element)) {
    if constexpr (std::is_const_v<Element>) {
      data_ = reinterpret_cast<Element*>(view.bytes().data());
    } else {
      data_ = static_cast<Element*>(view.mutable_data());
    }
    view_ = std::move(view);
  }
  // Makes a span over memory that is not the library's, such as a NumPy array's.
  Span(Element* elements, internal::Shape shape, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)), shape_(std::move(shape)), size_(1), data_(elements) {
    for (const int64_t dim : shape_.dims()) size_ *= static_cast<size_t>(dim);
  }
  // Makes a span of strings, which point into the view.
  Span(View view, internal::Shape shape, std::vector<std::string_view> strings)
      : view_(std::move(view)),
        shape_(std::move(shape)),
        strings_(std::move(strings)),
        size_(strings_.size()),
        data_(strings_.data()) {}
  Span(Span&& other) noexcept
      : view_(std::move(other.view_)),
        owner_(std::move(other.owner_)),
        shape_(std::move(other.shape_)),
        strings_(std::move(other.strings_)),
        size_(std::exchange(other.size_, 0)),
        data_(std::exchange(other.data_, nullptr)) {}
  Span& operator=(Span&& other) & noexcept {
    Span taken(std::move(other));
    std::swap(view_, taken.view_);
    owner_.swap(taken.owner_);
    shape_ = std::move(taken.shape_);
    strings_.swap(taken.strings_);
    size_ = taken.size_;
    data_ = taken.data_;
    return *this;
  }

  const std::vector<int64_t>& shape() const& { return shape_.dims(); }
  std::vector<int64_t> shape() const&& { return shape_.dims(); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  Element* data() const& { return data_; }
  Element* begin() const& { return data_; }
  Element* end() const& { return data_ + size_; }
  // Gives the element at a position in C order, which is not checked.
  Element& operator[](size_t index) const& { return data_[index]; }
  // Gives the element at one index for each dimension. The indexes are checked.
  template <class... Indexes>
  Element& at(Indexes... indexes) const& {
    static_assert((std::is_integral_v<Indexes> && ...), "an index is an integer");
    const std::array<int64_t, sizeof...(Indexes)> given{static_cast<int64_t>(indexes)...};
    bool fits = given.size() == shape().size() && size_ > 0;
    int64_t offset = 0;
    for (size_t axis = 0; fits && axis != given.size(); ++axis) {
      fits = given[axis] >= 0 && given[axis] < shape()[axis];
      if (fits) offset = offset * shape()[axis] + given[axis];
    }
    if (!fits) internal::Throw(TFN_BAD_INDEX, "the index is out of range for the span's shape");
    return data_[offset];
  }

  Element* data() const&& = delete;
  Element* begin() const&& = delete;
  Element* end() const&& = delete;
  auto operator[](size_t index)
      const&& -> std::conditional_t<std::is_class_v<Element>, const value_type, value_type> {
    static_assert(!std::is_same_v<value_type, std::string_view>, "name the span first");
    return data_[index];
  }
  template <class... Indexes>
  auto at(Indexes... indexes)
      const&& -> std::conditional_t<std::is_class_v<Element>, const value_type, value_type> {
    static_assert(!std::is_same_v<value_type, std::string_view>, "name the span first");
    return at(indexes...);
  }

  // Gives an owner that keeps the elements valid, as the span does.
  std::shared_ptr<const void> TfnativeOwner() const {
    return view_ ? std::make_shared<Handle>(tfn_share(view_.get(), 0)) : owner_;
  }

 private:
  Handle view_;
  std::shared_ptr<const void> owner_;
  internal::Shape shape_;
  std::vector<std::string_view> strings_;
  size_t size_;
  Element* data_ = nullptr;
};

}  // namespace v3
}  // namespace tfnative
