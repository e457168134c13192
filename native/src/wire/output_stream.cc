// Zero-copy output streams and CodedOutputStream.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "streams.h"
#include "wire/stream.h"

namespace tfn {
namespace {

using proto::io::CodedOutputStream;

// With no `raw`, the stream has no end, and only counts.
struct OutputState : StreamState<proto::io::ZeroCopyOutputStream> {
  int64_t Position() const { return raw ? raw->ByteCount() : sent; }
  void Close() { closed = true; }

  // A refused write changes nothing, where libprotobuf would write a part and fail ever after.
  int64_t Claim(int64_t count) {
    if (!raw) return std::exchange(sent, sent + count);
    const int64_t start = Position();
    if (count < 0 || count > capacity - start) {
      Fail(TFN_ENCODE_FAILED, "cannot write ", count, " bytes: the stream has room for ",
           capacity - start);
    }
    last_block = 0;
    void* block = nullptr;
    for (int size = 0; count > 0 && raw->Next(&block, &size); count -= size) {
      if (size > count) raw->BackUp(static_cast<int>(size - count));
    }
    return start;
  }

  int capacity = 0;
  int64_t sent = 0;
};
using Output = ZeroCopyStream<OutputState>;

// A CodedOutputStream object treats the bytes past its position as scratch space, and they are the
// caller's. So only its static encoders are used.
struct CodedOutput final : Storage {
  explicit CodedOutput(std::shared_ptr<OutputState> output)
      : state(std::move(output)), start(state->Position()) {
    state->last_block = 0;
  }
  void* address() override { return this; }

  std::shared_ptr<OutputState> state;
  int64_t start;
};

// Gives the state of a zero-copy stream or a coded one, and where its ByteCount starts.
std::pair<OutputState&, int64_t> EitherOutput(tfn_handle output) {
  const auto* coded = FindStream<CodedOutput>(ObjectOf(output));
  if (coded == nullptr) return {*StreamOf<Output>(output).state, 0};
  if (coded->state->closed) FailClosed();
  return {*coded->state, coded->start};
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_array_output(void* data, int32_t size, int32_t block_size) {
  return Locked([&] {
    const auto state = std::make_shared<OutputState>();
    state->raw = std::make_unique<proto::io::ArrayOutputStream>(data, size, block_size);
    state->capacity = size;
    return NewStream<Output>(NewTree(0), state);
  });
}

tfn_handle tfn_private_sent_output(int64_t position) {
  return Locked([&] {
    const auto state = std::make_shared<OutputState>();
    state->sent = position;
    return NewStream<Output>(NewTree(0), state);
  });
}

tfn_handle tfn_private_coded_output(tfn_handle output) {
  return Locked([&] {
    return NewStream<CodedOutput>(ObjectOf(output).tree(), StreamOf<Output>(output).state);
  });
}

tfn_result tfn_private_output_next(tfn_handle output) {
  return Locked([&] {
    OutputState& state = *StreamOf<Output>(output).state;
    void* data = nullptr;
    int size = 0;
    return state.last_block = state.raw && state.raw->Next(&data, &size) ? size : 0;
  });
}

tfn_result tfn_private_output_back_up(tfn_handle output, int32_t count) {
  return Locked([&] {
    StreamOf<Output>(output).state->BackUp(count);
    return TFN_OK;
  });
}

tfn_result tfn_private_output_count(tfn_handle output) {
  return Locked([&] {
    const auto [state, start] = EitherOutput(output);
    return state.Position() - start;
  });
}

tfn_result tfn_private_output_claim(tfn_handle output, int64_t count) {
  return Locked([&] { return EitherOutput(output).first.Claim(count); });
}

tfn_result tfn_private_encode_number(uint64_t value, int32_t width, char* encoded) {
  auto* start = reinterpret_cast<uint8_t*>(encoded);
  const uint8_t* end = width == 4   ? CodedOutputStream::WriteLittleEndian32ToArray(
                                          static_cast<uint32_t>(value), start)
                       : width == 8 ? CodedOutputStream::WriteLittleEndian64ToArray(value, start)
                                    : CodedOutputStream::WriteVarint64ToArray(value, start);
  return end - start;
}

tfn_result tfn_private_varint_size(uint64_t value) {
  return static_cast<tfn_result>(CodedOutputStream::VarintSize64(value));
}
