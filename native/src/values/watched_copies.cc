#include "values/watched_copies.h"

#include "base/accounting.h"
#include "copies.h"
#include "values/payload_places.h"

namespace tfn {

size_t WatchedBytes(const Type& type, const proto::Message& message, size_t least, size_t most) {
  if (!Watching(TFN_WATCH_COPIES) || !type.reaches_payload) return 0;
  size_t total = 0;
  ForEachPayload(type, message, [&](const Place&, const absl::Cord& payload) {
    if (payload.size() >= least && payload.size() <= most) total += payload.size();
  });
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    total += WatchedBytes(*place.field.child, child, least, most);
  });
  return total;
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_count_copy(size_t bytes) {
  return Guarded([&] {
    CountCopy(bytes);
    return TFN_OK;
  });
}
