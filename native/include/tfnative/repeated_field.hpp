// Pointers to repeated fields, with the methods of protobuf's RepeatedField and RepeatedPtrField.
#pragma once

#include <vector>

#include "tfnative/internal/iterators.hpp"
#include "tfnative/span.hpp"

namespace tfnative {

// `Stored` is a number, an enum, std::string or a message class.
template <class Stored>
class RepeatedField {
 public:
  using Const = RepeatedField;
  using value_type = internal::Out<Stored>;
  using const_iterator = internal::ElementIterator<Stored, false>;
  using iterator = const_iterator;
  using size_type = int;

  TFNATIVE_INTERNAL_POINTER(RepeatedField);
  RepeatedField(const Handle& message, int32_t field)
      : message_(internal::Own{tfn_share(message.get(), TFN_CONST_IF_IT_IS)}), field_(field) {}

  const RepeatedField* operator->() const { return this; }
  int size() const { return internal::Size(message_, field_); }
  bool empty() const { return size() == 0; }
  value_type Get(int64_t index) const { return internal::ReadAt<Stored>(message_, field_, index); }
  typename const_iterator::reference at(int64_t index) const { return Get(index); }
  typename const_iterator::reference operator[](int64_t index) const { return Get(index); }

  const_iterator begin() const { return {message_, field_, 0}; }
  const_iterator end() const { return {message_, field_, size()}; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }

  // The field's own array of numbers. The field cannot grow or shrink while the span lives.
  Span<const Stored> AsSpan() const { return SpanOf<const Stored>(0); }

 protected:
  template <class Element>
  Span<Element> SpanOf(uint32_t flags) const {
    static_assert(!std::is_class_v<Stored>, "only numbers are in one array");
    View view(tfn_view(message_.get(), field_, nullptr, flags));
    const auto count = static_cast<int64_t>(view.bytes().size() / sizeof(Stored));
    return {std::move(view), {count}};
  }

  internal::Shared message_;
  int32_t field_ = 0;
};

template <class Stored>
class MutableRepeatedField : public RepeatedField<Stored> {
  using Base = RepeatedField<Stored>;
  using Base::field_;
  using Base::message_;

 public:
  using iterator = internal::ElementIterator<Stored, true>;

  TFNATIVE_INTERNAL_POINTER(MutableRepeatedField);
  using Base::Base;

  using Base::operator->;
  MutableRepeatedField* operator->() { return this; }
  internal::Target<MutableRepeatedField> operator*() {
    return internal::Target<MutableRepeatedField>(*this);
  }
  const Base& operator*() const { return *this; }

  using Base::at;
  using Base::begin;
  using Base::end;
  using Base::operator[];
  iterator begin() { return {message_, field_, 0}; }
  iterator end() { return {message_, field_, this->size()}; }
  internal::Mutable<Stored> Mutable(int64_t index) {
    return internal::MutableAt<Stored>(message_, field_, index);
  }
  internal::Reference<Stored> at(int64_t index) {
    return internal::Reference<Stored>(Mutable(index));
  }
  internal::Reference<Stored> operator[](int64_t index) { return at(index); }
  void Set(int64_t index, internal::In<Stored> given) {
    internal::WriteAt(message_, field_, index, given.value);
  }

  internal::Mutable<Stored> Add() { return internal::AddEmpty<Stored>(message_, field_); }
  void Add(internal::In<Stored> given) { internal::Append(message_, field_, given.value); }
  // In one call: if a value is refused, none is added.
  template <class Iterator, class Given = typename std::iterator_traits<Iterator>::value_type>
  void Add(Iterator first, Iterator last) {
    if constexpr (IsArray<Iterator>()) {
      if (first == last) return;
      Check(tfn_append_numbers(message_.get(), field_, &*first,
                               static_cast<size_t>(last - first) * sizeof(Stored)));
    } else {
      Splice(TFN_END, 0, first, last);
    }
  }
  template <class Iterator>
  void Assign(Iterator first, Iterator last) {
    Splice(0, this->size(), first, last);
  }
  void CopyFrom(const Base& other) { Assign(other.begin(), other.end()); }
  void MergeFrom(const Base& other) { Add(other.begin(), other.end()); }
  // Adding takes constant time on average without this, so it only keeps ported code compiling.
  void Reserve(int64_t) {}
  void Resize(int64_t size, internal::In<Stored> filler) {
    const int before = this->size();
    if (size <= before) return Truncate(size);
    const std::vector<tfn_value> added(static_cast<size_t>(internal::Narrowed<int>(size) - before),
                                       filler.value);
    Check(tfn_splice(message_.get(), field_, TFN_END, 0, added.data(), added.size()));
  }

  void Clear() { internal::Clear(message_, field_); }
  void DeleteSubrange(int64_t start, int64_t count) {
    if (start == TFN_END) internal::Throw(TFN_BAD_INDEX, "there is no element at index -1");
    Check(tfn_splice(message_.get(), field_, start, count, nullptr, 0));
  }
  void RemoveLast() { DeleteSubrange(this->size() - 1, 1); }
  void Truncate(int64_t size) { DeleteSubrange(size, this->size() - size); }
  template <class Iterator>
  iterator erase(const Iterator& first, const Iterator& last) {
    DeleteSubrange(first.index(), last - first);
    return {message_, field_, first.index()};
  }
  template <class Iterator>
  iterator erase(const Iterator& position) {
    return erase(position, position + 1);
  }

  void SwapElements(int64_t first, int64_t second) {
    Check(tfn_swap_elements(message_.get(), field_, first, second));
  }
  // By copying, so pointers to the elements go stale.
  void Swap(MutableRepeatedField other) {
    std::vector<Stored> ours;
    for (const auto& element : std::as_const(*this)) {
      if constexpr (internal::kIsMessage<Stored>) {
        ours.push_back(element.Clone());
      } else {
        ours.push_back(element);
      }
    }
    other.DeleteSubrange(0, 0);  // it must be writable before this one changes
    CopyFrom(other);
    other.Assign(ours.begin(), ours.end());
  }

  // For float, double and the fixed-width integers.
  Span<Stored> AsMutableSpan() { return this->template SpanOf<Stored>(TFN_WRITABLE); }

 private:
  template <class Iterator>
  static constexpr bool IsArray() {
    if constexpr (std::is_class_v<Stored> || std::is_same_v<Stored, bool>) {
      return false;
    } else {
      return std::is_convertible_v<Iterator, const Stored*> ||
             std::is_convertible_v<Iterator, typename std::vector<Stored>::const_iterator>;
    }
  }

  template <class Iterator>
  void Splice(int64_t start, int64_t removed, Iterator first, Iterator last) {
    std::vector<tfn_value> values;
    // An iterator may give temporaries, which have to last until the call.
    std::vector<std::conditional_t<std::is_class_v<Stored>, internal::Out<Stored>, char>> held;
    for (; first != last; ++first) {
      if constexpr (internal::kIsText<Stored>) {
        held.emplace_back(internal::Text(*first).view());
      } else if constexpr (internal::kIsMessage<Stored>) {
        held.push_back(*first);
      } else {
        values.push_back(internal::Number<Stored>(*first).value);
      }
    }
    if constexpr (std::is_class_v<Stored>) {
      for (const auto& element : held) values.push_back(internal::In<Stored>(element).value);
    }
    Check(tfn_splice(message_.get(), field_, start, removed, values.data(), values.size()));
  }
};

}  // namespace tfnative
