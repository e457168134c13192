// Iterators over repeated fields.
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
struct SetAside : Ptr<Class> {
  SetAside(const Target<Class>& element) : Ptr<Class>(element.Clone()) {}
};

class Position {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = std::ptrdiff_t;

  explicit Position(difference_type index = 0) : index_(index) {}
  difference_type index() const { return index_; }

  friend difference_type operator-(const Position& left, const Position& right) {
    return left.index_ - right.index_;
  }
  friend bool operator==(const Position& left, const Position& right) { return left - right == 0; }
  friend bool operator!=(const Position& left, const Position& right) { return left - right != 0; }
  friend bool operator<(const Position& left, const Position& right) { return left - right < 0; }
  friend bool operator>(const Position& left, const Position& right) { return left - right > 0; }
  friend bool operator<=(const Position& left, const Position& right) { return left - right <= 0; }
  friend bool operator>=(const Position& left, const Position& right) { return left - right >= 0; }

 protected:
  difference_type index_;
};

// The arithmetic of an iterator that goes by index.
template <class Iterator>
class Stepping : public Position {
 public:
  using Position::Position;

  Iterator& operator+=(difference_type offset) {
    return index_ += offset, static_cast<Iterator&>(*this);
  }
  Iterator& operator-=(difference_type offset) { return *this += -offset; }
  Iterator& operator++() { return *this += 1; }
  Iterator& operator--() { return *this -= 1; }
  Iterator operator++(int) { return ++*this - 1; }
  Iterator operator--(int) { return --*this + 1; }
  friend Iterator operator+(Iterator start, difference_type offset) {
    return start += offset, start;
  }
  friend Iterator operator+(difference_type offset, Iterator start) {
    return start += offset, start;
  }
  friend Iterator operator-(Iterator start, difference_type offset) {
    return start -= offset, start;
  }
};

// It holds its own pointer to the message.
template <class Stored, bool kMutable>
class ElementIterator : public Stepping<ElementIterator<Stored, kMutable>> {
  using Stepping<ElementIterator>::index_;

 public:
  using difference_type = std::ptrdiff_t;
  using value_type =
      std::conditional_t<kMutable && kIsMessage<Stored>, SetAside<Stored>, Plain<Stored>>;
  using reference =
      std::conditional_t<kMutable, Reference<Stored>&,
                         std::conditional_t<std::is_class_v<Stored>, const Out<Stored>, Stored>>;
  using pointer = std::conditional_t<kMutable, Reference<Stored>*, Arrow<Out<Stored>>>;

  ElementIterator() = default;
  ElementIterator(const Handle& message, int32_t field, difference_type index)
      : Stepping<ElementIterator>(index), message_(ShareOf(message)), field_(field) {}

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

 private:
  Shared message_;
  int32_t field_ = 0;
  Stash<std::conditional_t<kMutable, Reference<Stored>, char>> current_;
};

}  // namespace tfnative::internal
