// Parsing bytes that come in parts, as a pickle's do, without joining them.
#include <google/protobuf/io/zero_copy_stream.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "base/accounting.h"
#include "copies.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "wire/parse.h"
#include "wire/wire_fault.h"

namespace tfn {
namespace {

struct Part {
  size_t end() const { return start + bytes.size(); }

  absl::Cord bytes;  // flat, and nothing can change it
  size_t start;
  bool is_copy;
};

Part SteadyPart(tfn_handle handle, size_t start) {
  return WithLock([&]() -> Part {
    const View& view = ViewOf(handle);
    const tfn_span& span = view.span();
    if (view.payload().size() == span.size && !IsMutable(view.payload()))
      return {view.payload(), start, false};
    char* data = nullptr;
    absl::Cord copy = NewPayload(span.size, &data);
    std::copy_n(static_cast<const char*>(span.data), span.size, data);
    return {std::move(copy), start, true};
  });
}

class PartsStream final : public proto::io::ZeroCopyInputStream {
 public:
  explicit PartsStream(const std::vector<Part>& parts)
      : parts_(parts), size_(parts.empty() ? 0 : parts.back().end()) {}

  bool Next(const void** data, int* size) override {
    if (position_ == size_) return false;
    const absl::string_view bytes = BytesFrom(position_);
    *data = bytes.data();
    *size = static_cast<int>(bytes.size());
    position_ += bytes.size();
    return true;
  }
  void BackUp(int count) override { position_ -= count; }
  bool Skip(int count) override {
    const bool available = static_cast<size_t>(count) <= size_ - position_;
    position_ = available ? position_ + count : size_;
    return available;
  }
  int64_t ByteCount() const override { return static_cast<int64_t>(position_); }
  // At the start of a part, the parser has put the payload's first bytes in `cord` already.
  bool ReadCord(absl::Cord* cord, int count) override {
    const size_t start = position_ - cord->size();
    if (!Skip(count)) return false;
    try {
      *cord = Payload(start, position_ - start);
    } catch (...) {
      failure_ = std::current_exception();  // libprotobuf is not written to be unwound
    }
    return !failure_;
  }

  void RethrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  absl::Cord Joined(size_t start, size_t size) const {
    char* data = nullptr;
    absl::Cord joined = NewPayload(size, &data);
    for (size_t done = 0; done < size;)
      done += BytesFrom(start + done).copy(data + done, size - done);
    return joined;
  }

 private:
  const Part& PartAt(size_t position) const {
    return *std::partition_point(parts_.begin(), parts_.end(),
                                 [&](const Part& part) { return part.end() <= position; });
  }
  absl::string_view BytesFrom(size_t position) const {
    const Part& part = PartAt(position);
    return part.bytes.TryFlat().value_or("").substr(position - part.start);
  }
  absl::Cord Payload(size_t start, size_t size) const {
    if (size == 0) return {};
    const Part& part = PartAt(start);
    const bool is_split = start + size > part.end();
    if ((is_split || part.is_copy) && size > kLargestUnshared) CountCopy(size);
    return is_split || size <= kLargestUnshared ? Joined(start, size)
                                                : part.bytes.Subcord(start - part.start, size);
  }

  const std::vector<Part>& parts_;
  size_t size_;
  size_t position_ = 0;
  std::exception_ptr failure_;
};

MessagePtr ParseParts(const Type& type, const std::vector<Part>& parts, size_t size) {
  NoteWork(size);
  PartsStream stream(parts);
  MessagePtr message(type.prototype->New());
  bool parsed = false;
  GrowOrAbandon(message, [&] {
    parsed = message->MergePartialFromBoundedZeroCopyStream(&stream, static_cast<int>(size));
  });
  if (parsed) return message;
  stream.RethrowFailure();
  Fail(TFN_DECODE_FAILED, "cannot parse ", type.name, ": ",
       FindWireFault(type, stream.Joined(0, size).Flatten()));
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_view_source(const tfn_source* source) {
  Source input(source);
  return Locked([&] { return NewHandle(*MakeRef<View>(input.Payload(input.bytes()), false)); });
}

tfn_handle tfn_private_parse_views(int32_t type, const int64_t* views, size_t count,
                                   uint32_t handle_flags) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    std::vector<Part> parts;
    size_t size = 0;
    for (const tfn_handle view : absl::MakeConstSpan(views, count)) {
      parts.push_back(SteadyPart(view, size));
      size = parts.back().end();
      RequireParsableSize(found, size);
    }
    return NewParsed(found, 0, size, false, handle_flags,
                     [&](proto::Arena*) { return ParseParts(found, parts, size); });
  });
}
