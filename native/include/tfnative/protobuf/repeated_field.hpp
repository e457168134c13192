// protobuf's RepeatedField and RepeatedPtrField. An index that is out of range throws.
#pragma once

#include <iterator>

#include "tfnative/internal/container.hpp"
#include "tfnative/internal/iterators.hpp"
#include "tfnative/span.hpp"

namespace tfnative {
inline namespace v3 {
namespace internal {

template <class Iterator>
class FieldStepping : public Stepping<Iterator> {
 public:
  FieldStepping() = default;
  FieldStepping(Iterated field, std::ptrdiff_t index) : Stepping<Iterator>(index), field_(field) {}

  const Iterated& field() const { return field_; }

 private:
  Iterated field_;
};

template <class Left, class Right>
bool operator==(const FieldStepping<Left>& left, const FieldStepping<Right>& right) {
  return left.field().IsSameAs(right.field()) && left.index() == right.index();
}
template <class Left, class Right>
bool operator!=(const FieldStepping<Left>& left, const FieldStepping<Right>& right) {
  return !(left == right);
}

template <class Element>
class ReferenceIterator : public FieldStepping<ReferenceIterator<Element>> {
 public:
  using value_type = std::remove_const_t<Element>;
  using reference = Element&;
  using pointer = Element*;

  using FieldStepping<ReferenceIterator>::FieldStepping;
  operator ReferenceIterator<const Element>() const { return {this->field(), this->index()}; }

  Element& operator*() const { return (*this)[0]; }
  Element* operator->() const { return &(*this)[0]; }
  Element& operator[](std::ptrdiff_t offset) const {
    return *ElementIn<Element>(this->field().get(), this->index() + offset);
  }
};

// It stands for a message's pointer in the field's own array. Assigning to it swaps two elements,
// which an algorithm that moves pointers cannot tell from overwriting one.
template <class Element>
class PointerSlot {
 public:
  PointerSlot(tfn_field* field, std::ptrdiff_t index)
      : field_(field), index_(index), element_(ElementIn<Element>(field, index)) {}
  PointerSlot(const PointerSlot&) = default;

  operator Element*() const { return element_; }
  Element* operator->() const { return element_; }
  // NOLINTBEGIN(misc-unconventional-assign-operator): a named slot is only a copy of the pointer
  void operator=(Element* element) && {
    Check(tfn_field_place(field_, index_, Given<Element>(element).facade));
  }
  void operator=(const PointerSlot& other) && { std::move(*this) = other.element_; }
  // NOLINTEND(misc-unconventional-assign-operator)
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  friend void swap(PointerSlot&& first, PointerSlot&& second) { std::move(first) = second; }

 private:
  tfn_field* field_;
  std::ptrdiff_t index_;
  Element* element_;
};

template <class Element>
class SlotIterator : public FieldStepping<SlotIterator<Element>> {
 public:
  using value_type = Element*;
  using reference = std::conditional_t<std::is_const_v<Element>, Element*, PointerSlot<Element>>;
  using pointer = void;

  using FieldStepping<SlotIterator>::FieldStepping;

  reference operator*() const { return (*this)[0]; }
  reference operator[](std::ptrdiff_t offset) const {
    return PointerSlot<Element>(this->field().get(), this->index() + offset);
  }
};

template <class Element>
Span<Element> SpanOfField(Subject message, int32_t field) {
  static_assert(!std::is_class_v<Element>, "only numbers are in one array");
  View view(tfn_view(message.get(), field, nullptr, std::is_const_v<Element> ? 0 : TFN_WRITABLE));
  const auto count = static_cast<int64_t>(view.bytes().size() / sizeof(Element));
  return {std::move(view), Shape(&count, &count + 1)};
}

template <class Field>
struct Adder {
  using iterator_category = std::output_iterator_tag;
  using value_type = void;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = void;

  Adder& operator=(const typename Field::value_type& value) { return field->Add(value), *this; }
  Adder& operator*() { return *this; }
  Adder& operator++() { return *this; }
  Adder& operator++(int) { return *this; }

  Field* field;
};

}  // namespace internal

namespace protobuf {

// Numbers, in one array. Enums are `int`.
template <class Element>
class RepeatedField : public internal::Sequence<RepeatedField<Element>, Element> {
 public:
  using iterator = Element*;
  using const_iterator = const Element*;

  RepeatedField() = default;
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  RepeatedField(Iterator first, Iterator last) {
    Add(first, last);
  }

  const Element* data() const { return Numbers().first; }
  Element* mutable_data() { return Numbers().first; }
  const Element* begin() const { return Numbers().first; }
  const Element* end() const { return Numbers().second; }
  Element* begin() { return Numbers().first; }
  Element* end() { return Numbers().second; }
  // While a span lives, the field cannot grow or shrink. Only fixed-width numbers have a mutable
  // one.
  Span<const Element> AsSpan() const {
    return internal::SpanOfField<const Element>(this->Owner(), this->Number());
  }
  Span<Element> AsMutableSpan() {
    return internal::SpanOfField<Element>(this->Owner(), this->Number());
  }

  void Set(int64_t index, internal::In<Element> given) {
    internal::WriteAt(this->Owner(), this->Number(), index, given.value);
  }
  void Add(internal::In<Element> given) {
    internal::Append(this->Owner(), this->Number(), given.value);
  }
  Element* Add() { return Add(Element()), end() - 1; }
  void AddAlreadyReserved(internal::In<Element> given) { Add(given); }
  Element* AddNAlreadyReserved(int count) {
    return Resize(int64_t{this->size()} + count, Element()), end() - count;
  }
  template <class Iterator>
  void Add(Iterator first, Iterator last) {
    internal::AppendNumbers<Element>(this->Owner(), this->Number(), first, last);
  }
  void Resize(int64_t size, internal::In<Element> filler) {
    Check(tfn_resize(this->Owner(), this->Number(), size, &filler.value));
  }

  void Truncate(int64_t size) { Remove(size, this->size() - size); }
  void ExtractSubrange(int64_t start, int64_t count, Element* removed) {
    for (int64_t index = 0; removed != nullptr && index < count; ++index)
      removed[index] = this->Get(start + index);
    Remove(start, count);
  }
  Element* erase(const Element* position) { return erase(position, position + 1); }
  Element* erase(const Element* first, const Element* last) {
    const std::ptrdiff_t start = first - data();
    return Remove(start, last - first), begin() + start;
  }

 private:
  std::pair<Element*, Element*> Numbers() const {
    size_t count = 0;
    auto* first = internal::At<Element>(tfn_field_numbers(this->field_, &count));
    return {first, first + count};
  }
  void Remove(int64_t start, int64_t count) {
    internal::Remove(this->Owner(), this->Number(), start, count);
  }
};

// Messages, std::strings, or the Bytes of a loaded type.
template <class Element>
class RepeatedPtrField : public internal::Sequence<RepeatedPtrField<Element>, Element> {
  static constexpr bool kHoldsMessages = internal::kIsObject<Element>;
  using Allocated =
      std::conditional_t<kHoldsMessages, internal::Given<Element>, internal::AllocatedText>;

 public:
  using iterator = internal::ReferenceIterator<Element>;
  using const_iterator = internal::ReferenceIterator<const Element>;

  RepeatedPtrField() = default;
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  RepeatedPtrField(Iterator first, Iterator last) {
    Add(first, last);
  }

  const_iterator begin() const { return {this->field_, 0}; }
  const_iterator end() const { return {this->field_, this->size()}; }
  iterator begin() { return {this->field_, 0}; }
  iterator end() { return {this->field_, this->size()}; }
  internal::SlotIterator<const Element> pointer_begin() const { return {this->field_, 0}; }
  internal::SlotIterator<const Element> pointer_end() const { return {this->field_, this->size()}; }
  internal::SlotIterator<Element> pointer_begin() { return {this->field_, 0}; }
  internal::SlotIterator<Element> pointer_end() { return {this->field_, this->size()}; }

  Element* Add() {
    const auto add = kHoldsMessages ? tfn_object_add : internal::AddTextTo;
    return internal::At<Element>(add(this->field_->owner, this->Number()));
  }
  template <class Given = Element>
  void Add(Given&& given) {
    if constexpr (kHoldsMessages && std::is_same_v<Given, Element>) {
      *Add() = std::forward<Given>(given);
    } else {
      using Argument = std::conditional_t<kHoldsMessages, internal::Child<Element>, internal::Text>;
      internal::Append(this->Owner(), this->Number(), Argument(given).value);
    }
  }
  template <class Iterator>
  void Add(Iterator first, Iterator last) {
    for (; first != last; ++first) Add(*first);
  }
  void AddAllocated(Allocated given) {
    if constexpr (kHoldsMessages) {
      given.GiveTo(this->Owner(), this->Number(), false, tfn_add_allocated);
    } else {
      static_assert(std::is_same_v<Element, std::string>, "a payload is no std::string: use Add");
      Check(tfn_field_adopt(this->field_, given.text.get()));
      (void)given.text.release();
    }
  }
  void UnsafeArenaAddAllocated(internal::Given<Element> given) {
    given.GiveTo(this->Owner(), this->Number(), true, tfn_add_allocated);
  }

  void DeleteSubrange(int64_t start, int64_t count) {
    internal::Remove(this->Owner(), this->Number(), start, count);
  }
  iterator erase(const_iterator position) { return erase(position, position + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    return DeleteSubrange(first.index(), last - first), begin() + first.index();
  }
  // The caller must `delete` what these give, unless it stays on an arena.
  void ExtractSubrange(int64_t start, int64_t count, Element** released) {
    Extract(start, count, released, false);
  }
  void UnsafeArenaExtractSubrange(int64_t start, int64_t count, Element** released) {
    Extract(start, count, released, true);
  }
  [[nodiscard]] Element* ReleaseLast() { return Last(false); }
  Element* UnsafeArenaReleaseLast() { return Last(true); }

 private:
  Element* Last(bool unsafe_arena) {
    Element* released = nullptr;
    Extract(this->size() - 1, 1, &released, unsafe_arena);
    return released;
  }
  void Extract(int64_t start, int64_t count, Element** released, bool unsafe_arena) {
    if (released == nullptr || count <= 0) return DeleteSubrange(start, count);
    if constexpr (kHoldsMessages) {
      // With their objects made, taking them cannot fail.
      for (int64_t index = 0; index < count; ++index) this->Get(start + index);
      for (const Handle& one :
           internal::ReleaseElements(this->Owner(), this->Number(), start, count, unsafe_arena))
        *released++ = internal::At<Element>(tfn_object_take(one.get()));
    } else {
      if constexpr (std::is_same_v<Element, std::string>) {
        if (Check(tfn_field_release(this->field_, start, count, released)) != 0) return;
      }
      std::vector<std::unique_ptr<Element>> copies;
      for (int64_t index = 0; index < count; ++index)
        copies.push_back(std::make_unique<Element>(this->Get(start + index)));
      DeleteSubrange(start, count);
      for (auto& copy : copies) *released++ = copy.release();
    }
  }
};

template <class Field>
internal::Adder<Field> RepeatedFieldBackInserter(Field* field) {
  return {field};
}
template <class Element>
internal::Adder<RepeatedPtrField<Element>> RepeatedPtrFieldBackInserter(
    RepeatedPtrField<Element>* field) {
  return {field};
}

}  // namespace protobuf
}  // namespace v3
}  // namespace tfnative
