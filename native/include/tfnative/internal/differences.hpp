// Describing how two messages differ, for a test's failure.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <set>
#include <string>
#include <tuple>

#include "tfnative/tfnative.hpp"

namespace tfnative::internal {

// A message's type and the start of its text, or why it has none.
inline std::string InShort(tfn_handle message) {
  constexpr size_t kLongest = 1000;
  const tfn_result type = tfn_type_of(message);
  if (type < 0) return std::string("<") + tfn_error_message() + ">";
  const View text(tfn_to_text(message, TFN_SINGLE_LINE));
  return tfn_type_name(static_cast<int32_t>(type)) +
         (" {" + std::string(text.bytes().substr(0, kLongest))) +
         (text.bytes().size() > kLongest ? "...}" : "}");
}

class Differences {
 public:
  static std::string Between(tfn_handle actual, tfn_handle expected) {
    Differences found;
    found.Compare("", Message::Share(actual), Message::Share(expected));
    return found.lines_ + (found.count_ > kMostLines ? "\n  and more" : "");
  }

 private:
  static constexpr int kMostLines = 20;
  static constexpr size_t kLongestString = 60;
  // As FieldDescriptorProto.Type numbers them.
  static constexpr int32_t kFloat = 2, kString = 9, kGroup = 10, kMessage = 11, kBytes = 12;

  void Add(const std::string& path, const std::string& actual, const std::string& expected) {
    if (++count_ > kMostLines) return;
    lines_ += (count_ > 1 ? "\n  " : "  ") + path + ": " + actual + " != " + expected;
  }

  void Compare(const std::string& path, const Message& actual, const Message& expected) {
    if (count_ > kMostLines || Check(tfn_equal(actual.get(), expected.get())) != 0) return;
    const auto type = static_cast<int32_t>(Check(tfn_type_of(actual.get())));
    tfn_type_info info{};
    if (type == Check(tfn_type_of(expected.get()))) Check(tfn_type_describe(type, &info));
    const int count_before = count_;
    for (int32_t index = 0; index < info.field_count; ++index) {
      tfn_field_info field{};
      Check(tfn_field_describe(type, index, &field));
      CompareField(path + (path.empty() ? "" : ".") + field.name, field, actual, expected);
    }
    if (count_ == count_before)  // so it is in the type, an extension or an unknown field
      Add(path.empty() ? "the message" : path, InShort(actual.get()), InShort(expected.get()));
  }

  void CompareField(const std::string& path, const tfn_field_info& field, const Message& actual,
                    const Message& expected) {
    const auto compare = [&](const std::string& step, const Value& key) {
      const bool always = field.cardinality == TFN_REPEATED ||
                          (field.cardinality == TFN_SINGULAR && field.has_presence == 0);
      const bool in_actual = always || actual.Has(field.number, key);
      const bool in_expected = always || expected.Has(field.number, key);
      if (in_actual && in_expected) return CompareValue(path + step, field, key, actual, expected);
      if (in_actual == in_expected) return;
      Add(path + step, in_actual ? Shown(field, key, actual) : "(not set)",
          in_expected ? Shown(field, key, expected) : "(not set)");
    };
    if (field.cardinality == TFN_SINGULAR) return compare("", {});
    if (field.cardinality == TFN_MAP) {
      for (const auto& [kind, number, text] : KeysOf(field, actual, expected)) {
        const Value key = kind == TFN_STRING ? Value(text)
                          : kind == TFN_UINT ? Value(static_cast<uint64_t>(number))
                          : kind == TFN_BOOL ? Value(number != 0)
                                             : Value(number);
        compare("[" + (kind == TFN_STRING ? Quoted(text) : Number(*key.get(), false)) + "]", key);
      }
      return;
    }
    const int64_t size = actual.Size(field.number), wanted = expected.Size(field.number);
    if (size != wanted) Add(path + " size", std::to_string(size), std::to_string(wanted));
    for (int64_t index = 0; index < std::min(size, wanted) && count_ <= kMostLines; ++index)
      compare("[" + std::to_string(index) + "]", index);
  }

  void CompareValue(const std::string& path, const tfn_field_info& field, const Value& key,
                    const Message& actual, const Message& expected) {
    if (IsMessage(field))
      return Compare(path, actual.Child(field.number, key), expected.Child(field.number, key));
    if (!IsText(field)) {
      const std::string left = Shown(field, key, actual), right = Shown(field, key, expected);
      if (left != right) Add(path, left, right);
      return;
    }
    const Bytes left(field, key, actual), right(field, key, expected);
    const std::string_view a = left.view(), b = right.view();
    if (a == b) return;
    if (std::max(a.size(), b.size()) <= kLongestString) return Add(path, Quoted(a), Quoted(b));
    const auto same = static_cast<size_t>(
        std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
    Add(path + " from byte " + std::to_string(same), Quoted(a.substr(same)),
        Quoted(b.substr(same)));
  }

  // A view spares a payload's copy, but a map's values have none.
  class Bytes {
   public:
    Bytes(const tfn_field_info& field, const Value& key, const Message& message) {
      if (field.cardinality == TFN_MAP) {
        copy_ = message.Get<std::string>(field.number, key);
      } else {
        view_ = std::make_unique<View>(message.ViewOf(field.number, key));
      }
    }
    std::string_view view() const { return view_ ? view_->bytes() : copy_; }

   private:
    std::unique_ptr<View> view_;
    std::string copy_;
  };

  using Keys = std::set<std::tuple<int32_t, int64_t, std::string>>;

  static Keys KeysOf(const tfn_field_info& field, const Message& first, const Message& second) {
    const auto add = [](void* keys, const tfn_value* key) -> int32_t {
      const std::string text = key->kind == TFN_STRING ? std::string(key->data, key->size) : "";
      static_cast<Keys*>(keys)->emplace(key->kind, key->integer, text);
      return 0;
    };
    Keys keys;
    Check(tfn_get_all(first.get(), field.number, add, &keys));
    Check(tfn_get_all(second.get(), field.number, add, &keys));
    return keys;
  }

  static bool IsMessage(const tfn_field_info& field) {
    return field.value_type == kMessage || field.value_type == kGroup;
  }
  static bool IsText(const tfn_field_info& field) {
    return field.value_type == kString || field.value_type == kBytes;
  }

  static std::string Shown(const tfn_field_info& field, const Value& key, const Message& message) {
    if (IsMessage(field)) return InShort(message.Child(field.number, key).get());
    if (IsText(field)) return Quoted(Bytes(field, key, message).view());
    tfn_value value{};
    Check(tfn_get(message.get(), field.number, key.get(), &value, nullptr, 0));
    for (int32_t index = 0, count = field.value_id >= 0 ? 1 : 0; index < count; ++index) {
      const char* name = nullptr;
      int32_t number = 0;
      count = static_cast<int32_t>(Check(tfn_enum_describe(field.value_id, index, &name, &number)));
      if (number == value.integer) return name;
    }
    return Number(value, field.value_type == kFloat);
  }

  // With enough digits that no two numbers look the same.
  static std::string Number(const tfn_value& value, bool is_float) {
    if (value.kind == TFN_BOOL) return value.integer != 0 ? "true" : "false";
    if (value.kind == TFN_UINT) return std::to_string(static_cast<uint64_t>(value.integer));
    if (value.kind != TFN_REAL) return std::to_string(value.integer);
    if (std::isnan(value.real)) return "nan";
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.*g", is_float ? 9 : 17, value.real);
    return text.data();
  }

  static std::string Quoted(std::string_view bytes) {
    std::string text = "\"";
    for (const char letter : bytes.substr(0, kLongestString)) {
      const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\%03o", static_cast<unsigned char>(letter));
      text += is_plain ? std::string(1, letter) : escape.data();
    }
    return text + (bytes.size() > kLongestString ? "\"..." : "\"");
  }

  std::string lines_;
  int count_ = 0;
};

}  // namespace tfnative::internal
