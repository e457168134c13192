// Zero-copy input streams and CodedInputStream.
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/wire.h"
#include "streams.h"
#include "values/walk.h"
#include "wire/stream.h"

namespace tfn {
namespace {

using proto::io::CodedInputStream;

// A file's bytes, as far as Python has read them.
class Feed final : public proto::io::CopyingInputStream {
 public:
  void Set(absl::string_view bytes, int64_t start) {
    if (start > position_ || position_ - start > static_cast<int64_t>(bytes.size())) {
      Fail(TFN_BAD_VALUE, "the bytes do not continue the stream");
    }
    ahead_ = bytes.substr(position_ - start);
  }
  int Read(void* buffer, int size) override {
    return Skip(static_cast<int>(ahead_.copy(static_cast<char*>(buffer), size)));
  }
  int Skip(int count) override {
    const size_t skipped = std::min<size_t>(count, ahead_.size());
    ahead_.remove_prefix(skipped);
    position_ += static_cast<int64_t>(skipped);
    return static_cast<int>(skipped);
  }

 private:
  absl::string_view ahead_;
  int64_t position_ = 0;
};

struct InputState : StreamState<proto::io::ZeroCopyInputStream> {
  int64_t Position() const {
    return coded ? coded_start + coded->CurrentPosition() : raw->ByteCount();
  }

  Feed feed;
  std::optional<CodedInputStream> coded;
  int64_t coded_start = 0;
};
using Input = ZeroCopyStream<InputState>;

InputState& Idle(tfn_handle input) {
  InputState& state = *StreamOf<Input>(input).state;
  if (state.coded) {
    Fail(TFN_BAD_OWNERSHIP, "a CodedInputStream is reading this stream: close that first");
  }
  return state;
}

int Count(int64_t count) {
  if (count < 0 || count > INT32_MAX) {
    Fail(TFN_BAD_VALUE, "a count must be from 0 to ", INT32_MAX, ", not ", count);
  }
  return static_cast<int>(count);
}

void RequireRead(bool succeeded) {
  if (!succeeded) Fail(TFN_DECODE_FAILED, "the stream ends too soon");
}

class CodedInput final : public Storage {
 public:
  explicit CodedInput(std::shared_ptr<InputState> state) : state_(std::move(state)) {
    state_->last_block = 0;
    state_->coded_start = state_->raw->ByteCount();
    state_->coded.emplace(state_->raw.get());
  }
  CodedInput(const CodedInput&) = delete;
  CodedInput& operator=(const CodedInput&) = delete;
  ~CodedInput() override {
    const Lock lock;
    state_->coded.reset();  // which hands the unread bytes back
  }
  void* address() override { return &state_->coded; }

  int64_t Call(int32_t method, int64_t argument) {
    if (state_->closed || !state_->coded) FailClosed();
    CodedInputStream& coded = *state_->coded;
    switch (method) {
      case TFN_READ_TAG:
        return coded.ReadTag();
      case TFN_READ_VARINT32:
        return Read(coded, &CodedInputStream::ReadVarint32);
      case TFN_READ_VARINT64:
        return Read(coded, &CodedInputStream::ReadVarint64);
      case TFN_READ_LITTLE_ENDIAN32:
        return Read(coded, &CodedInputStream::ReadLittleEndian32);
      case TFN_READ_LITTLE_ENDIAN64:
        return Read(coded, &CodedInputStream::ReadLittleEndian64);
      case TFN_SKIP:
        RequireRead(coded.Skip(Count(argument)));
        return 0;
      case TFN_PUSH_LIMIT:
        return PushLimit(coded, Count(argument));
      case TFN_POP_LIMIT:
        PopLimit(coded, argument);
        return 0;
      case TFN_BYTES_UNTIL_LIMIT:
        return coded.BytesUntilLimit();
      case TFN_SET_TOTAL_BYTES_LIMIT:
        coded.SetTotalBytesLimit(Count(argument));
        return 0;
      case TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT:
        return coded.BytesUntilTotalBytesLimit();
      case TFN_CURRENT_POSITION:
        return coded.CurrentPosition();
      case TFN_LAST_TAG_WAS:
        return argument >> 32 == 0 && coded.LastTagWas(static_cast<uint32_t>(argument)) ? 1 : 0;
      case TFN_CONSUMED_ENTIRE_MESSAGE:
        return coded.ConsumedEntireMessage() ? 1 : 0;
      case TFN_SET_RECURSION_LIMIT:
        coded.SetRecursionLimit(Count(argument));
        return 0;
      case TFN_RECURSION_BUDGET:
        return coded.RecursionBudget();
      case TFN_INCREMENT_RECURSION_DEPTH:
        if (coded.RecursionBudget() <= 0) {
          Fail(TFN_DECODE_FAILED, "the stream is at its recursion limit");
        }
        return coded.IncrementRecursionDepth() ? 1 : 0;
      case TFN_DECREMENT_RECURSION_DEPTH:
        coded.DecrementRecursionDepth();
        return 0;
      default:
        Fail(TFN_BAD_VALUE, "no stream method ", method);
    }
  }

 private:
  template <class Number>
  static int64_t Read(CodedInputStream& coded, bool (CodedInputStream::*read)(Number*)) {
    Number number = 0;
    RequireRead((coded.*read)(&number));
    return static_cast<int64_t>(number);
  }

  // libprotobuf would keep the outer limit, and so cut the value short without a word.
  int PushLimit(CodedInputStream& coded, int size) {
    const int until_limit = coded.BytesUntilLimit();
    const int room = until_limit >= 0 ? until_limit : INT32_MAX - 1 - coded.CurrentPosition();
    if (size > room) {
      Fail(TFN_DECODE_FAILED, "a limit of ", size, " bytes passes the enclosing one, of ", room);
    }
    return limits_.emplace_back(coded.PushLimit(size));
  }

  // Any other number could put the end of libprotobuf's buffer before its start.
  void PopLimit(CodedInputStream& coded, int64_t limit) {
    if (limits_.empty() || limits_.back() != limit) {
      Fail(TFN_BAD_VALUE, "PopLimit() takes what the latest open PushLimit() returned");
    }
    coded.PopLimit(limits_.back());
    limits_.pop_back();
  }

  std::shared_ptr<InputState> state_;
  std::vector<int> limits_;
};

bool SkipValue(CodedInputStream& coded, uint32_t wire_type) {
  uint64_t number = 0;
  int size = 0;
  switch (wire_type) {
    case kVarint:
      return coded.ReadVarint64(&number);
    case kFixed64:
      return coded.Skip(8);
    case kDelimited:
      return coded.ReadVarintSizeAsInt(&size) && coded.Skip(size);
    case kFixed32:
      return coded.Skip(4);
    default:
      return wire_type == kStartGroup || wire_type == kEndGroup;
  }
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_array_input(const void* data, int32_t size, int32_t block_size) {
  return Locked([&] {
    const auto state = std::make_shared<InputState>();
    state->raw = std::make_unique<proto::io::ArrayInputStream>(data, Count(size), block_size);
    return NewStream<Input>(state);
  });
}

tfn_handle tfn_private_fed_input(int32_t block_size) {
  return Locked([&] {
    const auto state = std::make_shared<InputState>();
    state->raw = std::make_unique<proto::io::CopyingInputStreamAdaptor>(&state->feed, block_size);
    return NewStream<Input>(state);
  });
}

tfn_result tfn_private_input_feed(tfn_handle input, const void* data, size_t size, int64_t start) {
  return Locked([&] {
    StreamOf<Input>(input).state->feed.Set({static_cast<const char*>(data), size}, start);
    return TFN_OK;
  });
}

tfn_result tfn_private_input_position(tfn_handle input) {
  return Locked([&] { return StreamOf<Input>(input).state->Position(); });
}

tfn_result tfn_private_input_require_idle(tfn_handle input) {
  return Locked([&] {
    Idle(input);
    return TFN_OK;
  });
}

tfn_result tfn_private_input_next(tfn_handle input) {
  return Locked([&] {
    InputState& state = Idle(input);
    const void* data = nullptr;
    int size = 0;
    return state.last_block = state.raw->Next(&data, &size) ? size : 0;
  });
}

tfn_result tfn_private_input_back_up(tfn_handle input, int32_t count) {
  return Locked([&] {
    Idle(input).BackUp(count);
    return TFN_OK;
  });
}

tfn_result tfn_private_input_skip(tfn_handle input, int32_t count) {
  return Locked([&] {
    InputState& state = Idle(input);
    state.last_block = 0;
    RequireRead(state.raw->Skip(Count(count)));
    return TFN_OK;
  });
}

tfn_handle tfn_private_coded_input(tfn_handle input) {
  return Locked([&] {
    Idle(input);
    return NewStream<CodedInput>(StreamOf<Input>(input).state);
  });
}

tfn_result tfn_private_coded_read(tfn_handle coded, int32_t method, int64_t argument,
                                  int64_t* value) {
  return Locked([&] {
    Required(value, "value") = StreamOf<CodedInput>(coded).Call(method, argument);
    return TFN_OK;
  });
}

tfn_result tfn_private_find_end_tag(const void* data, int32_t size) {
  return Guarded([&] {
    CodedInputStream coded(static_cast<const uint8_t*>(data), Count(size));
    for (int open_groups = 0;;) {
      const int offset = coded.CurrentPosition();
      uint32_t tag = 0;
      if (!coded.ReadVarint32(&tag)) return size;
      const uint32_t wire_type = tag & 7;
      if (open_groups == 0 && (tag == 0 || wire_type == kEndGroup)) return offset;
      if (wire_type == kStartGroup) ++open_groups;
      if (wire_type == kEndGroup) --open_groups;
      if (!SkipValue(coded, wire_type)) return size;
    }
  });
}

tfn_result tfn_private_height(tfn_handle message) {
  return Locked([&] {
    const Node& node = Readable(message);
    return Height(*node.type, *node.message);
  });
}
