#include "wire/parse.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <exception>

#include "ownership/arena.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/walk.h"
#include "wire/wire_fault.h"

namespace tfn {
namespace {

// Gives each Cord field one contiguous payload from the source.
class SourceStream final : public proto::io::ZeroCopyInputStream {
 public:
  explicit SourceStream(Source& source) : source_(source), bytes_(source.bytes()) {}

  bool Next(const void** data, int* size) override {
    *data = bytes_.data() + position_;
    *size = Remaining();
    position_ = bytes_.size();
    return *size > 0;
  }
  void BackUp(int count) override { position_ -= count; }
  bool Skip(int count) override {
    const bool available = count <= Remaining();
    position_ += available ? count : Remaining();
    return available;
  }
  int64_t ByteCount() const override { return static_cast<int64_t>(position_); }
  bool ReadCord(absl::Cord* cord, int count) override {
    if (count > Remaining()) return false;
    try {
      cord->Append(source_.Payload(bytes_.substr(position_, count)));
    } catch (...) {
      failure_ = std::current_exception();  // libprotobuf is not written to be unwound
      return false;
    }
    return Skip(count);
  }

  void RethrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  int Remaining() const { return static_cast<int>(bytes_.size() - position_); }

  Source& source_;
  absl::string_view bytes_;
  size_t position_ = 0;
  std::exception_ptr failure_;
};

void MergeInto(const Type& type, proto::Message& message, Source& source) {
  const absl::string_view bytes = source.bytes();
  if (bytes.size() > kMaxWireSize) {
    Fail(TFN_DECODE_FAILED, "cannot parse ", type.name, ": ", bytes.size(),
         " bytes are past the 2 GiB limit of a message");
  }
  SourceStream stream(source);
  if (message.MergePartialFromBoundedZeroCopyStream(&stream, static_cast<int>(bytes.size())))
    return;
  stream.RethrowFailure();
  Fail(TFN_DECODE_FAILED, "cannot parse ", type.name, ": ", FindWireFault(type, bytes));
}

const Type& TypeToParse(tfn_handle message) {
  return *WithLock([&] { return Writable(message).type; });
}

void RequireParsedFits(const Node& node, const proto::Message& parsed) {
  if (node.Depth() == 0) return;
  const int depth = node.Depth() + Height(*node.type, parsed);
  if (depth > kMaxDepth) {
    Fail(TFN_DECODE_FAILED, "cannot parse into this ", node.name(), ": it would nest messages ",
         depth, " deep; the depth limit is ", kMaxDepth);
  }
}

}  // namespace

MessagePtr Parse(const Type& type, Source& source, proto::Arena* arena) {
  MessagePtr message(type.prototype->New(arena));
  GrowOrAbandon(message, [&] { MergeInto(type, *message, source); });
  return message;
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_parse(int32_t type, tfn_handle arena, const tfn_source* source,
                     uint32_t handle_flags) {
  Source input(source);
  return Guarded([&] {
    const Type& found = TypeById(type);
    MessagePtr message = arena == 0 ? Parse(found, input, nullptr) : nullptr;
    const Lock lock;
    const Allocation where = AllocationFor(arena);
    const Ref<Node> kept(where.node);
    if (where.node != nullptr) {
      const UnlockedRead unlocked(*where.node);
      message = Parse(found, input, where.arena);
    }
    return NewHandle(*TopNode(found, std::move(message), where.node), handle_flags & kPublicFlags);
  });
}

tfn_result tfn_parse_into(tfn_handle message, const tfn_source* source) {
  Source input(source);
  return Guarded([&] {
    MessagePtr parsed = Parse(TypeToParse(message), input, nullptr);
    return WithLock([&] {
      Node& node = Writable(message);
      RequireParsedFits(node, *parsed);
      Edit edit("ParseFrom()");
      edit.Replaces(node);
      if (node.arena() != nullptr) parsed = SharingCopy(*parsed, node.arena());
      edit.Commit();
      ReplaceContents(*node.message, std::move(parsed));
      return TFN_OK;
    });
  });
}

tfn_result tfn_merge_bytes(tfn_handle message, const tfn_source* source) {
  Source input(source);
  return Guarded([&] {
    // A trial finds faults before anything changes. Merging its result would not do, because a
    // zero on the wire overwrites a field and a zero in a message does not.
    const absl::string_view bytes = input.bytes();
    const tfn_source borrowed{bytes.data(), bytes.size(), [](void*) {}, nullptr, 0, 0};
    Source trial_input(&borrowed);
    const MessagePtr trial = Parse(TypeToParse(message), trial_input, nullptr);
    return WithLock([&] {
      Node& node = Writable(message);
      RequireParsedFits(node, *trial);
      input.CheckBudgetForCopies();
      Edit("MergeFrom()").MergesInto(node, MergeSource(*trial, bytes)).Commit();
      GrowOrAbandon(node, [&] { MergeInto(*node.type, *node.message, input); });
      return TFN_OK;
    });
  });
}
