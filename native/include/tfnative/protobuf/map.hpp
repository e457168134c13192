// protobuf's Map. Entries come in the order of their keys.
#pragma once

#include <initializer_list>
#include <iterator>

#include "tfnative/internal/container.hpp"

namespace tfnative {
inline namespace v3 {
namespace internal {

template <class Entry>
class PairIterator {
 public:
  using iterator_category = std::forward_iterator_tag;
  using difference_type = std::ptrdiff_t;
  using value_type = std::remove_const_t<Entry>;
  using reference = Entry&;
  using pointer = Entry*;

  PairIterator() = default;  // the end
  PairIterator(Iterated field, Entry* entry, size_t hint = 0)
      : field_(field), entry_(entry), hint_(hint) {}
  operator PairIterator<const Entry>() const { return {field_, entry_, hint_}; }

  Entry& operator*() const {
    if (entry_ == nullptr) Throw(TFN_BAD_KEY, "the iterator is at the end of its map");
    return *entry_;
  }
  Entry* operator->() const { return &**this; }
  PairIterator& operator++() { return StepFrom(&**this); }
  PairIterator operator++(int) {
    const PairIterator before = *this;
    return ++*this, before;
  }
  PairIterator& StepFrom(const Entry* entry) {
    entry_ = At<Entry>(tfn_field_next(field_.get(), entry, &hint_));
    return *this;
  }
  template <class Other>
  bool operator==(const PairIterator<Other>& other) const {
    return entry_ == other.entry_;
  }
  template <class Other>
  bool operator!=(const PairIterator<Other>& other) const {
    return entry_ != other.entry_;
  }

 private:
  template <class>
  friend class PairIterator;

  Iterated field_;
  Entry* entry_ = nullptr;
  size_t hint_ = 0;
};

}  // namespace internal

namespace protobuf {

template <class Key, class Stored>
using MapPair = std::pair<const Key, Stored>;

template <class Key, class Stored>
class Map : public internal::Container {
  using GivenKey = internal::In<Key>;

 public:
  using key_type = Key;
  using mapped_type = Stored;
  using value_type = MapPair<Key, Stored>;
  using size_type = size_t;
  using iterator = internal::PairIterator<value_type>;
  using const_iterator = internal::PairIterator<const value_type>;

  Map() : Container(internal::CarrierOf<Key, Stored>()) {}
  template <class Iterator, class = decltype(std::declval<Iterator>()->second)>
  Map(Iterator first, Iterator last) : Map() {
    insert(first, last);
  }

  size_t size() const { return static_cast<size_t>(Count()); }
  bool empty() const { return size() == 0; }
  bool contains(GivenKey key) const { return Entry(key, 0) != nullptr; }
  size_t count(GivenKey key) const { return contains(key) ? 1 : 0; }
  const_iterator find(GivenKey key) const { return {field_, Entry(key, 0)}; }
  iterator find(GivenKey key) { return {field_, Entry(key, 0)}; }
  const Stored& at(GivenKey key) const { return Present(key); }
  Stored& at(GivenKey key) { return Present(key); }
  Stored& operator[](GivenKey key) { return Entry(key, TFN_CREATE)->second; }

  const_iterator begin() const { return const_iterator(field_, nullptr).StepFrom(nullptr); }
  iterator begin() { return iterator(field_, nullptr).StepFrom(nullptr); }
  const_iterator end() const { return {}; }
  iterator end() { return {}; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

  // These leave a key that is there already as it is.
  std::pair<iterator, bool> try_emplace(GivenKey key) {
    const bool is_new = !contains(key);
    return {{field_, Entry(key, TFN_CREATE)}, is_new};
  }
  std::pair<iterator, bool> try_emplace(GivenKey key, internal::In<Stored> given) {
    const bool is_new = !contains(key);
    if (is_new) internal::Write(Owner(), Number(), given.value, &key.value);
    return {find(key), is_new};
  }
  std::pair<iterator, bool> emplace(GivenKey key, internal::In<Stored> given) {
    return try_emplace(key, given);
  }
  template <class Pair = value_type, class = decltype(std::declval<Pair>().second)>
  std::pair<iterator, bool> insert(const Pair& entry) {
    return try_emplace(entry.first, entry.second);
  }
  template <class Iterator>
  void insert(Iterator first, Iterator last) {
    for (; first != last; ++first) insert(*first);
  }
  void insert(std::initializer_list<value_type> entries) { insert(entries.begin(), entries.end()); }

  size_t erase(GivenKey key) {
    return static_cast<size_t>(Check(tfn_erase(Owner(), Number(), &key.value)));
  }
  iterator erase(iterator position) { return erase((position++)->first), position; }
  void erase(iterator first, iterator last) {
    while (first != last) first = erase(first);
  }
  void clear() { internal::Clear(Owner(), Number()); }
  // NOLINTBEGIN(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  void swap(Map& other) { SwapWith(other); }
  friend void swap(Map& first, Map& second) { first.swap(second); }
  // NOLINTEND(performance-noexcept-swap,bugprone-exception-escape)

 private:
  value_type* Entry(const GivenKey& key, uint32_t flags) const {
    return internal::At<value_type>(tfn_field_entry(field_, &key.value, flags));
  }
  Stored& Present(const GivenKey& key) const {
    value_type* found = Entry(key, 0);
    // The library's own error names the field and the key.
    if (found == nullptr) internal::Read<Stored>(Owner(), Number(), &key.value);
    return (*iterator(field_, found)).second;
  }
};

}  // namespace protobuf
}  // namespace v3
}  // namespace tfnative
