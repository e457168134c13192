// What a column from a message shares with one from wire bytes: its path, and its result.
#pragma once

#include <string>
#include <vector>

#include "column.h"
#include "values/value.h"

namespace tfn {

struct ColumnStep {
  bool ends_in_messages() const { return field.child != nullptr && pick != TFN_PICK_KEYS; }
  // The element that TFN_PICK_ONE names, among `count`.
  int64_t IndexAmong(int64_t count) const;

  const Field& field;
  int32_t pick;
  MapKey key;
};

using ColumnPath = absl::Span<const ColumnStep>;

std::vector<ColumnStep> CheckedColumnPath(const Type& root,
                                          absl::Span<const tfn_private_step> steps);

// Scalars, laid out as column.h says.
class ColumnValues {
 public:
  explicit ColumnValues(const ColumnStep& last)
      : type_(last.pick == TFN_PICK_KEYS ? last.field.key->cpp_type() : last.field.value_type),
        holds_payloads_(last.field.is_cord) {}

  void Add(const tfn_value& value);
  void AddTexts(absl::Span<const absl::string_view> texts);
  // Numbers that are in their own C type already.
  void AddBytes(const void* data, size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }
  std::string Finish() &&;

 private:
  template <class Number>
  void AddNumber(Number number) {
    AddBytes(&number, sizeof number);
  }

  CppType type_;
  bool holds_payloads_;
  std::string bytes_;
  std::vector<int64_t> spans_;
};

}  // namespace tfn
