#include "tensors/tensor_layout.h"

#include <absl/strings/str_join.h>

#include <atomic>
#include <cstring>
#include <optional>

#include "tensor_values.h"

namespace tfn {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensor_content is viewed in place");

constexpr Dtype Plain(TensorField values, uint8_t size) { return {values, size, size, 0xff}; }

std::optional<Dtype> FindDtype(int32_t number) {
  switch (number) {
    case 1:
      return Plain(kFloatVal, 4);
    case 2:
      return Plain(kDoubleVal, 8);
    case 3:   // DT_INT32
    case 13:  // DT_QINT32
      return Plain(kIntVal, 4);
    case 4:   // DT_UINT8
    case 6:   // DT_INT8
    case 11:  // DT_QINT8
    case 12:  // DT_QUINT8
      return Plain(kIntVal, 1);
    case 5:   // DT_INT16
    case 15:  // DT_QINT16
    case 16:  // DT_QUINT16
    case 17:  // DT_UINT16
      return Plain(kIntVal, 2);
    case 7:
      return Plain(kStringVal, 8);
    case 8:
      return Dtype{kScomplexVal, 8, 4, 0xff};
    case 9:
      return Plain(kInt64Val, 8);
    case 10:
      return Plain(kBoolVal, 1);
    case 14:  // DT_BFLOAT16
    case 19:  // DT_HALF
      return Plain(kHalfVal, 2);
    case 18:
      return Dtype{kDcomplexVal, 16, 8, 0xff};
    case 22:
      return Plain(kUint32Val, 4);
    case 23:
      return Plain(kUint64Val, 8);
    case 24:  // the five DT_FLOAT8 types
    case 25:
    case 26:
    case 27:
    case 28:
    case 33:  // DT_FLOAT4_E2M1FN
      return Plain(kFloat8Val, 1);
    case 29:  // DT_INT4
    case 30:  // DT_UINT4
      return Dtype{kIntVal, 1, 1, 0x0f};
    case 31:  // DT_INT2
    case 32:  // DT_UINT2
      return Dtype{kIntVal, 1, 1, 0x03};
    default:
      return std::nullopt;
  }
}

bool HoldsValues(const Field& field) { return field.descriptor->number() >= kTensorContent; }

Dtype CheckedDtype(int32_t number) {
  const std::optional<Dtype> dtype = FindDtype(number);
  if (!dtype) Fail(TFN_BAD_TENSOR, "TensorProto.dtype: ", DtypeName(number), " has no array form");
  return *dtype;
}

}  // namespace

Layout::Layout(int32_t number, absl::Span<const int64_t> dims)
    : number(number), dtype(CheckedDtype(number)), dims(dims) {
  for (const int64_t dim : dims) {
    if (dim < 0)
      Fail(TFN_BAD_TENSOR, "TensorProto.tensor_shape: ", Describe(), " has a negative dimension");
    if (__builtin_mul_overflow(count, dim, &count)) {
      Fail(TFN_BAD_TENSOR, "TensorProto.tensor_shape: the element count of ", Describe(),
           " overflows int64");
    }
  }
  if (__builtin_mul_overflow(count, dtype.size, &bytes)) bytes = INT64_MAX;
}

std::string Layout::Describe() const {
  constexpr size_t kShown = 12;
  return absl::StrCat(DtypeName(number), " [", absl::StrJoin(dims.subspan(0, kShown), ", "),
                      dims.size() > kShown ? ", ...]" : "]");
}

void Layout::RequireSize() const {
  if (bytes == INT64_MAX)
    Fail(TFN_BAD_TENSOR, "the size in bytes of ", Describe(), " overflows int64");
}

void Layout::RequireContent(absl::string_view content) const {
  if (content.size() != static_cast<size_t>(bytes)) {
    Fail(TFN_BAD_TENSOR, "TensorProto.tensor_content has ", content.size(), " bytes, but ",
         Describe(), " needs ", bytes);
  }
  if (is_bool() && BitsSetIn(content) > 1) {
    Fail(TFN_BAD_TENSOR, "TensorProto.tensor_content: a bool's byte is neither 0 nor 1");
  }
}

uint8_t BitsSetIn(absl::string_view bytes) {
  uint64_t bits = 0;
  for (; bytes.size() >= sizeof bits; bytes.remove_prefix(sizeof bits)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    bits |= word;
  }
  for (const char byte : bytes) bits |= static_cast<uint8_t>(byte);
  for (int shift = 32; shift >= 8; shift /= 2) bits |= bits >> shift;
  return static_cast<uint8_t>(bits);
}

const Type& TensorType() {
  // Not a guarded static: a fork in the middle of its first use would leave the guard locked.
  static std::atomic<const Type*> type{nullptr};
  if (type.load(std::memory_order_acquire) == nullptr) {
    type.store(&TypeByName("tensorflow.TensorProto"), std::memory_order_release);
  }
  return *type.load(std::memory_order_acquire);
}

std::string DtypeName(int32_t number) {
  const auto* value = TensorType().field(kDtype).value->enum_type()->FindValueByNumber(number);
  return value != nullptr ? std::string(value->name()) : absl::StrCat("the unknown dtype ", number);
}

void RequireRank(int32_t rank, int32_t limit) {
  if (rank < 0 || rank > limit) {
    Fail(TFN_BAD_TENSOR, "TensorProto.tensor_shape: rank ", rank, " is past the limit of ", limit);
  }
}

Layout CheckedLayout(int32_t dtype, const int64_t* dims, int32_t rank) {
  RequireRank(rank, TFN_MAX_RANK);
  if (rank > 0) Required(dims, "dims");
  return {dtype, absl::MakeConstSpan(dims, rank)};
}

Edit& EndTensorValues(Edit& edit, Node& tensor) {
  if (tensor.pins.empty() && tensor.children.empty() && tensor.facades[0] == nullptr &&
      tensor.tree().size_estimate < kLongWork)
    return edit;
  for (const Field& field : TensorType().fields) {
    if (HoldsValues(field)) edit.Clears(tensor, field);
  }
  return edit;
}

void ClearTensorValues(proto::Message& tensor) {
  for (const Field& field : TensorType().fields) {
    if (!HoldsValues(field) || (field.numbers != nullptr && field.numbers->size(tensor) == 0))
      continue;
    field.reflection->ClearField(&tensor, field.descriptor);
  }
}

}  // namespace tfn

tfn_result tfn_private_values_field(int32_t dtype) {
  const std::optional<tfn::Dtype> found = tfn::FindDtype(dtype);
  return found ? found->values : 0;
}
