// What stands in for the std::string of a payload, such as `tensor_content`. A reference to one
// reads the message's own bytes with no copy. A copy of one is independent, as a string's is.
#pragma once

#include <iosfwd>

#include "tfnative/internal/objects.hpp"

namespace tfnative {
inline namespace v3 {

class Bytes {
 public:
  using value_type = char;
  using const_iterator = const char*;
  using iterator = char*;
  using size_type = size_t;

  explicit Bytes(std::string text = {}) : place_{nullptr, 0, new std::string(std::move(text))} {}
  Bytes(const Bytes& other) : Bytes(other.Copy()) {}
  ~Bytes() { delete Own(); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Bytes& operator=(const Bytes& other) { return *this = internal::Text(other); }
  Bytes& operator=(internal::Text text) {
    if (Own() != nullptr) return Own()->assign(text.view()), *this;
    const internal::Index index(place_.index);
    internal::Write(Message(), place_.field->number, text.value, Key(index));
    return *this;
  }

  // The view is valid until the field changes.
  operator std::string_view() const {
    if (Own() != nullptr) return *Own();
    const internal::Index index(place_.index);
    tfn_value value;
    Check(tfn_locate(Message(), place_.field->number, Key(index), &value));
    return {value.data, value.size};
  }
  operator std::string() const { return Copy(); }
  // A `const std::string&` would bind to a hidden copy, which no later change reaches. Use a
  // std::string_view.
  template <class Wanted, std::enable_if_t<std::is_same_v<Wanted, const std::string>, int> = 0>
  operator Wanted&() const = delete;

  size_t size() const {
    return Own() != nullptr ? Own()->size() : static_cast<size_t>(Check(tfn_bytes_size(Place())));
  }
  size_t length() const { return size(); }
  bool empty() const { return size() == 0; }
  const char* data() const { return View().data(); }
  const char* begin() const { return View().begin(); }
  const char* end() const { return View().end(); }
  const char& operator[](size_t index) const { return data()[index]; }
  const char& at(size_t index) const { return View().at(index); }
  std::string substr(size_t start = 0, size_t count = std::string::npos) const {
    return std::string(View().substr(start, count));
  }

  void clear() { *this = ""; }
  Bytes& assign(internal::Text text) { return *this = text; }
  Bytes& assign(const char* bytes, size_t count) { return *this = {bytes, count}; }
  Bytes& assign(size_t count, char letter) { return *this = std::string(count, letter); }
  Bytes& append(internal::Text text) {
    if (Own() != nullptr) return Own()->append(text.view()), *this;
    Check(tfn_bytes_append(Place(), text.value.data, text.value.size));
    return *this;
  }
  Bytes& append(const char* bytes, size_t count) { return append({bytes, count}); }
  Bytes& operator+=(internal::Text text) { return append(text); }
  void push_back(char letter) { append(&letter, 1); }
  void resize(size_t count, char filler = 0) {
    Own() != nullptr ? Own()->resize(count, filler)
                     : void(Check(tfn_bytes_open(Place(), count, filler)));
  }
  // These first give the field a copy of its own, if it has none.
  char* data() {
    return Own() != nullptr ? Own()->data()
                            : internal::At<char>(tfn_bytes_open(Place(), size(), 0));
  }
  char* begin() { return data(); }
  char* end() { return data() + size(); }
  char& operator[](size_t index) { return data()[index]; }
  void swap(std::string& other) {
    std::string before = Copy();
    *this = other;
    other = std::move(before);
  }

  friend bool operator==(const Bytes& left, const Bytes& right) {
    return left.View() == right.View();
  }
  friend bool operator==(const Bytes& left, internal::Text right) {
    return left.View() == right.view();
  }
  friend bool operator==(internal::Text left, const Bytes& right) { return right == left; }
  friend bool operator!=(const Bytes& left, const Bytes& right) { return !(left == right); }
  friend bool operator!=(const Bytes& left, internal::Text right) { return !(left == right); }
  friend bool operator!=(internal::Text left, const Bytes& right) { return !(right == left); }
  friend bool operator<(const Bytes& left, const Bytes& right) {
    return left.View() < right.View();
  }
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& output,
                                                      const Bytes& bytes) {
    return output << std::basic_string_view<char, Traits>(bytes.data(), bytes.size());
  }

 private:
  std::string* Own() const { return static_cast<std::string*>(place_.own); }
  // A generated class's string would now differ from the field in both of these cases.
  const tfn_bytes* Place() const {
    if (place_.index == TFN_BYTES_LEFT)
      internal::Throw(TFN_STALE, "the payload was swapped between arenas: get a new reference");
    if (place_.index == TFN_BYTES_UNSET &&
        internal::CountIn(place_.field->owner, place_.field->number) != 0)
      internal::Throw(TFN_STALE,
                      "the payload was unset when this reference was taken: get a new one");
    return &place_;
  }
  tfn_handle Message() const { return internal::HandleOf(Place()->field->owner); }
  const tfn_value* Key(const internal::Index& index) const {
    return place_.index >= 0 ? &index.value : nullptr;
  }
  std::string_view View() const { return *this; }
  std::string Copy() const {
    if (Own() != nullptr) return *Own();
    const internal::Index index(place_.index);
    return internal::ReadText(Message(), place_.field->number, Key(index));
  }

  tfn_bytes place_;
};

}  // namespace v3
}  // namespace tfnative
