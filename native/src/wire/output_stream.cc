// Zero-copy output streams and CodedOutputStream.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cstring>

#include "streams.h"
#include "wire/stream.h"

namespace tfn {
namespace {

using proto::io::CodedOutputStream;

// With no `raw`, Python sends the bytes on itself.
struct OutputState : StreamState<proto::io::ZeroCopyOutputStream> {
  int64_t Position() const { return raw ? raw->ByteCount() : 0; }

  // A refused write changes nothing, where libprotobuf would write a part and fail ever after.
  void RequireRoom(int64_t size) const {
    const int64_t room = capacity - Position();
    if (size < 0 || size > room) {
      Fail(TFN_ENCODE_FAILED, "cannot write ", size, " bytes: the stream has room for ", room);
    }
  }

  // Moves on by `count` bytes, after copying them from `bytes` unless that is null.
  void Advance(int count, const uint8_t* bytes) {
    RequireRoom(count);
    last_block = 0;
    void* block = nullptr;
    for (int size = 0; raw && count > 0 && raw->Next(&block, &size); count -= size) {
      if (size > count) raw->BackUp(std::exchange(size, count) - count);
      if (bytes != nullptr) std::memcpy(block, std::exchange(bytes, bytes + size), size);
    }
  }

  int capacity = INT32_MAX;
};
using Output = ZeroCopyStream<OutputState>;

OutputState& StateOf(tfn_handle output) { return *StreamOf<Output>(output).state; }

// A CodedOutputStream object treats the bytes past its position as scratch space, and they are the
// caller's. So only its static encoders are used.
class CodedOutput final : public Storage {
 public:
  explicit CodedOutput(std::shared_ptr<OutputState> state) : state_(std::move(state)) {
    state_->last_block = 0;
  }
  void* address() override { return this; }

  int Write(uint64_t value, int width, uint8_t* encoded) {
    if (state_->closed) FailClosed();
    const uint8_t* end =
        width == 4
            ? CodedOutputStream::WriteLittleEndian32ToArray(static_cast<uint32_t>(value), encoded)
        : width == 8 ? CodedOutputStream::WriteLittleEndian64ToArray(value, encoded)
                     : CodedOutputStream::WriteVarint64ToArray(value, encoded);
    const auto size = static_cast<int>(end - encoded);
    state_->Advance(size, encoded);
    return size;
  }

 private:
  std::shared_ptr<OutputState> state_;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_array_output(void* data, int32_t size, int32_t block_size) {
  return Locked([&] {
    const auto state = std::make_shared<OutputState>();
    state->raw = std::make_unique<proto::io::ArrayOutputStream>(data, size, block_size);
    state->capacity = size;
    return NewStream<Output>(state);
  });
}

tfn_handle tfn_private_sent_output(void) {
  return Locked([] { return NewStream<Output>(std::make_shared<OutputState>()); });
}

tfn_result tfn_private_output_position(tfn_handle output) {
  return Locked([&] { return StateOf(output).Position(); });
}

tfn_result tfn_private_output_next(tfn_handle output) {
  return Locked([&] {
    OutputState& state = StateOf(output);
    void* data = nullptr;
    int size = 0;
    return state.last_block = state.raw && state.raw->Next(&data, &size) ? size : 0;
  });
}

tfn_result tfn_private_output_back_up(tfn_handle output, int32_t count) {
  return Locked([&] {
    StateOf(output).BackUp(count);
    return TFN_OK;
  });
}

tfn_result tfn_private_output_require_room(tfn_handle output, int64_t count) {
  return Locked([&] {
    StateOf(output).RequireRoom(count);
    return TFN_OK;
  });
}

tfn_result tfn_private_output_skip(tfn_handle output, int32_t count) {
  return Locked([&] {
    StateOf(output).Advance(count, nullptr);
    return TFN_OK;
  });
}

tfn_handle tfn_private_coded_output(tfn_handle output) {
  return Locked([&] { return NewStream<CodedOutput>(StreamOf<Output>(output).state); });
}

tfn_result tfn_private_coded_write(tfn_handle coded, uint64_t value, int32_t width, char* encoded) {
  return Locked([&] {
    return StreamOf<CodedOutput>(coded).Write(value, width, reinterpret_cast<uint8_t*>(encoded));
  });
}

tfn_result tfn_private_varint_size(uint64_t value) {
  return static_cast<tfn_result>(CodedOutputStream::VarintSize64(value));
}
