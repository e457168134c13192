// What a Ptr gives for a repeated field: a checked pointer, with the methods of protobuf's
// RepeatedField and RepeatedPtrField. `*` gives that container itself.
#pragma once

#include <vector>

#include "tfnative/protobuf/repeated_field.hpp"
#include "tfnative/ptr.hpp"

namespace tfnative {
inline namespace v3 {

template <class Stored>
class MutableRepeatedField;

// `Stored` is a number, an enum, std::string, Bytes or a message class.
template <class Stored>
class RepeatedField {
 public:
  using Container = std::conditional_t<
      std::is_class_v<Stored>, protobuf::RepeatedPtrField<Stored>,
      protobuf::RepeatedField<std::conditional_t<std::is_enum_v<Stored>, int, Stored>>>;
  using value_type = internal::Plain<Stored>;
  using const_iterator = internal::ElementIterator<Stored, false>;
  using iterator = const_iterator;
  using size_type = int;

  TFNATIVE_INTERNAL_POINTER(RepeatedField);
  RepeatedField(internal::Subject message, int32_t field)
      : message_(internal::Own{tfn_share(message.get(), TFN_CONST_IF_IT_IS)}), field_(field) {}

  const RepeatedField* operator->() const { return this; }
  const Container& operator*() const {
    return internal::ContainerOf<const Container>(message_, field_);
  }
  operator const Container&() const { return **this; }

  int size() const { return internal::Size(message_, field_); }
  bool empty() const { return size() == 0; }
  internal::Out<Stored> Get(int64_t index) const {
    return internal::ReadAt<Stored>(message_, field_, index);
  }
  typename const_iterator::reference at(int64_t index) const { return Get(index); }
  typename const_iterator::reference operator[](int64_t index) const { return Get(index); }

  const_iterator begin() const { return {message_, field_, 0}; }
  const_iterator end() const { return {message_, field_, size()}; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }

  // The field's own array of numbers. The field cannot grow or shrink while the span lives.
  Span<const Stored> AsSpan() const {
    return internal::SpanOfField<const Stored>(message_, field_);
  }
  // Gives that array without pinning it, so the pointer is valid only until the field changes its
  // size.
  auto data() const { return (**this).data(); }

 protected:
  friend class MutableRepeatedField<Stored>;

  internal::Shared message_;
  int32_t field_ = 0;
};

template <class Stored>
class MutableRepeatedField : public RepeatedField<Stored> {
  using Base = RepeatedField<Stored>;
  using Base::field_;
  using Base::message_;

 public:
  using typename Base::Container;
  using iterator = internal::ElementIterator<Stored, true>;

  TFNATIVE_INTERNAL_POINTER(MutableRepeatedField);
  using Base::Base;

  using Base::operator->;
  MutableRepeatedField* operator->() { return this; }
  auto& operator*() const {
    return internal::ContainerOf<internal::PointeeOf<Container, Stored>>(message_, field_);
  }
  template <class Wanted, internal::IfPointerTo<Wanted, Container> = 0>
  operator Wanted*() const {
    return &**this;
  }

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
  // Appends a range in one call. If a value is refused, none is added.
  template <class Iterator, class Given = typename std::iterator_traits<Iterator>::value_type>
  void Add(Iterator first, Iterator last) {
    if constexpr (std::is_class_v<Stored>) {
      Splice(first, last);
    } else {
      internal::AppendNumbers<Stored>(message_, field_, first, last);
    }
  }
  template <class Iterator>
  void Assign(Iterator first, Iterator last) {
    if constexpr (std::is_class_v<Stored>) {
      Splice(first, last, 0, this->size());
    } else {
      const int before = this->size();
      Add(first, last);
      DeleteSubrange(0, before);
    }
  }
  void CopyFrom(const Base& other) {
    Check(tfn_copy_field(message_.get(), field_, other.message_.get(), other.field_));
  }
  void CopyFrom(const Container& other) { CopyFrom(To(other)); }
  void MergeFrom(const Base& other) { Add(other.begin(), other.end()); }
  void MergeFrom(const Container& other) { MergeFrom(To(other)); }
  void Reserve(int64_t count) { Check(tfn_reserve(message_.get(), field_, count)); }
  void Resize(int64_t size, internal::In<Stored> filler) {
    if constexpr (std::is_class_v<Stored>) {
      const int before = this->size();
      if (size <= before) return Truncate(size);
      const std::vector<tfn_value> added(
          static_cast<size_t>(internal::Narrowed<int>(size) - before), filler.value);
      Check(tfn_splice(message_.get(), field_, TFN_END, 0, added.data(), added.size()));
    } else {
      Check(tfn_resize(message_.get(), field_, size, &filler.value));
    }
  }

  using Allocated = std::conditional_t<internal::kIsMessage<Stored>, internal::Given<Stored>,
                                       internal::AllocatedText>;
  void AddAllocated(Allocated given) {
    if constexpr (internal::kIsMessage<Stored>) {
      given.GiveTo(message_.get(), field_, false, tfn_add_allocated);
    } else {
      Add(*given.text);
    }
  }
  // A message comes as a Ptr, and a string in a std::unique_ptr.
  [[nodiscard]] auto ReleaseLast() {
    if constexpr (internal::kIsMessage<Stored>) {
      Ptr<Stored> last;
      return ExtractSubrange(this->size() - 1, 1, &last), last;
    } else {
      auto last = std::make_unique<std::string>(this->Get(this->size() - 1));
      return RemoveLast(), std::move(last);
    }
  }
  // `removed` is null, or an array of `count` Ptrs, numbers or plain pointers to delete.
  template <class Removed = std::nullptr_t>
  void ExtractSubrange(int64_t start, int64_t count, Removed removed) {
    if constexpr (std::is_same_v<Removed, Ptr<Stored>*>) {
      if (removed == nullptr) return DeleteSubrange(start, count);
      for (Handle& one : internal::ReleaseElements(message_, field_, start, count, false))
        *removed++ = Ptr<Stored>(internal::Own{one.release()});
    } else {
      (**this).ExtractSubrange(start, count, removed);
    }
  }

  void Clear() { internal::Clear(message_, field_); }
  void DeleteSubrange(int64_t start, int64_t count) {
    internal::Remove(message_, field_, start, count);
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
  void Swap(MutableRepeatedField other) {
    Check(tfn_swap_fields(message_.get(), field_, other.message_.get(), other.field_));
  }
  void Swap(Container* other) { (**this).Swap(other); }

  // Gives a writable span, which only float, double and the fixed-width integers have.
  Span<Stored> AsMutableSpan() { return internal::SpanOfField<Stored>(message_, field_); }
  auto mutable_data() { return (**this).mutable_data(); }

 private:
  static Base To(const Container& field) {
    return {internal::HandleOf(field.TfnativeField()->owner), field.TfnativeField()->number};
  }

  template <class Iterator>
  void Splice(Iterator first, Iterator last, int64_t start = TFN_END, int64_t removed = 0) {
    // An iterator may give temporaries, which have to last until the call.
    std::vector<internal::Plain<Stored>> held;
    for (; first != last; ++first) {
      if constexpr (internal::kIsText<Stored>) {
        held.emplace_back(internal::Text(*first).view());
      } else {
        held.push_back(*first);
      }
    }
    std::vector<tfn_value> values;
    values.reserve(held.size());
    for (const auto& element : held) values.push_back(internal::In<Stored>(element).value);
    Check(tfn_splice(message_.get(), field_, start, removed, values.data(), values.size()));
  }
};

}  // namespace v3
}  // namespace tfnative
