// The base of protobuf's containers. One is a message's own field, or a value that stands by
// itself.
#pragma once

#include "tfnative/bytes.hpp"

namespace tfnative::internal {

// Gives an element type's number in FieldDescriptorProto.Type.
template <class Stored>
constexpr int32_t TypeNumberOf() {
  using std::is_same_v;
  return is_same_v<Stored, double>        ? 1
         : is_same_v<Stored, float>       ? 2
         : is_same_v<Stored, int64_t>     ? 3
         : is_same_v<Stored, uint64_t>    ? 4
         : is_same_v<Stored, int32_t>     ? 5
         : is_same_v<Stored, bool>        ? 8
         : is_same_v<Stored, std::string> ? 9
         : is_same_v<Stored, Bytes>       ? 12
         : is_same_v<Stored, uint32_t>    ? 13
         : std::is_enum_v<Stored>         ? 14
         : std::is_class_v<Stored>        ? 11
                                          : 0;
}

template <class Stored>
inline constexpr bool kIsObject = TypeNumberOf<Stored>() == 11;

// The field that a container by itself is kept in. `Key` is void for a repeated field.
template <class Key, class Stored>
tfn_result CarrierOf() {
  static_assert(TypeNumberOf<Stored>() != 0, "no field holds this type");
  static const tfn_result carrier = [] {
    tfn_field_info wanted{};
    wanted.cardinality = std::is_void_v<Key> ? TFN_REPEATED : TFN_MAP;
    wanted.key_type = TypeNumberOf<Key>();
    wanted.value_type = TypeNumberOf<Stored>();
    if constexpr (kIsObject<Stored>) wanted.value_id = Stored::tfnative_type.Id();
    return Check(tfn_field_carrier(&wanted));
  }();
  return carrier;
}

template <class Element>
Element* ElementIn(tfn_field* field, int64_t index) {
  if constexpr (kIsObject<Element>) {
    const tfn_elements* known = __atomic_load_n(&field->elements, __ATOMIC_ACQUIRE);
    if (known != nullptr && static_cast<uint64_t>(index) < known->count) {
      const uintptr_t slot = __atomic_load_n(&known->slots[index], __ATOMIC_ACQUIRE);
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      if (slot % 2 != 0) return reinterpret_cast<Element*>(slot + known->to_object);
    }
  }
  return At<Element>(tfn_field_element(field, index));
}

// The field of an iterator. A generated class's iterator would follow its elements through a swap
// or a move. This one cannot, so it throws.
class Iterated {
 public:
  Iterated() = default;
  Iterated(tfn_field* field) : field_(field), swaps_(field->swaps) {}

  tfn_field* get() const {
    if (field_->swaps != swaps_)
      Throw(TFN_STALE, "the iterator's field has been swapped, moved or freed: get a new iterator");
    return field_;
  }
  bool IsSameAs(const Iterated& other) const {
    if (field_ == other.field_ && swaps_ == other.swaps_) return true;
    return field_ != nullptr && other.field_ != nullptr && get() == other.get();
  }

 private:
  tfn_field* field_ = nullptr;
  uint32_t swaps_ = 0;
};

class Container {
 public:
  tfn_field* TfnativeField() const { return field_; }

 protected:
  explicit Container(tfn_result carrier)
      : field_(At<tfn_field>(tfn_field_new(static_cast<int32_t>(carrier >> 32),
                                           static_cast<int32_t>(carrier), TFN_STRING_LAYOUT))) {}
  Container(const Container& other) : Container(other.Carrier()) { *this = other; }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it makes a message
  Container(Container&& other) : Container(other.Carrier()) { *this = std::move(other); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Container& operator=(const Container& other) {
    Check(tfn_copy_field(Owner(), Number(), other.Owner(), other.Number()));
    return *this;
  }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): either may be stale
  Container& operator=(Container&& other) {
    Check(tfn_field_move_assign(field_, other.field_));
    return *this;
  }
  ~Container() { tfn_field_drop(field_); }

  tfn_handle Owner() const { return HandleOf(field_->owner); }
  int32_t Number() const { return field_->number; }
  int Count() const { return CountIn(field_->owner, Number()); }
  void SwapWith(Container& other) {
    Check(tfn_swap_fields(Owner(), Number(), other.Owner(), other.Number()));
  }

  tfn_field* field_;

 private:
  tfn_result Carrier() const { return Check(tfn_type_of(Owner())) << 32 | Number(); }
};

// What RepeatedField and RepeatedPtrField share.
template <class Derived, class Element>
class Sequence : public Container {
 public:
  using value_type = Element;
  using reference = Element&;
  using const_reference = const Element&;
  using pointer = Element*;
  using const_pointer = const Element*;
  using size_type = int;
  using difference_type = std::ptrdiff_t;

  Sequence() : Container(CarrierOf<void, Element>()) {}

  int size() const { return Count(); }
  bool empty() const { return size() == 0; }
  const Element& Get(int64_t index) const { return *ElementIn<Element>(field_, index); }
  const Element& at(int64_t index) const { return Get(index); }
  const Element& operator[](int64_t index) const { return Get(index); }
  Element* Mutable(int64_t index) { return ElementIn<Element>(field_, index); }
  Element& at(int64_t index) { return *Mutable(index); }
  Element& operator[](int64_t index) { return *Mutable(index); }

  auto cbegin() const { return Self().begin(); }
  auto cend() const { return Self().end(); }
  auto rbegin() const { return std::make_reverse_iterator(Self().end()); }
  auto rend() const { return std::make_reverse_iterator(Self().begin()); }
  auto rbegin() { return std::make_reverse_iterator(Self().end()); }
  auto rend() { return std::make_reverse_iterator(Self().begin()); }

  void Reserve(int64_t count) { Check(tfn_reserve(Owner(), Number(), count)); }
  void Clear() { internal::Clear(Owner(), Number()); }
  void RemoveLast() { Remove(Owner(), Number(), size() - 1, 1); }
  void SwapElements(int64_t first, int64_t second) {
    Check(tfn_swap_elements(Owner(), Number(), first, second));
  }
  void Swap(Derived* other) { SwapWith(*other); }
  void UnsafeArenaSwap(Derived* other) { SwapWith(*other); }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  friend void swap(Derived& first, Derived& second) { first.Swap(&second); }
  void CopyFrom(const Derived& other) { Container::operator=(other); }
  void MergeFrom(const Derived& other) { Self().Add(other.begin(), other.end()); }
  // The range may be a part of this field.
  template <class Iterator>
  void Assign(Iterator first, Iterator last) {
    // As in generated code, references to the old strings and numbers see the new ones.
    if constexpr (!kIsObject<Element>) return CopyFrom(Derived(first, last));
    const int before = size();
    Self().Add(first, last);
    Remove(Owner(), Number(), 0, before);
  }

 private:
  const Derived& Self() const { return static_cast<const Derived&>(*this); }
  Derived& Self() { return static_cast<Derived&>(*this); }
};

}  // namespace tfnative::internal
