// Handles that are released twice, or by code that does not own them.
#include <absl/base/no_destructor.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <deque>
#include <new>
#include <vector>

#include "ownership/slots.h"
#include "watch/findings.h"

namespace tfn {
namespace {

constexpr size_t kMostRemembered = 1 << 14;
constexpr size_t kMostWrongReleases = 256;

struct Release {
  tfn_handle handle = 0;
  std::string kind;
  Trace trace;
};

struct WrongRelease {
  uint64_t serial;
  Release first;  // with no handle if it was not seen
  Trace second;
  const char* owner;  // if the first was wrong already, and there is no second
};

absl::NoDestructor<std::deque<Release>> recent_releases;
absl::NoDestructor<std::deque<WrongRelease>> wrong_releases;

template <class Item>
void AddToLatest(std::deque<Item>& items, Item item, size_t most) {
  items.push_back(std::move(item));
  if (items.size() > most) items.pop_front();
}

std::string Describe(const WrongRelease& wrong, Origins& origins) {
  if (wrong.first.handle == 0) {
    return absl::StrCat("a handle released at ", origins.Of(wrong.second).place,
                        ", which was released before, or never made");
  }
  const Origin& first = origins.Of(wrong.first.trace);
  const std::string start = absl::StrCat(wrong.first.kind, " released at ", first.place);
  if (wrong.owner != nullptr)
    return absl::StrCat(start, ", but it is the caller's handle: ", wrong.owner, " owns it");
  const Origin& second = origins.Of(wrong.second);
  const bool by_owner = absl::StartsWith(second.call, "~") && !absl::StartsWith(first.call, "~");
  return absl::StrCat(
      start, by_owner ? ", but it is the caller's handle: its owner ends at " : ", and again at ",
      second.place);
}

}  // namespace

void NoteRelease(const Slot& slot) noexcept try {
  if (ThisThread().caller != nullptr) return;
  Release release{slot.handle, KindOf(*slot.object), Trace::Here()};
  const TableLock lock(findings_mutex);
  if (!IsReported(TFN_WATCH_RELEASES)) return;
  const char* owner = (slot.flags & kOfObject) != 0                         ? "a C++ value"
                      : slot.python_generation == GenerationOf(slot.handle) ? "Python"
                                                                            : nullptr;
  if (owner != nullptr)
    AddToLatest(*wrong_releases, {++last_serial, release, {}, owner}, kMostWrongReleases);
  AddToLatest(*recent_releases, std::move(release), kMostRemembered);
} catch (const std::bad_alloc&) {
  return;  // releasing must not fail here
}

void NoteFailedRelease(tfn_handle handle) noexcept try {
  // Python's own release may come in a later test, which is not to blame.
  if (handle <= 0 || ThisThread().caller != nullptr) return;
  const Trace trace = Trace::Here();
  const TableLock lock(findings_mutex);
  if (!IsReported(TFN_WATCH_RELEASES)) return;
  const auto first = std::find_if(recent_releases->rbegin(), recent_releases->rend(),
                                  [&](const Release& one) { return one.handle == handle; });
  AddToLatest(
      *wrong_releases,
      {++last_serial, first != recent_releases->rend() ? *first : Release(), trace, nullptr},
      kMostWrongReleases);
} catch (const std::bad_alloc&) {
  return;
}

std::string ReportReleases(uint64_t since) {
  std::vector<WrongRelease> found;
  {
    const TableLock lock(findings_mutex);
    for (const WrongRelease& wrong : *wrong_releases) {
      if (wrong.serial > since) found.push_back(wrong);
    }
  }
  if (found.empty()) return "";
  Origins origins;
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const WrongRelease& wrong : found) lines.push_back(Describe(wrong, origins));
  return absl::StrCat(found.size(), found.size() > 1 ? " handles were" : " handle was",
                      " released twice, or not by the owner:", Listed(lines));
}

void EndReleases() {
  recent_releases->clear();
  wrong_releases->clear();
}

}  // namespace tfn
