#include "values/payload.h"

#include <absl/base/no_destructor.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/accounting.h"
#include "base/lock.h"
#include "copies.h"

namespace tfn {
namespace {

constexpr size_t kAlignment = kPayloadAlignment;
constexpr uint32_t kAllowsWrites = 0x77726974;
constexpr int kMostPagedPayloads = 1 << 14;

std::atomic<int> paged_payloads{0};

using FirstOwners = std::multimap<std::pair<const void*, size_t>, std::shared_ptr<absl::Cord>>;

// Payloads are found by their first byte's address.
struct Known {
  std::unordered_set<const void*> own;
  std::unordered_map<const void*, int64_t> writers;
  // Old entries of that table, so that taking a writable view again allocates nothing.
  std::vector<decltype(writers)::node_type> spare_writers;
  // For each live AliasOfPart, by its address and size, the payload that it holds.
  FirstOwners first_owners;
};
absl::NoDestructor<Sharded<Known>> known;

void Disown(const void* data) {
  known->At(data, [&](Known& here) { here.own.erase(data); });
}

// A Cord over `bytes` that calls `release` in the end, or at once if it cannot be made.
template <class Release>
absl::Cord CountedPayload(absl::string_view bytes, const Release& release) {
  absl::Cord payload;
  try {
    payload = absl::MakeCordFromExternal(bytes, [release](absl::string_view held) {
      TrackPayloads(-1);
      release(held);
    });
  } catch (const std::bad_alloc&) {
    release(bytes);
    throw;
  }
  TrackPayloads(1);
  return payload;
}

void Free(const FreedPayload& payload) {
  Disown(payload.data);
  NoteWork(payload.size / kAlignment);  // giving pages back is quicker than filling them
  if (Watching(TFN_WATCH_POISON | TFN_WATCH_FREED_READS)) return listener->freed(payload);
  RunUnlocked(payload.release, payload.context);
}

// A read of freed memory can be caught only on pages that a payload has to itself.
size_t NewBoundary() {
  if (!Watching(TFN_WATCH_FREED_READS) || paged_payloads >= kMostPagedPayloads) return kAlignment;
  return getpagesize();
}

absl::Cord OwnPayload(size_t size, bool zeroed, char** data) {
  alignas(kAlignment) static char no_bytes;
  *data = &no_bytes;
  if (size == 0) return {};
  CheckBudget(size);
  NoteWork(size);  // the caller is about to fill it
  // Aligning by hand is several times faster than aligned_alloc for small sizes.
  const size_t boundary = NewBoundary();
  const bool is_paged = boundary != kAlignment;
  const size_t room = is_paged ? size + (-size & (boundary - 1)) : size;
  void* allocation = size > SIZE_MAX / 2 ? nullptr
                     : zeroed            ? std::calloc(1, room + boundary)
                                         : std::malloc(room + boundary);
  if (allocation == nullptr) Fail(TFN_NO_MEMORY, "cannot allocate ", size, " bytes");
  *data =
      static_cast<char*>(allocation) + (-reinterpret_cast<uintptr_t>(allocation) & (boundary - 1));
  AdviseHugePages(*data, size);
  TrackBytes(static_cast<int64_t>(size));
  if (is_paged) ++paged_payloads;
  absl::Cord payload = CountedPayload({*data, size}, [=](absl::string_view bytes) {
    if (is_paged) --paged_payloads;
    TrackBytes(-static_cast<int64_t>(bytes.size()));
    Free({const_cast<char*>(bytes.data()), bytes.size(), room, std::free, allocation});
  });
  known->At(*data, [&](Known& here) { here.own.insert(*data); });
  return payload;
}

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

absl::Cord NewPayload(size_t size, char** data) { return OwnPayload(size, false, data); }

absl::Cord ZeroedPayload(size_t size) {
  char* data = nullptr;
  return OwnPayload(size, true, &data);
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

absl::Cord AliasOfPart(const absl::Cord& payload, size_t offset, size_t size) {
  absl::string_view whole = payload.TryFlat().value_or("");
  auto owner = known->At(whole.data(), [&](const Known& here) {
    const auto alias = here.first_owners.find({whole.data(), whole.size()});
    return alias != here.first_owners.end() ? alias->second : nullptr;
  });
  if (!owner) {
    owner = std::make_shared<absl::Cord>(payload);
    whole = owner->Flatten();  // a short Cord has its bytes inside itself
  }
  const absl::string_view part = whole.substr(offset, size);
  FirstOwners staged;
  staged.emplace(std::pair(part.data(), part.size()), std::move(owner));
  Disown(part.data());
  AddWriter(part.data());
  const auto entry = known->At(part.data(), [&](Known& here) {
    return here.first_owners.insert(staged.extract(staged.begin()));
  });
  return CountedPayload(part, [entry](absl::string_view bytes) {
    RemoveWriter(bytes.data());
    // The owner goes with the result, once the table is unlocked.
    known->At(bytes.data(), [&](Known& here) { return here.first_owners.extract(entry); });
  });
}

void AddWriter(const void* data) {
  known->At(data, [&](Known& here) {
    here.spare_writers.reserve(kMostSpares);
    if (!here.spare_writers.empty() && here.writers.count(data) == 0) {
      auto entry = std::move(here.spare_writers.back());
      here.spare_writers.pop_back();
      entry.key() = data;
      here.writers.insert(std::move(entry));
    }
    ++here.writers[data];
  });
}

void RemoveWriter(const void* data) {
  known->At(data, [&](Known& here) {
    const auto found = here.writers.find(data);
    if (--found->second > 0) return;
    auto entry = here.writers.extract(found);
    if (here.spare_writers.size() < kMostSpares) here.spare_writers.push_back(std::move(entry));
  });
}

bool IsMutable(const absl::Cord& payload) {
  for (const absl::string_view chunk : payload.Chunks()) {
    const void* data = chunk.data();
    if (known->At(data, [&](const Known& here) { return here.writers.count(data) != 0; }))
      return true;
  }
  return false;
}

bool IsOwnPayload(const absl::Cord& payload) {
  const auto flat = payload.TryFlat();
  return flat && known->At(flat->data(),
                           [&](const Known& here) { return here.own.count(flat->data()) != 0; });
}

bool IsUnshared(const absl::Cord& payload) {
  // A Cord shows its reference count only through its fair share of the memory: a half when just
  // the field and the caller hold it, and a third or less otherwise.
  const size_t total = payload.EstimatedMemoryUsage() - sizeof payload;
  const size_t share =
      payload.EstimatedMemoryUsage(absl::CordMemoryAccounting::kFairShare) - sizeof payload;
  return share * 5 > total * 2;
}

// The mark belongs to one alias and not to an address, and must move with it between messages. A
// Cord's checksum does that, and nothing else reads or sets it.
void AllowWrites(absl::Cord& payload) { payload.SetExpectedChecksum(kAllowsWrites); }

bool AllowsWrites(const absl::Cord& payload) { return payload.ExpectedChecksum() == kAllowsWrites; }

Source::Source(const tfn_source* source)
    : source_(source != nullptr ? *source : tfn_source{}),
      given_(source != nullptr),
      is_copy_(source_.may_change == TFN_PRIVATE_A_COPY) {
  if (!is_copy_ && source_.may_change != TFN_PRIVATE_UNASKED) return;
  source_.may_change = 0;
  // A kept payload keeps all of the input, so one under a hundredth of it gets memory of its own.
  constexpr size_t kSmall = 64 << 10, kShare = 100;
  least_shared_ = std::min(kSmall, (source_.size + kShare - 1) / kShare);
}

Source::Source(Source& whole, absl::string_view part, bool may_alias)
    : source_{part.data(),
              part.size(),
              may_alias ? whole.source_.release : nullptr,
              nullptr,
              whole.source_.may_change,
              0},
      given_(true),
      is_copy_(whole.is_copy_),
      least_shared_(whole.least_shared_),
      keeper_(whole.Keeper()) {}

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

const std::shared_ptr<void>& Source::Keeper() {
  if (keeper_ || source_.release == nullptr) return keeper_;
  // If this fails to allocate, shared_ptr calls `release`, so the destructor must not.
  const auto release = std::exchange(source_.release, nullptr);
  // The context may be null, so the keeper points at something else: null means "no keeper".
  static char present;
  keeper_ = std::shared_ptr<void>(
      &present, [release, context = source_.context](void*) { RunUnlocked(release, context); });
  source_.release = release;
  return keeper_;
}

absl::Cord Source::GiveAway() {
  const absl::string_view all = bytes();
  if (source_.release == nullptr) Fail(TFN_BAD_VALUE, "bytes that are given away need a `release`");
  if (all.empty()) return {};
  const FreedPayload memory{const_cast<char*>(all.data()), all.size(), all.size(),
                            std::exchange(source_.release, nullptr), source_.context};
  absl::Cord payload = CountedPayload(all, [memory](absl::string_view) { Free(memory); });
  known->At(all.data(), [&](Known& here) { here.own.insert(all.data()); });
  return payload;
}

absl::Cord Source::Payload(absl::string_view part) {
  if (source_.release == nullptr || part.empty()) return CopyToPayload(part);
  if (is_copy_) CountCopy(part.size());
  if (part.size() < least_shared_ && HasBudget(part.size())) {
    char* data = nullptr;
    absl::Cord own = NewPayload(part.size(), &data);
    part.copy(data, part.size());
    return own;
  }
  Keeper();
  const bool may_change = source_.may_change != 0;
  Disown(part.data());
  if (may_change) AddWriter(part.data());
  return CountedPayload(part, [keeper = keeper_, may_change](absl::string_view bytes) {
    if (may_change) RemoveWriter(bytes.data());
  });
}

}  // namespace tfn
