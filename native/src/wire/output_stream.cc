// Zero-copy output streams and CodedOutputStream.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <optional>
#include <string>

#include "streams.h"
#include "wire/stream.h"

namespace tfn {
namespace {

using proto::io::CodedOutputStream;

struct OutputState : StreamState<proto::io::ZeroCopyOutputStream> {
  // A refused write changes nothing, where libprotobuf would write a part and fail ever after.
  void RequireRoom(int64_t size) const {
    const int64_t room = capacity - raw->ByteCount();
    if (size < 0 || size > room) {
      Fail(TFN_ENCODE_FAILED, "cannot write ", size, " bytes: the stream has room for ", room);
    }
  }

  std::string written;
  int capacity = INT32_MAX;
};
using Output = ZeroCopyStream<OutputState>;

OutputState& StateOf(tfn_handle output) { return *StreamOf<Output>(output).state; }

// Trimmed after every call, so that it holds no bytes back and its destructor writes none.
class CodedOutput final : public Storage {
 public:
  explicit CodedOutput(std::shared_ptr<OutputState> state) : state_(std::move(state)) {
    state_->last_block = 0;
    coded_.emplace(state_->raw.get()).Trim();
  }
  CodedOutput(const CodedOutput&) = delete;
  CodedOutput& operator=(const CodedOutput&) = delete;
  ~CodedOutput() override {
    const Lock lock;
    coded_.reset();
  }
  void* address() override { return &coded_; }

  int Write(uint64_t value, int width, char* taken) {
    if (state_->closed || !coded_) FailClosed();
    const int size = width != 0 ? width : static_cast<int>(CodedOutputStream::VarintSize64(value));
    state_->RequireRoom(size);
    state_->last_block = 0;
    if (width == 4) {
      coded_->WriteLittleEndian32(static_cast<uint32_t>(value));
    } else if (width == 8) {
      coded_->WriteLittleEndian64(value);
    } else {
      coded_->WriteVarint64(value);
    }
    coded_->Trim();
    state_->written.copy(taken, TFN_MAX_VARINT_SIZE);
    state_->written.clear();
    return size;
  }

 private:
  std::shared_ptr<OutputState> state_;
  std::optional<CodedOutputStream> coded_;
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

tfn_handle tfn_private_string_output(void) {
  return Locked([&] {
    const auto state = std::make_shared<OutputState>();
    state->raw = std::make_unique<proto::io::StringOutputStream>(&state->written);
    return NewStream<Output>(state);
  });
}

tfn_result tfn_private_output_position(tfn_handle output) {
  return Locked([&] { return StateOf(output).raw->ByteCount(); });
}

tfn_result tfn_private_output_next(tfn_handle output) {
  return Locked([&] {
    OutputState& state = StateOf(output);
    void* data = nullptr;
    int size = 0;
    return state.last_block = state.raw->Next(&data, &size) ? size : 0;
  });
}

tfn_result tfn_private_output_back_up(tfn_handle output, int32_t count) {
  return Locked([&] {
    StateOf(output).BackUp(count);
    return TFN_OK;
  });
}

tfn_result tfn_private_output_skip(tfn_handle output, int32_t count) {
  return Locked([&] {
    OutputState& state = StateOf(output);
    state.RequireRoom(count);
    state.last_block = 0;
    void* data = nullptr;
    int size = 0;
    while (count > 0 && state.raw->Next(&data, &size)) count -= size;
    if (count < 0) state.raw->BackUp(-count);
    return TFN_OK;
  });
}

tfn_handle tfn_private_coded_output(tfn_handle output) {
  return Locked([&] { return NewStream<CodedOutput>(StreamOf<Output>(output).state); });
}

tfn_result tfn_private_coded_write(tfn_handle coded, uint64_t value, int32_t width, char* taken) {
  return Locked(
      [&] { return StreamOf<CodedOutput>(coded).Write(value, width, &Required(taken, "taken")); });
}

tfn_result tfn_private_varint_size(uint64_t value) {
  return static_cast<tfn_result>(CodedOutputStream::VarintSize64(value));
}
