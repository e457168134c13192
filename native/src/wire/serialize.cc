#include "wire/serialize.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <vector>

#include "base/accounting.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "pointers.h"
#include "wire/parse.h"

namespace tfn {
namespace {

// Counting what serializing copies takes a walk, so it is done on request.
std::atomic<int> watchers{0};

size_t PayloadBytes(const Type& type, const proto::Message& message) {
  size_t total = 0;
  for (const Field& field : type.fields) {
    if (field.is_cord) total += type.reflection->GetCord(message, field.descriptor).size();
  }
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    total += PayloadBytes(*place.field.child, child);
  });
  return total;
}

void CountSerialized(const Node& node) {
  if (watchers.load(std::memory_order_relaxed) > 0)
    CountCopy(PayloadBytes(*node.type, *node.message));
}

// Collects output as flat Cords: each big payload as itself, and the bytes between them.
class ChunkStream final : public proto::io::ZeroCopyOutputStream {
 public:
  bool Next(void** data, int* size) override {
    const size_t used = pending_.size();
    *size = static_cast<int>(std::clamp<size_t>(used, 256, 1 << 20));
    if (!Attempt([&] { pending_.resize(used + *size); })) return false;
    *data = &pending_[used];
    return true;
  }
  void BackUp(int count) override {
    if (!refused_) pending_.resize(pending_.size() - count);
  }
  int64_t ByteCount() const override { return static_cast<int64_t>(written_ + pending_.size()); }
  bool WriteCord(const absl::Cord& payload) override {
    constexpr size_t kWorthSharing = 512;
    return Attempt([&] {
      if (payload.size() <= kWorthSharing || !payload.TryFlat()) {
        if (payload.size() > kWorthSharing) CountCopy(payload.size());
        absl::AppendCordToString(payload, &pending_);
      } else {
        Flush();
        Add(payload);
      }
    });
  }

  std::vector<absl::Cord> Finish() {
    if (refused_) throw std::bad_alloc();
    Flush();
    return std::move(chunks_);
  }

 private:
  // An exception would unwind through a CodedOutputStream, whose destructor writes to the stream.
  template <class Step>
  bool Attempt(Step&& step) {
    try {
      if (!refused_) step();
    } catch (const std::bad_alloc&) {
      refused_ = true;
    }
    return !refused_;
  }
  void Flush() {
    if (!pending_.empty()) Add(Adopt(std::exchange(pending_, {})));
  }
  void Add(absl::Cord chunk) {
    written_ += chunk.size();
    chunks_.push_back(std::move(chunk));
  }

  std::vector<absl::Cord> chunks_;
  std::string pending_;
  size_t written_ = 0;
  bool refused_ = false;
};

void WriteTo(const proto::Message& message, proto::io::ZeroCopyOutputStream& stream,
             uint32_t flags) {
  proto::io::CodedOutputStream output(&stream);
  output.SetSerializationDeterministic((flags & TFN_DETERMINISTIC) != 0);
  message.SerializeWithCachedSizes(&output);
}

std::vector<absl::Cord> Chunks(tfn_handle message, uint32_t flags) {
  return WithLock([&] {
    const Ref<Node> node(&Readable(message));
    SerializableSize(*node);
    NoteContents(*node);
    const UnlockedRead unlocked(*node);
    ChunkStream stream;
    WriteTo(*node->message, stream, flags);
    return stream.Finish();
  });
}

}  // namespace

size_t ByteSize(Node& node) {
  if (kSeesEveryChange && node.sized_at == node.revision) return node.byte_size;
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

size_t SerializableSize(Node& node) {
  const size_t size = ByteSize(node);
  if (size > kMaxWireSize) {
    Fail(TFN_ENCODE_FAILED, "cannot serialize this ", node.name(), ": its ", size,
         " bytes are past the 2 GiB limit of a message");
  }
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
    const auto size = static_cast<int>(SerializableSize(*node));
    if (size == 0 || static_cast<size_t>(size) > capacity) return size;
    auto* target = &Required(static_cast<uint8_t*>(buffer), "buffer");
    CountSerialized(*node);
    NoteWork(size);
    const UnlockedRead unlocked(*node, size);
    AdviseHugePages(target, size);
    if ((flags & TFN_DETERMINISTIC) != 0) {
      proto::io::ArrayOutputStream stream(target, size);
      WriteTo(*node->message, stream, flags);
    } else {
      (void)node->message->SerializeWithCachedSizesToArray(target);
    }
    return size;
  });
}

tfn_result tfn_serialize_chunks(tfn_handle message, uint32_t flags,
                                int32_t (*take)(void* context, tfn_handle view), void* context) {
  return Guarded([&] {
    Required(take, "take");
    for (absl::Cord& chunk : Chunks(message, flags)) {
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

tfn_result tfn_private_watch_serializing(int32_t change) {
  int before = watchers;
  while (!watchers.compare_exchange_weak(before, std::max(0, before + change))) {
  }
  return std::max(0, before + change);
}

tfn_result tfn_private_count_serialized(tfn_handle message) {
  return Locked([&] {
    CountSerialized(Readable(message));
    return TFN_OK;
  });
}
