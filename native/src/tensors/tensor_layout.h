// TensorProto's fields, its dtypes, and the checks on a shape.
#pragma once

#include <string>

#include "ownership/edit.h"

namespace tfn {

enum TensorField : uint8_t {
  kDtype = 1,
  kTensorShape = 2,
  kTensorContent = 4,
  kFloatVal = 5,
  kDoubleVal = 6,
  kIntVal = 7,
  kStringVal = 8,
  kScomplexVal = 9,
  kInt64Val = 10,
  kBoolVal = 11,
  kDcomplexVal = 12,
  kHalfVal = 13,
  kUint32Val = 16,
  kUint64Val = 17,
  kFloat8Val = 18,
};

struct Dtype {
  TensorField values;  // where the elements are when tensor_content is empty
  uint8_t size;        // of an element; for strings, of a pointer to one
  uint8_t alignment;
  uint8_t used_bits;  // a mask, for one-byte elements
};

// A dtype and shape that TensorFlow accepts and that have an array form.
struct Layout {
  Layout(int32_t number, absl::Span<const int64_t> dims);

  bool is_string() const { return dtype.values == kStringVal; }
  bool is_bool() const { return dtype.values == kBoolVal; }
  // "DT_FLOAT [2, 3]"
  std::string Describe() const;
  // Fails if `bytes` has saturated.
  void RequireSize() const;
  // Fails unless the bytes are exactly this tensor's numbers.
  void RequireContent(absl::string_view content) const;

  int32_t number;
  Dtype dtype;
  absl::Span<const int64_t> dims;
  int64_t count = 1;
  int64_t bytes = 0;  // saturates
};

// The bitwise or of all the bytes.
uint8_t BitsSetIn(absl::string_view bytes);
const Type& TensorType();
std::string DtypeName(int32_t number);
void RequireRank(int32_t rank, int32_t limit);
// Checks a dtype and a shape that a caller gave.
Layout CheckedLayout(int32_t dtype, const int64_t* dims, int32_t rank);
// Both cover tensor_content and all the *_val fields.
Edit& EndTensorValues(Edit& edit, Node& tensor);
void ClearTensorValues(proto::Message& tensor);

}  // namespace tfn
