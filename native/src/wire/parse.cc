#include "wire/parse.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <exception>

#include "ownership/arena.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/required.h"
#include "values/walk.h"
#include "wire/scan.h"
#include "wire/wire_fault.h"

namespace tfn {
namespace {

// Gives each Cord field one contiguous payload from the source.
class SourceStream final : public proto::io::ZeroCopyInputStream {
 public:
  explicit SourceStream(SourceBytes& source) : source_(source), bytes_(source.bytes()) {}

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

  SourceBytes& source_;
  absl::string_view bytes_;
  size_t position_ = 0;
  std::exception_ptr failure_;
};

void MergeInto(const Type& type, proto::Message& message, SourceBytes& source) {
  const absl::string_view bytes = source.bytes();
  RequireParsableSize(type, bytes.size());
  const KnownExtensions known(type);
  SourceStream stream(source);
  // With no payload to share, the parser can do without a stream.
  if (bytes.size() <= kLargestUnshared
          ? message.ParseFrom<proto::MessageLite::kMergePartial>(bytes)
          : message.MergePartialFromBoundedZeroCopyStream(&stream, static_cast<int>(bytes.size())))
    return;
  stream.RethrowFailure();
  Fail(TFN_DECODE_FAILED, "cannot parse ", type.name, ": ", FindWireFault(type, bytes));
}

void RequireParsedFits(const Node& node, const proto::Message& parsed) {
  if (node.Depth() == 0) return;
  const int depth = node.Depth() + Height(*node.type, parsed);
  if (depth > kMaxDepth) {
    Fail(TFN_DECODE_FAILED, "cannot parse into this ", node.name(), ": it would nest messages ",
         depth, " deep; the depth limit is ", kMaxDepth);
  }
}

void NoteParsed(Node& node, const SourceBytes& source) {
  node.tree().Grow(source.bytes().size());
  if (source.has_writers()) node.tree().has_writers = true;
}

void ReplaceWithParsed(Node& node, tfn_handle handle, MessagePtr parsed,
                       const SourceBytes& source) {
  if (node.type->reaches_required)
    RequireWhole(*node.type, *parsed, TFN_DECODE_FAILED, PartialFlagOf(handle));
  RequireParsedFits(node, *parsed);
  Edit("ParseFrom()").Replaces(node).Commit();
  ReplaceContents(*node.type, *node.message, std::move(parsed));
  node.MarkExtensionsSeen(KnownExtensions::LoadsSeenBy(*node.type));
  if (node.owns_message) node.tree().Reweigh(0);
  NoteParsed(node, source);
}

// False, with nothing changed, if the message got an extension after the bytes were tried.
bool TryMergeBytes(tfn_handle message, SourceBytes& source) {
  uint32_t loads = 0;
  const HeldType held = WithLock([&] {
    const Node& node = Writable(message, 0);
    loads = node.extensions_seen;
    return HeldType(*node.type);
  });
  const Type& type = *held;
  // The trial and the merge must read the bytes alike.
  const KnownExtensions known(loads);
  const absl::string_view bytes = source.bytes();
  NoteWork(bytes.size());
  // Faults must be found before anything changes. Merging a parsed copy would not do, because a
  // zero on the wire overwrites a field and a zero in a message does not.
  const std::optional<int> height = PlainHeight(type, bytes);
  MessagePtr trial;
  const auto tried = [&]() -> const proto::Message& {
    const tfn_source borrowed{bytes.data(), bytes.size(), [](void*) {}, nullptr, 0, 0};
    SourceBytes input(&borrowed);
    if (!trial) trial = Parse(type, input, nullptr);
    return *trial;
  };
  if (!height) tried();
  return WithLock([&] {
    Node& node = Writable(message, 0);
    if (type.reaches_extendable && node.extensions_seen != loads) return false;
    if (!height || node.Depth() + *height > kMaxDepth) RequireParsedFits(node, tried());
    source.CheckBudgetForCopies();
    const bool matters = MergeSource::MattersTo(node);
    Edit("MergeFrom()")
        .MergesInto(node, matters ? MergeSource(tried(), bytes) : MergeSource())
        .Commit();
    NoteParsed(node, source);
    GrowOrAbandon(node, [&] { MergeInto(type, *node.message, source); });
    return true;
  });
}

}  // namespace

void RequireParsableSize(const Type& type, size_t size) {
  if (size > kMaxWireSize) {
    Fail(TFN_DECODE_FAILED, "cannot parse ", type.name, ": ", size,
         " bytes are past the 2 GiB limit of a message");
  }
}

MessagePtr Parse(const Type& type, SourceBytes& source, proto::Arena* arena) {
  NoteWork(source.bytes().size());
  MessagePtr message(type.prototype->New(arena));
  GrowOrAbandon(message, [&] { MergeInto(type, *message, source); });
  return message;
}

tfn_handle NewParsed(const Type& type, tfn_handle arena, size_t size, bool has_writers,
                     uint32_t handle_flags, absl::FunctionRef<MessagePtr(proto::Arena*)> parse) {
  const KnownExtensions known(type);
  const auto parse_whole = [&](proto::Arena* where) {
    MessagePtr message = parse(where);
    RequireWhole(type, *message, TFN_DECODE_FAILED, handle_flags);
    return message;
  };
  MessagePtr on_heap = arena == 0 ? parse_whole(nullptr) : nullptr;
  return WithLock([&] {
    const Allocation where = AllocationFor(arena);
    const Ref<Node> kept(where.node);
    MessagePtr message = std::move(on_heap);
    if (where.node != nullptr) {
      const UnlockedRead unlocked(*where.node, size);
      message = parse_whole(where.arena);
    }
    const Ref<Node> node = TopNode(type, std::move(message), where.node, size);
    if (has_writers) node->tree().has_writers = true;
    return NewHandle(*node, handle_flags & kPublicFlags);
  });
}

void ParseInto(tfn_handle message, SourceBytes& source) {
  // A long parse for the heap needs no lock. One for an arena does, or the arena could end.
  const auto unparsed = WithLock([&]() -> std::optional<HeldType> {
    Node& node = Writable(message, 0);
    if (node.arena() == nullptr && source.bytes().size() >= kLongWork) return HeldType(*node.type);
    const KnownExtensions known(*node.type);
    ReplaceWithParsed(node, message, Parse(*node.type, source, node.arena()), source);
    return std::nullopt;
  });
  if (!unparsed) return;
  const KnownExtensions known(**unparsed);
  MessagePtr parsed = Parse(**unparsed, source, nullptr);
  WithLock([&] {
    Node& node = Writable(message, 0);
    // Another thread may have given the message to an arena since.
    MessagePtr fitting =
        node.arena() == nullptr ? std::move(parsed) : Parse(*node.type, source, node.arena());
    ReplaceWithParsed(node, message, std::move(fitting), source);
  });
}

void MergeBytes(tfn_handle message, SourceBytes& source) {
  while (!TryMergeBytes(message, source)) {
  }
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_parse(int32_t type, tfn_handle arena, const tfn_source* source,
                             int32_t origin, uint32_t handle_flags) {
  SourceBytes input(source, origin);
  const auto body = [&] {
    const Type& found = TypeById(type);
    return NewParsed(found, arena, input.bytes().size(), input.has_writers(), handle_flags,
                     [&](proto::Arena* where) { return Parse(found, input, where); });
  };
  return Guarded(body, "tfn_parse");
}

tfn_result tfn_private_parse_into(tfn_handle message, const tfn_source* source, int32_t origin) {
  SourceBytes input(source, origin);
  const auto body = [&] {
    ParseInto(message, input);
    return TFN_OK;
  };
  return Guarded(body, "tfn_parse_into");
}

tfn_result tfn_private_merge_bytes(tfn_handle message, const tfn_source* source, int32_t origin) {
  SourceBytes input(source, origin);
  const auto body = [&] {
    MergeBytes(message, input);
    return TFN_OK;
  };
  return Guarded(body, "tfn_merge_bytes");
}

tfn_handle tfn_parse(int32_t type, tfn_handle arena, const tfn_source* source,
                     uint32_t handle_flags) {
  return tfn_private_parse(type, arena, source, TFN_PRIVATE_AS_ASKED, handle_flags);
}

tfn_result tfn_parse_into(tfn_handle message, const tfn_source* source) {
  return tfn_private_parse_into(message, source, TFN_PRIVATE_AS_ASKED);
}

tfn_result tfn_merge_bytes(tfn_handle message, const tfn_source* source) {
  return tfn_private_merge_bytes(message, source, TFN_PRIVATE_AS_ASKED);
}
