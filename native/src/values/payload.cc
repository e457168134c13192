#include "values/payload.h"

#include <absl/base/no_destructor.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/accounting.h"
#include "base/lock.h"
#include "pointers.h"

namespace tfn {
namespace {

constexpr size_t kAlignment = 64;

// Payloads are found by their first byte's address. Both tables are guarded by the lock.
absl::NoDestructor<absl::flat_hash_set<const void*>> own_payloads;
absl::NoDestructor<absl::flat_hash_map<const void*, int64_t>> writers;
std::atomic<bool> any_writers{false};

struct FreePayload {
  void* allocation;

  void operator()(absl::string_view payload) const {
    {
      const Lock lock;
      own_payloads->erase(payload.data());
    }
    TrackBytes(-static_cast<int64_t>(payload.size()));
    TrackPayloads(-1);
    RunUnlocked(std::free, allocation);
  }
};

struct ForgetAlias {
  std::shared_ptr<void> keeper;
  bool has_writer;

  void operator()(absl::string_view payload) const {
    if (has_writer) RemoveWriter(payload.data());
    TrackPayloads(-1);
  }
};

}  // namespace

void AdviseHugePages([[maybe_unused]] void* data, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kWorthwhile = 4 << 20;
  constexpr size_t kPage = 4096;
  if (size < kWorthwhile) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kPage;
  madvise(static_cast<char*>(data) + skipped, (size - skipped) / kPage * kPage, MADV_HUGEPAGE);
#endif
}

absl::Cord NewPayload(size_t size, char** data) {
  alignas(kAlignment) static char no_bytes;
  *data = &no_bytes;
  if (size == 0) return {};
  CheckBudget(size);
  // Aligning by hand is several times faster than aligned_alloc for small sizes.
  void* allocation = size <= SIZE_MAX / 2 ? std::malloc(size + kAlignment) : nullptr;
  if (allocation == nullptr) Fail(TFN_NO_MEMORY, "cannot allocate ", size, " bytes");
  *data = static_cast<char*>(allocation) + -reinterpret_cast<uintptr_t>(allocation) % kAlignment;
  AdviseHugePages(*data, size);
  absl::Cord payload = absl::MakeCordFromExternal({*data, size}, FreePayload{allocation});
  TrackBytes(static_cast<int64_t>(size));
  TrackPayloads(1);
  const Lock lock;
  own_payloads->insert(*data);
  return payload;
}

absl::Cord CopyToPayload(absl::string_view bytes) {
  char* data = nullptr;
  absl::Cord payload = NewPayload(bytes.size(), &data);
  bytes.copy(data, bytes.size());
  CountCopy(bytes.size());
  return payload;
}

absl::Cord CopyToPayload(const absl::Cord& bytes) {
  char* data = nullptr;
  absl::Cord payload = NewPayload(bytes.size(), &data);
  for (const absl::string_view chunk : bytes.Chunks()) data += chunk.copy(data, chunk.size());
  CountCopy(bytes.size());
  return payload;
}

void AddWriter(const void* data) {
  const Lock lock;
  ++(*writers)[data];
  any_writers.store(true, std::memory_order_relaxed);
}

void RemoveWriter(const void* data) {
  const Lock lock;
  const auto found = writers->find(data);
  if (--found->second == 0) writers->erase(found);
  any_writers.store(!writers->empty(), std::memory_order_relaxed);
}

bool AnyPayloadIsMutable() { return any_writers.load(std::memory_order_relaxed); }

bool IsMutable(const absl::Cord& payload) {
  const Lock lock;
  for (const absl::string_view chunk : payload.Chunks()) {
    if (writers->contains(chunk.data())) return true;
  }
  return false;
}

bool IsOwnPayload(const absl::Cord& payload) {
  const auto flat = payload.TryFlat();
  const Lock lock;
  return flat && own_payloads->contains(flat->data());
}

bool IsUnshared(const absl::Cord& payload) {
  // A Cord shows its reference count only through its fair share of the memory: a half when just
  // the field and the caller hold it, and a third or less otherwise.
  const size_t total = payload.EstimatedMemoryUsage() - sizeof payload;
  const size_t share =
      payload.EstimatedMemoryUsage(absl::CordMemoryAccounting::kFairShare) - sizeof payload;
  return share * 5 > total * 2;
}

Source::~Source() {
  if (source_.release != nullptr && !keeper_) RunUnlocked(source_.release, source_.context);
}

absl::string_view Source::bytes() const {
  if (!given_) Fail(TFN_BAD_VALUE, "`source` is NULL");
  if (source_.size == 0) return "";
  return {&Required(static_cast<const char*>(source_.data), "source->data"), source_.size};
}

void Source::CheckBudgetForCopies() const {
  if (source_.release == nullptr) CheckBudget(source_.size);
}

absl::Cord Source::Payload(absl::string_view part) {
  if (source_.release == nullptr || part.empty()) return CopyToPayload(part);
  if (!keeper_) {
    // If this fails to allocate, shared_ptr calls `release`, so the destructor must not.
    const auto release = std::exchange(source_.release, nullptr);
    // The context may be null, so the keeper points at something else: null means "no keeper".
    static char present;
    keeper_ = std::shared_ptr<void>(
        &present, [release, context = source_.context](void*) { RunUnlocked(release, context); });
    source_.release = release;
  }
  const bool may_change = source_.may_change != 0;
  const Lock lock;
  own_payloads->erase(part.data());
  if (may_change) AddWriter(part.data());
  TrackPayloads(1);
  return absl::MakeCordFromExternal(part, ForgetAlias{keeper_, may_change});
}

}  // namespace tfn

tfn_result tfn_private_count_copy(size_t bytes) {
  tfn::CountCopy(bytes);
  return TFN_OK;
}
