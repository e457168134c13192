// What a zero-copy input stream shares with the CodedInputStream over it.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "streams.h"
#include "values/payload.h"
#include "wire/stream.h"

namespace tfn {

// A file's bytes, as far as Python has read them. libprotobuf's adaptor would allocate as it reads,
// and so could fail in the middle of a call.
class Feed final : public proto::io::ZeroCopyInputStream {
 public:
  explicit Feed(size_t block_size) : block_size_(block_size) { block_.reserve(block_size); }

  void Set(absl::string_view bytes, int64_t start) {
    if (start > position_ || position_ - start > static_cast<int64_t>(bytes.size())) {
      Fail(TFN_BAD_VALUE, "the bytes do not continue the stream");
    }
    ahead_ = bytes.substr(position_ - start);
  }
  bool Next(const void** data, int* size) override {
    if (backed_up_ == 0) {
      block_ = Take(block_size_);
      backed_up_ = static_cast<int>(block_.size());
    }
    *data = block_.data() + block_.size() - backed_up_;
    *size = std::exchange(backed_up_, 0);
    return *size > 0;
  }
  void BackUp(int count) override { backed_up_ = count; }
  bool Skip(int count) override {
    const int buffered = std::min(count, backed_up_);
    backed_up_ -= buffered;
    return buffered + static_cast<int>(Take(count - buffered).size()) == count;
  }
  int64_t ByteCount() const override { return position_ - backed_up_; }

 private:
  absl::string_view Take(size_t most) {
    const absl::string_view taken = ahead_.substr(0, most);
    ahead_.remove_prefix(taken.size());
    position_ += static_cast<int64_t>(taken.size());
    return taken;
  }

  absl::string_view ahead_;
  std::string block_;  // a copy, because the held bytes are replaced between calls
  size_t block_size_;
  int backed_up_ = 0;
  int64_t position_ = 0;
};

struct InputState : StreamState<proto::io::ZeroCopyInputStream> {
  int64_t Position() const {
    return coded ? coded_start + coded->CurrentPosition() : raw->ByteCount();
  }
  void Hold(SourceBytes& given) {
    auto source = std::make_unique<SourceBytes>(given, given.bytes(), true);
    if (feed != nullptr) feed->Set(source->bytes(), Position());
    held_start = Position();
    held = std::move(source);
  }
  absl::string_view Unread() const {
    return held ? held->bytes().substr(Position() - held_start) : "";
  }
  void Close() {
    closed = true;
    held.reset();
  }

  std::unique_ptr<SourceBytes> held;
  int64_t held_start = 0;
  bool may_alias = true;
  Feed* feed = nullptr;  // `raw`, for a file
  std::optional<proto::io::CodedInputStream> coded;
  int64_t coded_start = 0;
};

// Fails while a CodedInputStream reads the stream.
const std::shared_ptr<InputState>& IdleInput(tfn_handle input);
int CheckedCount(int64_t count);

}  // namespace tfn
