// Freed payloads in a test. They are filled with a pattern, or kept on pages that fault; the first
// fault on one is noted, and the program then goes on and reads the pattern.
#include <absl/base/no_destructor.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "base/platform.h"
#include "watch/findings.h"

namespace tfn {
namespace {

constexpr int kPattern = 0xff;  // a NaN in every float type that has one, and -1
// The allocator unmaps a larger block, and filling it would only take memory.
constexpr size_t kMostFilled = 32 << 20;
// Guarded pages take addresses, but no memory.
constexpr size_t kMostGuarded = 1024;
constexpr size_t kMostGuardedBytes = size_t{1} << 30;

struct Freed {
  FreedPayload payload;
  Trace freed_at;
  uint64_t freed_serial = 0;
  std::array<char, 320> freed_in_python{};
  char* pages = nullptr;
  size_t pages_size = 0;
  uint64_t read_serial = 0;
  Trace read_at{};
};

enum GuardState : uint8_t { kUnused, kGuarded, kFaulting, kRead };

struct Guard {
  std::atomic<GuardState> state{kUnused};
  Freed freed{};
};

// A ring, which the signal handler reads with no lock.
Guard guards[kMostGuarded];
size_t oldest_guard = 0, guard_count = 0, guarded_bytes = 0;
absl::NoDestructor<std::vector<Freed>> earlier_reads;

struct FaultSignal {
  int number;
  bool is_handled = false;
  struct sigaction before{};
};
// A protected page raises the first on Linux, and the second on macOS.
FaultSignal fault_signals[] = {{SIGSEGV}, {SIGBUS}};

void OnFault(int number, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (auto& [state, freed] : guards) {
    if (state == kUnused || address - reinterpret_cast<uintptr_t>(freed.pages) >= freed.pages_size)
      continue;
    // Another thread may have come first. Then this one tries its read again.
    if (GuardState expected = kGuarded; !state.compare_exchange_strong(expected, kFaulting)) return;
    mprotect(freed.pages, freed.pages_size, PROT_READ | PROT_WRITE);
    std::memset(freed.pages, kPattern, freed.pages_size);
    freed.read_at = Trace::Here();
    freed.read_serial = ++last_serial;
    state = kRead;
    return;
  }
  if (CatchStrayWrite(info->si_addr)) return;
  const struct sigaction& handler_before = fault_signals[number == SIGSEGV ? 0 : 1].before;
  if ((handler_before.sa_flags & SA_SIGINFO) != 0)
    return handler_before.sa_sigaction(number, info, context);
  if (handler_before.sa_handler != SIG_DFL && handler_before.sa_handler != SIG_IGN)
    return handler_before.sa_handler(number);
  sigaction(number, &handler_before, nullptr);
  raise(number);
}

// Returns false if there is nothing more to free. The caller's callback runs with no lock.
template <class Condition>
bool FreeOldestIf(Condition&& condition) {
  FreedPayload payload{};
  {
    const TableLock lock(findings_mutex);
    if (guard_count == 0 || !condition()) return false;
    auto& [state, freed] = guards[oldest_guard];
    mprotect(freed.pages, freed.pages_size, PROT_READ | PROT_WRITE);
    const bool was_read = state.exchange(kUnused) == kRead;
    if (was_read && earlier_reads->size() < earlier_reads->capacity())
      earlier_reads->push_back(freed);
    oldest_guard = (oldest_guard + 1) % kMostGuarded;
    --guard_count;
    guarded_bytes -= freed.pages_size;
    payload = freed.payload;
  }
  payload.release(payload.context);
  return true;
}

bool TryToGuard(Freed& freed) {
  const FreedPayload& payload = freed.payload;
  char* const data = payload.data - payload.before;
  const size_t room = payload.before + payload.size + payload.after;
  const size_t page = platform::PageSize();
  const size_t head = std::min(-reinterpret_cast<uintptr_t>(data) % page, room);
  freed.pages = data + head;
  freed.pages_size = (room - head) / page * page;
  if (freed.pages_size == 0 || !Watching(TFN_WATCH_FREED_READS)) return false;
  std::memset(data, kPattern, head);
  std::memset(freed.pages + freed.pages_size, kPattern, room - head - freed.pages_size);
  while (FreeOldestIf(
      [] { return guard_count == kMostGuarded || guarded_bytes > kMostGuardedBytes; })) {
  }
  const TableLock lock(findings_mutex);
  if (!Watching(TFN_WATCH_FREED_READS) || guard_count == kMostGuarded ||
      mprotect(freed.pages, freed.pages_size, PROT_NONE) != 0)
    return false;
  platform::Advise(freed.pages, freed.pages_size, platform::kDiscard);
  Guard& guard = guards[(oldest_guard + guard_count++) % kMostGuarded];
  guarded_bytes += freed.pages_size;
  guard.freed = freed;
  guard.state = kGuarded;
  return true;
}

void Retire(void* context) {
  const std::unique_ptr<Freed> freed(static_cast<Freed*>(context));
  if (TryToGuard(*freed)) return;
  const FreedPayload& payload = freed->payload;
  if (payload.size <= kMostFilled) std::memset(payload.data, kPattern, payload.size);
  payload.release(payload.context);
}

}  // namespace

void Poison(const FreedPayload& payload) noexcept {
  if (Watching(TFN_WATCH_FREED_READS)) ForgetPayload(payload.data);
  const Trace trace = Watching(TFN_WATCH_FREED_READS) ? Trace::OfCaller() : Trace();
  const uint64_t serial = Watching(TFN_WATCH_FREED_READS) ? SerialOfCall() : 0;
  auto* freed = new (std::nothrow) Freed{payload, trace, serial};
  freed != nullptr ? RunUnlocked(Retire, freed) : RunUnlocked(payload.release, payload.context);
}

void PlaceFree(uint64_t serial, const char* call, const char* place) {
  for (size_t age = guard_count; age-- > 0;) {
    Freed& freed = guards[(oldest_guard + age) % kMostGuarded].freed;
    if (freed.freed_serial < serial) return;
    if (freed.freed_serial > serial) continue;
    const std::string text =
        call != nullptr ? absl::StrCat("by ", call, "() at ", place) : absl::StrCat("at ", place);
    text.copy(freed.freed_in_python.data(), freed.freed_in_python.size() - 1);
  }
}

void BeginFreedReads() {
  earlier_reads->reserve(kMostPlacesShown);
  struct sigaction action{};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (auto& [number, is_handled, before] : fault_signals) {
    if (!std::exchange(is_handled, true)) sigaction(number, &action, &before);
  }
}

std::string ReportFreedReads(uint64_t since) {
  std::vector<Freed> reads;
  {
    const TableLock lock(findings_mutex);
    reads = *earlier_reads;
    for (const auto& [state, freed] : guards) {
      if (state == kRead) reads.push_back(freed);
    }
  }
  std::string lines;
  size_t count = 0;
  for (const Freed& read : reads) {
    if (read.read_serial <= since || ++count > kMostPlacesShown) continue;
    std::string end = read.freed_in_python.data();
    if (end.empty()) {
      const Origin origin = OriginOf(read.freed_at);
      end = (origin.call.empty() ? "" : "by " + origin.call + " ") + "at " + origin.place;
    }
    absl::StrAppend(&lines, "\n  ", read.payload.size, " bytes, used at ",
                    OriginOf(read.read_at).place, ", and freed earlier ", end);
  }
  if (count == 0) return "";
  return absl::StrCat(count, " freed payload", count > 1 ? "s were" : " was",
                      " used through an old pointer:", lines);
}

void EndFreedReads() {
  const auto unwatched = [] { return !Watching(TFN_WATCH_FREED_READS); };
  while (FreeOldestIf(unwatched)) {
  }
  const TableLock lock(findings_mutex);
  if (!unwatched()) return;
  earlier_reads->clear();
  for (auto& [number, is_handled, before] : fault_signals) {
    // A handler that came after ours may pass faults on to it, so then it has to stay.
    struct sigaction current{};
    sigaction(number, nullptr, &current);
    if (current.sa_sigaction != OnFault) continue;
    sigaction(number, &before, nullptr);
    is_handled = false;
  }
}

}  // namespace tfn
