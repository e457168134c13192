// Zero-copy input streams.
#include "wire/input_stream.h"

namespace tfn {

using Input = ZeroCopyStream<InputState>;

const std::shared_ptr<InputState>& IdleInput(tfn_handle input) {
  const std::shared_ptr<InputState>& state = StreamOf<Input>(input).state;
  if (state->coded) {
    Fail(TFN_BAD_OWNERSHIP, "a CodedInputStream is reading this stream: close that first");
  }
  return state;
}

int CheckedCount(int64_t count) {
  if (count < 0 || count > INT32_MAX) {
    Fail(TFN_BAD_VALUE, "a count must be from 0 to ", INT32_MAX, ", not ", count);
  }
  return static_cast<int>(count);
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_array_input(const tfn_source* source, int32_t origin, int32_t may_alias,
                                   int32_t block_size) {
  SourceBytes given(source, origin);
  return Locked([&] {
    const absl::string_view bytes = given.bytes();
    const auto state = std::make_shared<InputState>();
    state->raw = std::make_unique<proto::io::ArrayInputStream>(
        bytes.data(), CheckedCount(static_cast<int64_t>(bytes.size())), block_size);
    state->may_alias = may_alias != 0;
    state->Hold(given);
    return NewStream<Input>(NewTree(0), state);
  });
}

tfn_handle tfn_private_fed_input(int32_t block_size) {
  return Locked([&] {
    const auto state = std::make_shared<InputState>();
    auto feed = std::make_unique<Feed>(CheckedCount(block_size));
    state->feed = feed.get();
    state->raw = std::move(feed);
    return NewStream<Input>(NewTree(0), state);
  });
}

tfn_result tfn_private_input_hold(tfn_handle input, const tfn_source* source, int32_t origin) {
  SourceBytes given(source, origin);
  return Locked([&] {
    InputState& state = *StreamOf<Input>(input).state;
    if (state.feed == nullptr) Fail(TFN_BAD_TYPE, "a stream over an array holds nothing else");
    state.Hold(given);
    return TFN_OK;
  });
}

tfn_result tfn_private_input_used(tfn_handle input) {
  return Locked([&] {
    const InputState& state = *StreamOf<Input>(input).state;
    return state.Position() - state.held_start;
  });
}

tfn_result tfn_private_input_position(tfn_handle input) {
  return Locked([&] { return StreamOf<Input>(input).state->Position(); });
}

tfn_result tfn_private_input_require_idle(tfn_handle input) {
  return Locked([&] {
    IdleInput(input);
    return TFN_OK;
  });
}

tfn_result tfn_private_input_next(tfn_handle input) {
  return Locked([&] {
    InputState& state = *IdleInput(input);
    const void* data = nullptr;
    int size = 0;
    return state.last_block = state.raw->Next(&data, &size) ? size : 0;
  });
}

tfn_result tfn_private_input_back_up(tfn_handle input, int32_t count) {
  return Locked([&] {
    IdleInput(input)->BackUp(count);
    return TFN_OK;
  });
}

tfn_result tfn_private_input_skip(tfn_handle input, int32_t count) {
  return Locked([&] {
    InputState& state = *IdleInput(input);
    state.last_block = 0;
    if (!state.raw->Skip(CheckedCount(count))) Fail(TFN_DECODE_FAILED, "the stream ends too soon");
    return TFN_OK;
  });
}
