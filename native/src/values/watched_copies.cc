#include "values/watched_copies.h"

#include <algorithm>
#include <atomic>

#include "base/accounting.h"
#include "copies.h"
#include "values/walk.h"

namespace tfn {
namespace {

std::atomic<int> watchers{0};

}  // namespace

size_t WatchedBytes(const Type& type, const proto::Message& message, size_t least, size_t most) {
  if (watchers.load(std::memory_order_relaxed) == 0 || !type.reaches_payload) return 0;
  size_t total = 0;
  for (const Field& field : type.fields) {
    const size_t size =
        field.is_cord ? type.reflection->GetCord(message, field.descriptor).size() : 0;
    if (size >= least && size <= most) total += size;
  }
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    total += WatchedBytes(*place.field.child, child, least, most);
  });
  return total;
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_private_count_copy(size_t bytes) {
  CountCopy(bytes);
  return TFN_OK;
}

tfn_result tfn_private_watch_serializing(int32_t change) {
  int before = watchers;
  while (!watchers.compare_exchange_weak(before, std::max(0, before + change))) {
  }
  return std::max(0, before + change);
}
