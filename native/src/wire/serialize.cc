#include "wire/serialize.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <optional>

#include "base/accounting.h"
#include "base/platform.h"
#include "copies.h"
#include "ownership/handle.h"
#include "ownership/lent_text.h"
#include "ownership/view.h"
#include "pointers.h"
#include "tfnative/objects.h"
#include "values/payload_places.h"
#include "values/required.h"
#include "values/watched_copies.h"
#include "wire/aligned.h"
#include "wire/parse.h"

namespace tfn {
namespace {

// It may give up the lock before `make_room`.
template <class MakeRoom>
void WriteDirectly(Node& node, uint32_t flags, int size, MakeRoom&& make_room) {
  CountCopy(WatchedBytes(*node.type, *node.message));
  NoteWork(size);
  const UnlockedRead unlocked(node, size);
  uint8_t* target = make_room();
  platform::AdviseHugePages(target, size);
  if ((flags & TFN_DETERMINISTIC) == 0) {
    (void)node.message->SerializeWithCachedSizesToArray(target);
    return;
  }
  proto::io::ArrayOutputStream stream(target, size);
  WriteTo(stream, *node.message, true);
}

void WriteToBuffer(Node& node, uint32_t flags, void* buffer, int size) {
  auto* target = &Required(static_cast<uint8_t*>(buffer), "buffer");
  WriteDirectly(node, flags, size, [&] { return target; });
}

// A message's bytes, taken under its lock and then aligned under none.
class Serialized {
 public:
  Serialized(tfn_handle message, uint32_t flags, size_t align) {
    RequireAlignment(align);
    const HeldType type = WithLock([&] {
      const Ref<Node> node(&Readable(message));
      SerializableSize(*node, message);
      NoteContents(*node);
      const UnlockedRead unlocked(*node, KnownBulk(*node));
      // The padding depends on the order of a map, and so would the size.
      pieces_ = Pieces::Of(*node->message, (flags & TFN_DETERMINISTIC) != 0 || align > 0);
      small_payloads_ = WatchedBytes(*node->type, *node->message, 1, kLargestUnshared);
      return HeldType(*node->type);
    });
    Align(*type, align, pieces_);
  }

  Serialized(const Serialized&) = delete;
  Serialized& operator=(const Serialized&) = delete;
  ~Serialized() { GiveBackText(std::move(pieces_.rest)); }

  size_t size() const { return pieces_.size(); }
  std::vector<absl::Cord> Chunks() && { return std::move(pieces_).Chunks(); }
  void CopyTo(void* buffer) {
    if (size() == 0) return;
    char* target = &Required(static_cast<char*>(buffer), "buffer");
    platform::AdviseHugePages(target, size());
    pieces_.CopyTo(target);
    CountCopy(small_payloads_);
  }

 private:
  Pieces pieces_;
  size_t small_payloads_ = 0;
};

bool ReadsFrom(const Type& type, const proto::Message& message, absl::string_view buffer) {
  if (!type.reaches_payload) return false;
  bool found = false;
  ForEachPayload(type, message, [&](const Place&, const absl::Cord& payload) {
    for (const absl::string_view chunk : payload.Chunks()) found = found || Overlap(chunk, buffer);
  });
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    found = found || ReadsFrom(*place.field.child, child, buffer);
  });
  return found;
}

// The size, unless the write has to go through pieces: because sorting a map takes memory and may
// fail halfway, or because the message is reading from the buffer itself.
std::optional<tfn_result> TryDirectly(tfn_handle message, uint32_t flags, void* buffer,
                                      size_t capacity) {
  return WithLock([&]() -> std::optional<tfn_result> {
    const Ref<Node> node(&Readable(message));
    const auto size = static_cast<int>(SerializableSize(*node, message));
    if (size == 0 || static_cast<size_t>(size) > capacity) return size;
    if ((flags & TFN_DETERMINISTIC) != 0) return std::nullopt;
    if (node->tree().has_writers) {
      NoteContents(*node);
      const absl::string_view target(&Required(static_cast<const char*>(buffer), "buffer"), size);
      if (ReadsFrom(*node->type, *node->message, target)) return std::nullopt;
    }
    WriteToBuffer(*node, flags, buffer, size);
    return size;
  });
}

}  // namespace

size_t ByteSize(Node& node) {
  if (kSeesEveryChange && !node.tree().is_exposed && node.sized_at == node.revision)
    return node.byte_size;
  NoteContents(node);
  size_t size = 0;
  {
    const UnlockedRead unlocked(node, node.tree().bulk);
    size = node.message->ByteSizeLong();
  }
  if (node.owns_message) node.tree().Reweigh(size);
  node.sized_at = node.revision;
  return node.byte_size = size;
}

void RequireWireSize(const Type& type, size_t size) {
  if (size > kMaxWireSize) {
    Fail(TFN_ENCODE_FAILED, "cannot serialize this ", type.name, ": its ", size,
         " bytes are past the 2 GiB limit of a message");
  }
}

size_t SerializableSize(Node& node, tfn_handle handle) {
  if (node.type->reaches_required)
    RequireWhole(*node.type, *node.message, TFN_ENCODE_FAILED, PartialFlagOf(handle));
  if (node.tree().lends_text) RequireValidText(node);
  const size_t size = ByteSize(node);
  RequireWireSize(*node.type, size);
  return size;
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_byte_size(tfn_handle message) {
  return Locked([&] {
    const Ref<Node> node(&Readable(message));
    return static_cast<tfn_result>(ByteSize(*node));
  });
}

tfn_result tfn_serialize(tfn_handle message, uint32_t flags, void* buffer, size_t capacity) {
  return Locked([&] {
    const Ref<Node> node(&Readable(message));
    const auto size = static_cast<int>(SerializableSize(*node, message));
    if (size > 0 && static_cast<size_t>(size) <= capacity)
      WriteToBuffer(*node, flags, buffer, size);
    return size;
  });
}

tfn_result tfn_object_serialize(tfn_handle message, void* string) {
  // This makes every check, and leaves each message beneath with its size.
  if (const tfn_result size = tfn_serialize(message, 0, nullptr, 0); size < 0) return size;
  const auto append = [&] {
    const Ref<Node> node(&Readable(message));
    if (node->sized_at != node->revision) return 0;
    std::string& text = Required(static_cast<std::string*>(string), "string");
    // The string may be one of the message's own, which must not grow during the write.
    std::string aside;
    std::string& target = node->tree().lends_text ? aside : text;
    const size_t start = target.size(), size = node->byte_size;
    WriteDirectly(*node, 0, static_cast<int>(size), [&] {
      target.resize(start + size);
      return reinterpret_cast<uint8_t*>(&target[start]);
    });
    if (&target == &aside) text.empty() ? text.swap(aside) : void(text += aside);
    return 1;
  };
  return Locked(append, "tfn_serialize");
}

tfn_result tfn_serialize_aligned(tfn_handle message, uint32_t flags, size_t align, void* buffer,
                                 size_t capacity) {
  return Guarded([&] {
    if (align == 0) {
      if (const auto size = TryDirectly(message, flags, buffer, capacity)) return *size;
    }
    Serialized bytes(message, flags, align);
    if (bytes.size() <= capacity) bytes.CopyTo(buffer);
    return static_cast<tfn_result>(bytes.size());
  });
}

tfn_result tfn_private_serialize_new(tfn_handle message, uint32_t flags, size_t align,
                                     void* (*allocate)(void* context, size_t size), void* context) {
  return Guarded([&] {
    Serialized bytes(message, flags, align);
    void* buffer = nullptr;
    {
      const Callback callback;
      buffer = allocate(context, bytes.size());
    }
    if (buffer == nullptr) Fail(TFN_NO_MEMORY, "cannot allocate ", bytes.size(), " bytes");
    bytes.CopyTo(buffer);
    return static_cast<tfn_result>(bytes.size());
  });
}

tfn_result tfn_serialize_chunks(tfn_handle message, uint32_t flags,
                                int32_t (*take)(void* context, tfn_handle view), void* context) {
  return tfn_serialize_chunks_aligned(message, flags, 0, take, context);
}

tfn_result tfn_serialize_chunks_aligned(tfn_handle message, uint32_t flags, size_t align,
                                        int32_t (*take)(void* context, tfn_handle view),
                                        void* context) {
  return Guarded([&] {
    Required(take, "take");
    std::vector<absl::Cord> chunks = Serialized(message, flags, align).Chunks();
    for (absl::Cord& chunk : chunks) {
      const tfn_handle view =
          WithLock([&] { return NewHandle(*MakeRef<View>(std::move(chunk), false)); });
      const Callback callback;
      if (take(context, view) != 0) break;
    }
    return TFN_OK;
  });
}

tfn_result tfn_private_cached_size(tfn_handle message) {
  return Locked([&] { return Readable(message).message->GetCachedSize(); });
}

tfn_result tfn_private_count_payloads(tfn_handle message, size_t least, size_t most) {
  return Locked([&] {
    const Node& node = Readable(message);
    CountCopy(WatchedBytes(*node.type, *node.message, least, most));
    return TFN_OK;
  });
}
