#include "base/accounting.h"

#include <atomic>

#include "base/error.h"
#include "base/platform.h"
#include "base/thread.h"
#include "pointers.h"

namespace tfn {
namespace {

std::atomic<int64_t> max_tracked_bytes;
std::atomic<int64_t> max_physical_bytes;

int64_t Known(std::optional<int64_t> bytes, const char* what) {
  if (!bytes) Fail(TFN_INTERNAL, "this system does not tell how much memory ", what);
  return *bytes;
}

int64_t PhysicalBytes() { return Known(platform::ResidentBytes(), "the process holds"); }

void RequireUnder(int64_t cap, const char* cap_name, int64_t held, size_t bytes) {
  if (held > cap || bytes > static_cast<size_t>(cap - held)) {
    Fail(TFN_NO_MEMORY, "cannot allocate ", bytes, " bytes: ", held, " are held and ", cap_name,
         " is ", cap);
  }
}

}  // namespace

void CheckBudget(size_t bytes) {
  if (const int64_t cap = max_tracked_bytes.load(std::memory_order_relaxed)) {
    RequireUnder(cap, TFN_WORDS("maxBytes", "TFN_MAX_BYTES"), Total(kTrackedBytes), bytes);
  }
  if (const int64_t cap = max_physical_bytes.load(std::memory_order_relaxed)) {
    RequireUnder(cap, "maxPhysicalBytes", PhysicalBytes(), bytes);
  }
}

bool HasBudget(size_t bytes) {
  try {
    CheckBudget(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void TrackBytes(int64_t change) { Count(kTrackedBytes, change); }
void TrackPayloads(int64_t change) { Count(kPayloads, change); }

void CountCopy(size_t payload_bytes, const char* field) {
  tsan::AfterPayloadUse();
  Count(kCopiedBytes, static_cast<int64_t>(payload_bytes));
  if (payload_bytes > 0 && Watching(TFN_WATCH_COPIES)) listener->copied(payload_bytes, field);
}

}  // namespace tfn

using namespace tfn;

tfn_result tfn_read_counter(int32_t counter) {
  return Guarded([&] {
    if (counter < 0 || counter > TFN_MAX_BYTES) Fail(TFN_BAD_VALUE, "no counter ", counter);
    return counter == TFN_MAX_BYTES ? max_tracked_bytes.load()
                                    : Total(static_cast<Counter>(counter));
  });
}

tfn_result tfn_live_objects(void) { return Total(kLiveObjects); }

tfn_result tfn_set_max_bytes(int64_t max_bytes) {
  return Guarded([&] {
    if (max_bytes < 0)
      Fail(TFN_BAD_VALUE, TFN_WORDS("maxBytes", "the cap") " cannot be negative: ", max_bytes);
    max_tracked_bytes = max_bytes;
    return TFN_OK;
  });
}

tfn_result tfn_private_physical_bytes(void) { return Guarded(PhysicalBytes); }

tfn_result tfn_private_available_bytes(void) {
  return Guarded([] { return Known(platform::FreeBytes(), "is free"); });
}

tfn_result tfn_private_max_physical_bytes(void) { return max_physical_bytes; }

tfn_result tfn_private_set_max_physical_bytes(int64_t max_bytes) {
  return Guarded([&] {
    if (max_bytes < 0) Fail(TFN_BAD_VALUE, "maxPhysicalBytes cannot be negative: ", max_bytes);
    if (max_bytes > 0) PhysicalBytes();  // a cap that cannot be checked is refused now
    max_physical_bytes = max_bytes;
    return TFN_OK;
  });
}

tfn_result tfn_private_trim_memory(void) {
  ThisThread().blocks.Empty();
  return platform::TrimHeap() ? 1 : 0;
}
