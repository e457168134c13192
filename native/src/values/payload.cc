#include "values/payload.h"

#include <absl/base/no_destructor.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/accounting.h"
#include "base/lock.h"
#include "base/platform.h"
#include "copies.h"

namespace tfn {
namespace {

constexpr size_t kAlignment = kPayloadAlignment;
// One element of the widest dtype. A watch that begins later finds an overrun there.
constexpr uint32_t kMargin = 16;
constexpr uint32_t kEmptyMargin = 256;
constexpr uint32_t kAllowsWrites = 0x77726974;
constexpr int kMostPagedPayloads = 1 << 14;

std::atomic<int> paged_payloads{0};

alignas(kAlignment) char around_no_bytes[2 * kEmptyMargin];
[[maybe_unused]] const bool no_bytes_are_forbidden =
    (ForbidUnderAsan(around_no_bytes, sizeof around_no_bytes), true);

using FirstOwners = std::multimap<std::pair<const void*, size_t>, std::shared_ptr<absl::Cord>>;

// Payloads are found by their first byte's address.
struct Known {
  std::unordered_map<const void*, Extent> own;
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
      tsan::BeforePayloadReuse();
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

struct Block {
  void* allocation;  // null if memory was refused
  char* data;
  Extent extent;
};

// `extent` has the least margins, of which the first ends on a multiple of `boundary`, less `lead`.
Block BlockWithMargins(const Extent& extent, size_t boundary, size_t lead, bool zeroed) {
  // Aligning by hand is several times faster than aligned_alloc for small sizes.
  const size_t total = extent.before + boundary + extent.size + extent.after;
  char* allocation = static_cast<char*>(zeroed ? std::calloc(1, total) : std::malloc(total));
  if (allocation == nullptr) return {};
  char* earliest = allocation + extent.before;
  return {allocation, earliest + ((lead - reinterpret_cast<uintptr_t>(earliest)) & (boundary - 1)),
          extent};
}

// A watch can catch a use only on pages that a payload has to itself. This one ends as near to the
// end of a page as its alignment allows, and has whole pages on either side.
Block PagedBlock(size_t size, bool zeroed) {
  constexpr size_t kWidestFence = 1 << 20;
  const size_t page = platform::PageSize();
  const size_t slack = -size & (kAlignment - 1), lead = -(size + slack) & (page - 1);
  const size_t fence = std::min(lead + size + slack, kWidestFence);
  return BlockWithMargins(
      {size, static_cast<uint32_t>(page + lead), static_cast<uint32_t>(slack + fence)}, page, lead,
      zeroed);
}

// ASan guards the very ends of a block, so it gets no margins.
Block ExactBlock(size_t size, bool zeroed) {
  // Its large blocks are aligned anyway, and calloc leaves their pages untouched.
  void* allocation = zeroed ? std::calloc(1, size) : std::malloc(size);
  if (reinterpret_cast<uintptr_t>(allocation) % kAlignment != 0) {
    std::free(allocation);
    if (posix_memalign(&allocation, kAlignment, size) != 0) return {};
    if (zeroed) std::memset(allocation, 0, size);
  }
  return {allocation, static_cast<char*>(allocation), {size, 0, 0}};
}

absl::Cord OwnPayload(size_t size, bool zeroed, char** data) {
  *data = NoBytes();
  if (size == 0) return {};
  CheckBudget(size);
  NoteWork(size);  // the caller is about to fill it
  const bool is_paged = Watching(TFN_WATCH_FREED_READS) && paged_payloads < kMostPagedPayloads;
  const Block block = size > SIZE_MAX / 2 ? Block{}
                      : is_paged          ? PagedBlock(size, zeroed)
                      : UnderAsan()
                          ? ExactBlock(size, zeroed)
                          : BlockWithMargins({size, kMargin, kMargin}, kAlignment, 0, zeroed);
  if (block.allocation == nullptr) Fail(TFN_NO_MEMORY, "cannot allocate ", size, " bytes");
  *data = block.data;
  platform::AdviseHugePages(*data, size);
  TrackBytes(static_cast<int64_t>(size));
  if (is_paged) ++paged_payloads;
  absl::Cord payload = CountedPayload({*data, size}, [block, is_paged](absl::string_view) {
    if (is_paged) --paged_payloads;
    const Extent& extent = block.extent;
    TrackBytes(-static_cast<int64_t>(extent.size));
    Free({block.data, extent.size, extent.before, extent.after, std::free, block.allocation});
  });
  known->At(*data, [&](Known& here) { here.own[*data] = block.extent; });
  return payload;
}

}  // namespace

char* NoBytes() { return around_no_bytes + kEmptyMargin; }

std::optional<Extent> OwnExtent(const void* data) {
  const uint32_t margin = UnderAsan() ? 0 : kEmptyMargin;
  if (data == NoBytes()) return Extent{0, margin, margin};
  return known->At(data, [&](const Known& here) -> std::optional<Extent> {
    const auto found = here.own.find(data);
    return found != here.own.end() ? std::optional(found->second) : std::nullopt;
  });
}

absl::Cord NewPayload(size_t size, char** data) { return OwnPayload(size, false, data); }

absl::Cord ZeroedPayload(size_t size) {
  char* data = nullptr;
  return OwnPayload(size, true, &data);
}

absl::Cord CopyToPayload(absl::string_view bytes) {
  char* data = nullptr;
  absl::Cord payload = NewPayload(bytes.size(), &data);
  const tsan::Scope sight(tsan::kSeen);  // a span's writer can race with this
  bytes.copy(data, bytes.size());
  CountCopy(bytes.size());
  return payload;
}

absl::Cord CopyToPayload(const absl::Cord& bytes) {
  char* data = nullptr;
  absl::Cord payload = NewPayload(bytes.size(), &data);
  const tsan::Scope sight(tsan::kSeen);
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
  const int64_t writers = known->At(data, [&](Known& here) {
    here.spare_writers.reserve(kMostSpares);
    if (!here.spare_writers.empty() && here.writers.count(data) == 0) {
      auto entry = std::move(here.spare_writers.back());
      here.spare_writers.pop_back();
      entry.key() = data;
      here.writers.insert(std::move(entry));
    }
    return ++here.writers[data];
  });
  if (writers == 1) tsan::BeforePayloadReuse();
}

void RemoveWriter(const void* data) {
  known->At(data, [&](Known& here) {
    const auto found = here.writers.find(data);
    if (--found->second > 0) return;
    auto entry = here.writers.extract(found);
    if (here.spare_writers.size() < kMostSpares) here.spare_writers.push_back(std::move(entry));
  });
}

int64_t WriterCount(const void* data) {
  return known->At(data, [&](const Known& here) {
    const auto found = here.writers.find(data);
    return found != here.writers.end() ? found->second : 0;
  });
}

bool IsMutable(const absl::Cord& payload) {
  for (const absl::string_view chunk : payload.Chunks()) {
    if (WriterCount(chunk.data()) > 0) return true;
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
  if (share * 5 <= total * 2) return false;
  tsan::BeforePayloadReuse();
  return true;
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
  keeper_ = std::shared_ptr<void>(&present, [release, context = source_.context](void*) {
    tsan::BeforePayloadReuse();
    RunUnlocked(release, context);
  });
  source_.release = release;
  return keeper_;
}

absl::Cord Source::GiveAway() {
  const absl::string_view all = bytes();
  if (source_.release == nullptr) Fail(TFN_BAD_VALUE, "bytes that are given away need a `release`");
  if (all.empty()) return {};
  const FreedPayload memory{const_cast<char*>(all.data()),           all.size(),     0, 0,
                            std::exchange(source_.release, nullptr), source_.context};
  absl::Cord payload = CountedPayload(all, [memory](absl::string_view) { Free(memory); });
  known->At(all.data(), [&](Known& here) { here.own[all.data()] = {all.size(), 0, 0}; });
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
