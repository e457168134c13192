#include "accounting.h"

#include <atomic>

#include "error.h"

namespace tfn {
namespace {

std::atomic<int64_t> counters[TFN_MAX_BYTES + 1];

int64_t Read(int counter) { return counters[counter].load(std::memory_order_relaxed); }
void Add(int counter, int64_t change) {
  counters[counter].fetch_add(change, std::memory_order_relaxed);
}

}  // namespace

void CheckBudget(size_t bytes) {
  const int64_t cap = Read(TFN_MAX_BYTES);
  if (cap == 0) return;
  const int64_t held = Read(TFN_TRACKED_BYTES);
  if (held > cap || bytes > static_cast<size_t>(cap - held)) {
    Fail(TFN_NO_MEMORY, "cannot allocate ", bytes, " bytes: ", held, " are held and maxBytes is ",
         cap);
  }
}

void TrackBytes(int64_t change) { Add(TFN_TRACKED_BYTES, change); }
void TrackPayloads(int64_t change) { Add(TFN_PAYLOADS, change); }
void CountCopy(size_t payload_bytes) { Add(TFN_COPIED_BYTES, static_cast<int64_t>(payload_bytes)); }

}  // namespace tfn

using namespace tfn;

tfn_result tfn_read_counter(int32_t counter) {
  return Guarded([&] {
    if (counter < 0 || counter > TFN_MAX_BYTES) Fail(TFN_BAD_VALUE, "no counter ", counter);
    return Read(counter);
  });
}

tfn_result tfn_set_max_bytes(int64_t max_bytes) {
  return Guarded([&] {
    if (max_bytes < 0) Fail(TFN_BAD_VALUE, "maxBytes cannot be negative: ", max_bytes);
    counters[TFN_MAX_BYTES].store(max_bytes, std::memory_order_relaxed);
    return TFN_OK;
  });
}
