// The libFuzzer target. An input is one byte of options, and then a serialized TensorProto.
#include <cstdint>
#include <cstring>
#include <string>

#include "check.h"

namespace {

constexpr int64_t kMaxBytes = 1 << 16;
constexpr int32_t kString = 7;

int32_t TensorType() { return static_cast<int32_t>(tfn_type_find("tensorflow.TensorProto")); }

std::string BytesOf(const tfn_tensor& tensor) {
  return {static_cast<const char*>(tensor.span.data), tensor.span.size};
}

int64_t CountOf(const tfn_tensor& tensor) {
  int64_t count = 1;
  for (int i = 0; i < tensor.rank; ++i) count *= tensor.dims[i];
  return count;
}

// Whatever decodes can be stored, and then decodes to the same elements.
void CheckRoundTrip(const tfn_tensor& tensor) {
  const Held copy(tfn_new(TensorType(), 0));
  const tfn_source source{tensor.span.data, tensor.span.size, nullptr, nullptr, 0, 0};
  CHECK(tfn_tensor_set(copy.handle, tensor.dtype, tensor.dims, tensor.rank, &source) == TFN_OK);
  tfn_tensor again;
  const Held view(tfn_tensor_get(copy.handle, 0, 0, TFN_MAX_RANK, &again));
  CHECK(view.handle > 0 && BytesOf(again) == BytesOf(tensor));
}

void Decode(uint8_t options, const uint8_t* data, size_t size) {
  const bool alias = (options & 16) != 0;
  const Held arena((options & 32) != 0 ? tfn_arena_new() : 0);
  const tfn_source source{data, size, alias ? +[](void*) {} : nullptr, nullptr, 0, 0};
  const Held message(tfn_parse(TensorType(), arena.handle, &source, 0));
  if (message.handle == TFN_DECODE_FAILED) return;

  tfn_tensor plain;
  const Held view(tfn_tensor_get(message.handle, 0, kMaxBytes, TFN_MAX_RANK, &plain));
  if (view.handle == TFN_BAD_TENSOR) return;
  CHECK(view.handle > 0);
  const std::string elements = BytesOf(plain);
  CHECK(elements.size() <= kMaxBytes + 16 * size);
  if (plain.stored == CountOf(plain)) CheckRoundTrip(plain);

  // No option changes the elements, and nothing that follows changes the first view.
  tfn_tensor other;
  const Held second(tfn_tensor_get(message.handle, options & 15, kMaxBytes, TFN_MAX_RANK, &other));
  if (second.handle > 0) {
    CHECK(BytesOf(other) == elements);
    if (other.span.writable != 0) std::memset(other.span.data, 0xa5, other.span.size);
  } else {
    CHECK(second.handle == TFN_COPY_NEEDED || second.handle == TFN_BAD_VALUE ||
          (second.handle == TFN_BAD_TENSOR && plain.dtype == kString));
  }
  CHECK(tfn_close(message.handle) == TFN_OK);
  CHECK(BytesOf(plain) == elements);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) Decode(data[0], data + 1, size - 1);
  CheckNothingIsLeft();
  return 0;
}
