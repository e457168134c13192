// Serializing a value into a std::string.
#include "base/accounting.h"
#include "objects/lives.h"
#include "ownership/handle.h"
#include "values/watched_copies.h"

using namespace tfn;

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
    CountCopy(WatchedBytes(*node->type, *node->message));
    NoteWork(size);
    const UnlockedRead unlocked(*node, size);
    target.resize(start + size);
    (void)node->message->SerializeWithCachedSizesToArray(
        reinterpret_cast<uint8_t*>(&target[start]));
    if (&target == &aside) text.empty() ? text.swap(aside) : void(text += aside);
    return 1;
  };
  return Locked(append, "tfn_serialize");
}
