// What a zero-copy input stream shares with the CodedInputStream over it.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <optional>

#include "streams.h"
#include "wire/stream.h"

namespace tfn {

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
  // Gives the unread bytes, which are valid for this call.
  absl::string_view Hold(const tfn_private_held& held) {
    const absl::string_view bytes(held.data, held.size);
    feed.Set(bytes, held.start);
    return bytes.substr(Position() - held.start);
  }

  Feed feed;
  std::optional<proto::io::CodedInputStream> coded;
  int64_t coded_start = 0;
};

// Fails while a CodedInputStream reads the stream.
const std::shared_ptr<InputState>& IdleInput(tfn_handle input);
int CheckedCount(int64_t count);

}  // namespace tfn
