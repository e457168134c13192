// What a Ptr's accessors give for a string.
#pragma once

#include <string>

#include "tfnative/tfnative.hpp"

namespace tfnative::internal {

// A copy of an index or a map's key, or of none.
class KeptKey {
 public:
  explicit KeptKey(const tfn_value* key = nullptr) : is_given_(key != nullptr) {
    if (is_given_) key_ = *key;
    if (key_.size > 0) text_.assign(key_.data, key_.size);
  }

  // It lasts until the end of the caller's expression.
  const tfn_value* get(tfn_value&& room = {}) const {
    room = {key_.kind, key_.integer, 0, text_.data(), text_.size()};
    return is_given_ ? &room : nullptr;
  }

 private:
  bool is_given_;
  tfn_value key_{};
  std::string text_;
};

// It is a copy, which no other thread can change. Pointers into a temporary one would dangle, so
// they go to the message's own bytes, and last until the field changes.
class StringCopy : public std::string {
 public:
  StringCopy(const char* text = "") : std::string(text) {}
  StringCopy(std::string text) : std::string(std::move(text)) {}
  StringCopy(std::string text, tfn_handle message, int32_t field, const tfn_value* key)
      : std::string(std::move(text)), message_(message), field_(field), key_(key) {}

  const char* c_str() const& { return std::string::c_str(); }
  const char* data() const& { return std::string::data(); }
  char* data() & { return std::string::data(); }
  const_iterator begin() const& { return std::string::begin(); }
  const_iterator end() const& { return std::string::end(); }
  iterator begin() & { return std::string::begin(); }
  iterator end() & { return std::string::end(); }
  const char& operator[](size_t index) const& { return data()[index]; }
  char& operator[](size_t index) & { return data()[index]; }
  operator std::string_view() const& { return {data(), size()}; }

  const char* c_str() const&& { return Lasting(); }
  const char* data() const&& { return Lasting(); }
  const char* begin() const&& { return Lasting(); }
  const char* end() const&& { return Lasting() + size(); }
  const char& operator[](size_t index) const&& { return Lasting()[index]; }
  operator std::string_view() const&& { return {Lasting(), size()}; }

 private:
  const char* Lasting() const {
    if (empty()) return "";
    tfn_value found{};
    const bool is_same = tfn_locate(message_, field_, key_.get(), &found) >= 0 &&
                         compare({found.data, found.size}) == 0;
    return is_same ? found.data : data();
  }

  tfn_handle message_ = 0;
  int32_t field_ = 0;
  KeptKey key_;
};

// A payload has no NUL after its bytes.
class BytesCopy : public StringCopy {
 public:
  using StringCopy::StringCopy;

  const char* c_str() const& { return std::string::c_str(); }
  const char* c_str() const&& = delete;
};

}  // namespace tfnative::internal
