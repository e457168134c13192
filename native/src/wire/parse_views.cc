// Parsing bytes that come in parts, as a pickle's and gRPC's do, without joining them.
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

  absl::string_view bytes;
  size_t start;
};

// Gives a payload for some of the bytes of the part with that index.
using Sharer = absl::FunctionRef<absl::Cord(size_t index, absl::string_view bytes)>;

// A view's bytes, flat, where nothing can change them.
struct Steady {
  absl::Cord bytes;
  bool is_copy;
};

Steady SteadyBytesOf(tfn_handle handle) {
  return WithLock([&]() -> Steady {
    const View& view = ViewOf(handle);
    const tfn_span& span = view.span();
    if (view.payload().size() == span.size && !IsMutable(view.payload()))
      return {view.payload(), false};
    char* data = nullptr;
    absl::Cord copy = NewPayload(span.size, &data);
    std::copy_n(static_cast<const char*>(span.data), span.size, data);
    return {std::move(copy), true};
  });
}

size_t SizeOf(const std::vector<Part>& parts) { return parts.empty() ? 0 : parts.back().end(); }

void AddPart(const Type& type, absl::string_view bytes, std::vector<Part>& parts) {
  RequireParsableSize(type, bytes.size());  // so that the sum cannot wrap
  parts.push_back({bytes, SizeOf(parts)});
  RequireParsableSize(type, SizeOf(parts));
}

class PartsStream final : public proto::io::ZeroCopyInputStream {
 public:
  PartsStream(const std::vector<Part>& parts, Sharer share)
      : parts_(parts), share_(share), size_(SizeOf(parts)) {}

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
    return part.bytes.substr(position - part.start);
  }
  absl::Cord Payload(size_t start, size_t size) const {
    if (size <= kLargestUnshared) return Joined(start, size);
    const Part& part = PartAt(start);
    if (start + size <= part.end())
      return share_(&part - parts_.data(), part.bytes.substr(start - part.start, size));
    CountCopy(size);
    return Joined(start, size);
  }

  const std::vector<Part>& parts_;
  Sharer share_;
  size_t size_;
  size_t position_ = 0;
  std::exception_ptr failure_;
};

MessagePtr ParseParts(const Type& type, const std::vector<Part>& parts, Sharer share,
                      proto::Arena* arena) {
  const size_t size = SizeOf(parts);
  NoteWork(size);
  PartsStream stream(parts, share);
  MessagePtr message(type.prototype->New(arena));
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

tfn_handle tfn_private_view_source(const tfn_source* source, int32_t origin) {
  SourceBytes input(source, origin);
  return Locked([&] { return NewHandle(*MakeRef<View>(input.Payload(input.bytes()), false)); });
}

tfn_handle tfn_private_parse_views(int32_t type, const int64_t* views, size_t count,
                                   uint32_t handle_flags) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    std::vector<Steady> held;
    held.reserve(count);  // a short Cord has its bytes inside itself
    std::vector<Part> parts;
    for (const tfn_handle view : absl::MakeConstSpan(views, count))
      AddPart(found, held.emplace_back(SteadyBytesOf(view)).bytes.Flatten(), parts);
    const auto share = [&](size_t index, absl::string_view bytes) {
      if (held[index].is_copy) CountCopy(bytes.size());
      return held[index].bytes.Subcord(bytes.data() - parts[index].bytes.data(), bytes.size());
    };
    return NewParsed(found, 0, SizeOf(parts), false, handle_flags,
                     [&](proto::Arena*) { return ParseParts(found, parts, share, nullptr); });
  });
}

tfn_handle tfn_parse_chunks(int32_t type, tfn_handle arena, const tfn_chunk* chunks, size_t count,
                            void (*release)(void* context), void* context) {
  const tfn_source owner{nullptr, 0, release, context, 0, 0};
  SourceBytes input(&owner);
  return Guarded([&] {
    const Type& found = TypeById(type);
    if (count > 0) Required(chunks, "chunks");
    std::vector<Part> parts;
    for (const auto& [data, size] : absl::MakeConstSpan(chunks, count)) {
      if (size > 0)
        AddPart(found, {&Required(static_cast<const char*>(data), "chunk.data"), size}, parts);
    }
    const auto share = [&](size_t, absl::string_view bytes) { return input.Payload(bytes); };
    return NewParsed(found, arena, SizeOf(parts), false, 0,
                     [&](proto::Arena* where) { return ParseParts(found, parts, share, where); });
  });
}
