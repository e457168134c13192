// What a Ptr gives for a map field: a checked pointer, with the methods of protobuf's Map. `*`
// gives that container itself. Entries come in the order of their keys.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "tfnative/internal/iterators.hpp"
#include "tfnative/protobuf/map.hpp"
#include "tfnative/ptr.hpp"

namespace tfnative {
inline namespace v3 {
namespace internal {

template <class Key>
std::vector<Key> KeysOf(const Handle& message, int32_t field) {
  struct Found {
    std::vector<Key> keys;
    std::exception_ptr failure;
  } found;
  const auto add = [](void* context, const tfn_value* key) noexcept -> int32_t {
    auto& [keys, failure] = *static_cast<Found*>(context);
    try {
      keys.push_back(FromValue<Key>(*key));
    } catch (...) {
      failure = std::current_exception();
    }
    return failure ? 1 : 0;
  };
  Check(tfn_get_all(message.get(), field, add, &found));
  if (found.failure) std::rethrow_exception(found.failure);
  return std::move(found.keys);
}

// An iterator over a map. It goes through the keys that the map had when it first moved, less those
// erased since.
template <class Key, class Stored, bool kMutable>
class EntryIterator {
 public:
  struct Entry {
    operator std::pair<const Key, Plain<Stored>>() const { return {first, second}; }

    const Key first;
    std::conditional_t<kMutable, Reference<Stored>, const Plain<Stored>> second;
  };

  using iterator_category = std::input_iterator_tag;
  using difference_type = std::ptrdiff_t;
  using value_type = Entry;
  using reference = Entry&;
  using pointer = Entry*;

  EntryIterator() = default;  // the end
  EntryIterator(const Handle& message, int32_t field, std::optional<Key> key)
      : message_(ShareOf(message)), field_(field), key_(std::move(key)) {
    if (!key_) ++*this;
  }

  Entry& operator*() const {
    if (!key_) Throw(TFN_BAD_KEY, "the iterator is at the end of its map");
    // References to the entry stay valid until the iterator moves.
    if (Entry* entry = current_.get(); entry != nullptr && entry->first == *key_) return *entry;
    return current_.Keep([&]() -> Entry {
      const In<Key> key(*key_);
      if constexpr (kMutable) {
        return {*key_, Reference<Stored>(MutableValue<Stored>(message_, field_, &key.value))};
      } else {
        return {*key_, Read<Stored>(message_, field_, &key.value)};
      }
    });
  }
  Entry* operator->() const { return &**this; }
  const std::optional<Key>& key() const { return key_; }

  EntryIterator& operator++() {
    if (!keys_) {
      keys_ = std::make_shared<std::vector<Key>>(KeysOf<Key>(message_, field_));
      while (key_ && next_ < keys_->size() && (*keys_)[next_] <= *key_) ++next_;
    }
    for (key_.reset(); !key_ && next_ < keys_->size(); ++next_) {
      const Key& key = (*keys_)[next_];
      if (const In<Key> given(key); Has(message_, field_, &given.value)) key_ = key;
    }
    return *this;
  }
  EntryIterator operator++(int) {
    EntryIterator before = *this;
    ++*this;
    return before;
  }
  template <bool kOtherMutable>
  bool operator==(const EntryIterator<Key, Stored, kOtherMutable>& other) const {
    return key_ == other.key();
  }
  template <bool kOtherMutable>
  bool operator!=(const EntryIterator<Key, Stored, kOtherMutable>& other) const {
    return key_ != other.key();
  }

 private:
  Shared message_;
  int32_t field_ = 0;
  std::optional<Key> key_;
  std::shared_ptr<const std::vector<Key>> keys_;
  size_t next_ = 0;
  Stash<Entry> current_;
};

}  // namespace internal

template <class Key, class Stored>
class MutableMapField;

template <class Key, class Stored>
class MapField {
 public:
  using Container = protobuf::Map<Key, Stored>;
  using key_type = Key;
  using mapped_type = internal::Plain<Stored>;
  using const_iterator = internal::EntryIterator<Key, Stored, false>;
  using iterator = const_iterator;
  using value_type = typename const_iterator::Entry;

  TFNATIVE_INTERNAL_POINTER(MapField);
  MapField(const Handle& message, int32_t field)
      : message_(internal::Own{tfn_share(message.get(), TFN_CONST_IF_IT_IS)}), field_(field) {}

  const MapField* operator->() const { return this; }
  const Container& operator*() const {
    return internal::ContainerOf<const Container>(message_, field_);
  }
  operator const Container&() const { return **this; }

  size_t size() const { return static_cast<size_t>(internal::Size(message_, field_)); }
  bool empty() const { return size() == 0; }
  bool contains(internal::In<Key> key) const { return internal::Has(message_, field_, &key.value); }
  size_t count(internal::In<Key> key) const { return contains(key) ? 1 : 0; }
  internal::Out<Stored> at(internal::In<Key> key) const {
    return internal::Read<Stored>(message_, field_, &key.value);
  }
  const_iterator find(internal::In<Key> key) const { return Find<const_iterator>(key); }

  const_iterator begin() const { return {message_, field_, std::nullopt}; }
  const_iterator end() const { return {}; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

 protected:
  friend class MutableMapField<Key, Stored>;

  template <class Iterator>
  Iterator Find(internal::In<Key> key) const {
    if (!contains(key)) return {};
    return {message_, field_, internal::FromValue<Key>(key.value)};
  }

  internal::Shared message_;
  int32_t field_ = 0;
};

template <class Key, class Stored>
class MutableMapField : public MapField<Key, Stored> {
  using Base = MapField<Key, Stored>;
  using Base::field_;
  using Base::message_;
  using GivenKey = internal::In<Key>;
  using Given = internal::In<Stored>;

  struct GivenEntry {
    GivenEntry(GivenKey given_key, Given given) : key(given_key), value(given) {}
    template <class Pair, class = decltype(std::declval<Pair>().second)>
    GivenEntry(const Pair& pair) : key(pair.first), value(pair.second) {}

    GivenKey key;
    Given value;
  };

 public:
  using typename Base::Container;
  using iterator = internal::EntryIterator<Key, Stored, true>;

  TFNATIVE_INTERNAL_POINTER(MutableMapField);
  using Base::Base;

  using Base::operator->;
  MutableMapField* operator->() { return this; }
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
  using Base::find;
  iterator begin() { return {message_, field_, std::nullopt}; }
  iterator end() { return {}; }
  iterator find(GivenKey key) { return this->template Find<iterator>(key); }
  internal::Reference<Stored> at(GivenKey key) { return ReferenceTo(key, 0); }
  // Inserts an empty value if there is none.
  internal::Reference<Stored> operator[](GivenKey key) { return ReferenceTo(key, TFN_CREATE); }

  // These leave a key that is there already as it is.
  std::pair<iterator, bool> try_emplace(GivenKey key, Given given) {
    const bool is_new = !this->contains(key);
    if (is_new) internal::Write(message_, field_, given.value, &key.value);
    return {find(key), is_new};
  }
  std::pair<iterator, bool> emplace(GivenKey key, Given given) { return try_emplace(key, given); }
  std::pair<iterator, bool> insert(const GivenEntry& entry) {
    return try_emplace(entry.key, entry.value);
  }
  template <class Iterator>
  void insert(Iterator first, Iterator last) {
    for (; first != last; ++first) try_emplace(first->first, first->second);
  }

  size_t erase(GivenKey key) {
    return static_cast<size_t>(Check(tfn_erase(message_.get(), field_, &key.value)));
  }
  template <bool kMutable>
  auto erase(internal::EntryIterator<Key, Stored, kMutable> position) {
    erase(position->first);
    return ++position;
  }
  void clear() { internal::Clear(message_, field_); }

  void CopyFrom(const Base& other) {
    Check(tfn_copy_field(message_.get(), field_, other.message_.get(), other.field_));
  }
  void Swap(MutableMapField other) {
    Check(tfn_swap_fields(message_.get(), field_, other.message_.get(), other.field_));
  }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  void swap(Container& other) { (**this).swap(other); }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  void swap(MutableMapField other) { Swap(std::move(other)); }

 private:
  internal::Reference<Stored> ReferenceTo(GivenKey key, uint32_t flags) {
    return internal::Reference<Stored>(
        internal::MutableValue<Stored>(message_, field_, &key.value, flags));
  }
};

}  // namespace v3
}  // namespace tfnative
