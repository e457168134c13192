// Iterators over repeated fields. Each holds its own pointer to the message.
#pragma once

#include <iterator>
#include <optional>

#include "tfnative/internal/value_pointer.hpp"

namespace tfnative::internal {

// Keeps what an iterator last gave, so that `auto&` can bind to it. A copy starts empty.
template <class Held>
class Stash {
 public:
  Stash() = default;
  Stash(const Stash&) noexcept {}
  Stash& operator=(const Stash&) noexcept {
    return *this;
  }  // NOLINT(bugprone-unhandled-self-assignment)

  // `make` returns a Held, which need not be movable.
  template <class Make>
  Held& Keep(const Make& make) const {
    return box_.emplace(make).held;
  }
  Held* get() const { return box_ ? &box_->held : nullptr; }
  void Reset() { box_.reset(); }

 private:
  struct Box {
    template <class Make>
    explicit Box(const Make& make) : held(make()) {}

    Held held;
  };

  mutable std::optional<Box> box_;
};

template <class Held>
struct Arrow {
  const Held* operator->() const { return &held; }

  Held held;
};

// An element that an algorithm such as std::sort sets aside. It must not share the message.
template <class Class>
struct SetAside : Class {
  SetAside(const Target<Class>& element) : Class(element.Clone()) {}
};

template <class Stored, bool kMutable>
class ElementIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = std::ptrdiff_t;
  using value_type =
      std::conditional_t<kMutable && kIsMessage<Stored>, SetAside<Stored>, Out<Stored>>;
  using reference =
      std::conditional_t<kMutable, Reference<Stored>&,
                         std::conditional_t<std::is_class_v<Stored>, const value_type, value_type>>;
  using pointer = std::conditional_t<kMutable, Reference<Stored>*, Arrow<Out<Stored>>>;

  ElementIterator() = default;
  ElementIterator(const Handle& message, int32_t field, difference_type index)
      : message_(ShareOf(message)), field_(field), index_(index) {}

  reference operator*() const {
    if constexpr (kMutable) {
      return current_.Keep([&] { return (*this)[0]; });
    } else {
      return (*this)[0];
    }
  }
  pointer operator->() const {
    if constexpr (kMutable) {
      return std::addressof(**this);
    } else {
      return {**this};
    }
  }
  auto operator[](difference_type offset) const {
    if constexpr (kMutable) {
      return Reference<Stored>(MutableAt<Stored>(message_, field_, index_ + offset));
    } else {
      return ReadAt<Stored>(message_, field_, index_ + offset);
    }
  }
  difference_type index() const { return index_; }

  ElementIterator& operator+=(difference_type offset) {
    index_ += offset;
    return *this;
  }
  ElementIterator& operator-=(difference_type offset) { return *this += -offset; }
  ElementIterator& operator++() { return *this += 1; }
  ElementIterator& operator--() { return *this -= 1; }
  ElementIterator operator++(int) { return {message_, field_, index_++}; }
  ElementIterator operator--(int) { return {message_, field_, index_--}; }
  ElementIterator operator+(difference_type offset) const {
    return {message_, field_, index_ + offset};
  }
  ElementIterator operator-(difference_type offset) const { return *this + -offset; }
  friend ElementIterator operator+(difference_type offset, const ElementIterator& start) {
    return start + offset;
  }
  difference_type operator-(const ElementIterator& other) const { return index_ - other.index_; }
  bool operator==(const ElementIterator& other) const { return index_ == other.index_; }
  bool operator!=(const ElementIterator& other) const { return index_ != other.index_; }
  bool operator<(const ElementIterator& other) const { return index_ < other.index_; }
  bool operator>(const ElementIterator& other) const { return index_ > other.index_; }
  bool operator<=(const ElementIterator& other) const { return index_ <= other.index_; }
  bool operator>=(const ElementIterator& other) const { return index_ >= other.index_; }

 private:
  Shared message_;
  int32_t field_ = 0;
  difference_type index_ = 0;
  Stash<std::conditional_t<kMutable, Reference<Stored>, char>> current_;
};

}  // namespace tfnative::internal
