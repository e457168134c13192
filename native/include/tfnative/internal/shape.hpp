// A tensor's shape, as an argument and as a result, with no allocation in a loop.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfnative/internal/version.hpp"

namespace tfnative::internal {

// An argument: a std::vector<int64_t>, or what can initialize one. It lasts for one call.
class Dims {
 public:
  using Vector = std::vector<int64_t>;

  Dims() = default;
  Dims(std::initializer_list<int64_t> dims) { Point(dims.begin(), dims.size()); }
  Dims(const Vector& dims) { Point(dims.data(), dims.size()); }
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  Dims(Iterator first, Iterator last) : own_(first, last) {
    Point(own_.data(), own_.size());
  }
  template <class Other, std::enable_if_t<std::is_convertible_v<const Other&, Vector>, int> = 0>
  Dims(const Other& dims) {
    own_ = dims;
    Point(own_.data(), own_.size());
  }
  Dims(const Dims&) = delete;
  Dims& operator=(const Dims&) = delete;

  const int64_t* begin() const { return data_; }
  const int64_t* end() const { return data_ + rank_; }
  int32_t rank() const { return rank_; }

 private:
  void Point(const int64_t* data, size_t size) {
    data_ = data;
    rank_ = size < INT32_MAX ? static_cast<int32_t>(size) : INT32_MAX;
  }

  Vector own_;
  const int64_t* data_ = nullptr;
  int32_t rank_ = 0;
};

// A std::vector<int64_t> that leaves its memory to the thread's next one.
class Shape {
 public:
  Shape(const int64_t* first, const int64_t* last) {
    if (first == last) return;
    if (Spares* spares = Spares::OfThisThread(); spares != nullptr && spares->count > 0)
      dims_.swap(spares->vectors[--spares->count]);
    dims_.reserve(kUsualRank);
    dims_.assign(first, last);
  }
  Shape(Shape&&) noexcept = default;
  Shape& operator=(Shape&& other) noexcept {
    dims_.swap(other.dims_);
    return *this;
  }
  ~Shape() {
    if (dims_.capacity() == 0) return;
    if (Spares* spares = Spares::OfThisThread(); spares != nullptr && spares->count < kMostSpares)
      dims_.swap(spares->vectors[spares->count++]);
  }

  const std::vector<int64_t>& dims() const { return dims_; }

 private:
  static constexpr size_t kUsualRank = 8, kMostSpares = 32;

  struct Spares {
    // Null once the thread has destroyed its own, as it may before its last span.
    static Spares* OfThisThread() {
      if (HasEnded()) return nullptr;
      thread_local Spares spares;
      return &spares;
    }
    static bool& HasEnded() {
      thread_local bool has_ended = false;
      return has_ended;
    }
    ~Spares() { HasEnded() = true; }

    std::vector<int64_t> vectors[kMostSpares];
    size_t count = 0;
  };

  std::vector<int64_t> dims_;
};

}  // namespace tfnative::internal
