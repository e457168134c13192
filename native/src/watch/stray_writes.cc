// Writes that no span allows: outside a payload, or to one that has no writable view.
//
// Whole pages are made read-only, so a write to one is noted with its place, and then goes ahead.
// The other bytes beside a payload hold a pattern, and its own other bytes have a checksum. Those
// are checked whenever a view begins or ends, so they show only which span it was.
#include <absl/base/no_destructor.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <new>
#include <optional>
#include <vector>

#include "base/crc32c.h"
#include "base/platform.h"
#include "ownership/slots.h"
#include "ownership/view.h"
#include "values/payload.h"
#include "watch/findings.h"

namespace tfn {
namespace {

constexpr char kMarginPattern = '\xa5';  // not a NaN, which arithmetic would leave as it is
// Each takes up to four of the 65,530 mappings that a process may have.
constexpr size_t kMostWatchedPayloads = 1 << 13;
// Memory that is not ours cannot be protected, so all of it is summed for each span.
constexpr size_t kMostSummed = 64 << 20;
constexpr size_t kMostStrays = 64;
constexpr size_t kMostPythonPlaces = 4096;

// Where a view was made.
struct Site {
  static Site Here() { return {SerialOfCall(), Trace::OfCaller()}; }

  uint64_t serial = 0;  // zero if there was none
  Trace trace;
};

enum class StrayKind : uint8_t { kBeforeStart, kPastEnd, kReadOnly };

struct Stray {
  StrayKind kind = StrayKind::kBeforeStart;
  size_t size = 0;
  std::optional<Trace> written_at;
  Site const_span, mutable_span;
};

// A ring, which the signal handler fills with no lock. A serial is set last.
std::pair<std::atomic<uint64_t>, Stray> strays[kMostStrays];
std::atomic<size_t> stray_count{0};

void AddStray(const Stray& stray) {
  auto& [serial, place] = strays[stray_count++ % kMostStrays];
  serial = 0;
  place = stray;
  serial = ++last_serial;
}

using platform::PageSize;

char* PageStart(char* address) {
  return address - reinterpret_cast<uintptr_t>(address) % PageSize();
}
char* PageEnd(char* address) { return PageStart(address + PageSize() - 1); }

bool SetAccess(char* first, char* last, bool writable) {
  return first >= last ||
         mprotect(first, last - first, PROT_READ | (writable ? PROT_WRITE : 0)) == 0;
}

// One of our own payloads, from its first view until it is freed.
class WatchedPayload {
 public:
  void Begin(char* data, const Extent& extent) {
    data_ = data;
    end_ = data + extent.size;
    head_ = extent.before >= PageSize() ? PageStart(data_) : data_ - extent.before;
    tail_ = extent.after >= PageSize() ? PageEnd(end_) : end_ + extent.after;
    readers_ = writers_ = 0;
    const_span_ = mutable_span_ = {};
    is_sealed_ = has_faulted_ = false;
    char* const first = PageEnd(data_ - extent.before);
    char* const last = PageStart(end_ + extent.after);
    first_page_ = first < last ? first : end_;
    last_page_ = first < last ? last : end_;
    is_live_ = true;
    FillMargins();
    ProtectFences();
  }

  void End() {
    SetAccess(first_page_, last_page_, true);
    is_live_ = false;
  }

  bool Contains(const char* address) const { return address == data_ || address < end_; }
  bool has_views() const { return readers_ + writers_ > 0; }

  void AddView(bool writable, const Site& site) {
    Check();
    ++(writable ? writers_ : readers_);
    (writable ? mutable_span_ : const_span_) = site;
    Seal(writers_ == 0);
  }

  void RemoveView(bool writable) {
    Check();
    --(writable ? writers_ : readers_);
    Seal(writers_ == 0);
  }

  // Notes what was written where no page could be protected.
  void Check() {
    const auto is_broken = [](const char* first, const char* last) {
      return std::count(first, last, kMarginPattern) != last - first;
    };
    const bool before = is_broken(head_, data_), past = is_broken(end_, tail_);
    const bool changed = is_sealed_ && checksum_ != Checksum();
    const bool is_noted = has_faulted_.exchange(false);
    if (before && !is_noted) Note(StrayKind::kBeforeStart, std::nullopt);
    if (past && !is_noted) Note(StrayKind::kPastEnd, std::nullopt);
    if (changed && !is_noted) Note(StrayKind::kReadOnly, std::nullopt);
    if (!before && !past && !changed && !is_noted) return;
    const bool was_sealed = is_sealed_;
    Seal(false);
    FillMargins();
    ProtectFences();
    Seal(was_sealed);
  }

  // For the signal handler.
  bool Catch(const char* address) {
    if (!is_live_ || address < first_page_ || address >= last_page_) return false;
    if (!has_faulted_.exchange(true)) {
      Note(address < data_   ? StrayKind::kBeforeStart
           : address >= end_ ? StrayKind::kPastEnd
                             : StrayKind::kReadOnly,
           Trace::Here());
    }
    return SetAccess(first_page_, last_page_, true);
  }

  WatchedPayload* next = nullptr;  // in the list of all, which never shrinks
  WatchedPayload* next_unused = nullptr;

 private:
  void FillMargins() {
    std::fill(head_, data_, kMarginPattern);
    std::fill(end_, tail_, kMarginPattern);
  }

  void ProtectFences() {
    SetAccess(first_page_, PageStart(data_), false);
    SetAccess(PageEnd(end_), last_page_, false);
  }

  void Seal(bool seals) {
    if (std::exchange(is_sealed_, seals) == seals) return;
    SetAccess(std::max(first_page_, PageStart(data_)), std::min(last_page_, PageEnd(end_)), !seals);
    if (seals) checksum_ = Checksum();
  }

  uint32_t Checksum() const {
    const char* const head_end = std::clamp(first_page_, data_, end_);
    const char* const tail = std::clamp(last_page_, data_, end_);
    return ExtendCrc32c(Crc32c({data_, static_cast<size_t>(head_end - data_)}),
                        {tail, static_cast<size_t>(end_ - tail)});
  }

  void Note(StrayKind kind, const std::optional<Trace>& written_at) const {
    const bool blames_const = writers_ == 0 && (readers_ > 0 || mutable_span_.serial == 0);
    AddStray({kind, static_cast<size_t>(end_ - data_), written_at,
              blames_const ? const_span_ : Site(), mutable_span_});
  }

  // In the order of their addresses: the pattern, the payload, and the pattern again.
  char *head_ = nullptr, *data_ = nullptr, *end_ = nullptr, *tail_ = nullptr;
  // The whole pages that it and its margins have to themselves.
  char *first_page_ = nullptr, *last_page_ = nullptr;
  int64_t readers_ = 0, writers_ = 0;
  Site const_span_, mutable_span_;  // the latest of each
  uint32_t checksum_ = 0;
  bool is_sealed_ = false;
  std::atomic<bool> is_live_{false}, has_faulted_{false};
};

// A view's handle. Without a payload of ours, it has a checksum of all its bytes.
struct OpenSpan {
  void CheckSum() {
    if (payload != nullptr) return;
    const uint32_t now = Crc32c(bytes);
    if (std::exchange(checksum, now) != now)
      AddStray({StrayKind::kReadOnly, bytes.size(), std::nullopt, site, {}});
  }

  WatchedPayload* payload;
  bool writable;
  std::string_view bytes;
  uint32_t checksum;
  Site site;
};

std::atomic<WatchedPayload*> first_watched{nullptr};
WatchedPayload* first_unused = nullptr;
absl::NoDestructor<std::map<const char*, WatchedPayload*>> watched_payloads;
absl::NoDestructor<std::map<tfn_handle, OpenSpan>> open_spans;
absl::NoDestructor<std::map<uint64_t, std::string>> python_places;

WatchedPayload* FindWatched(const char* address) {
  const auto after = watched_payloads->upper_bound(address);
  if (after == watched_payloads->begin()) return nullptr;
  WatchedPayload* payload = std::prev(after)->second;
  return payload->Contains(address) ? payload : nullptr;
}

WatchedPayload* StartWatching(char* data, const Extent& extent) {
  if (watched_payloads->size() == kMostWatchedPayloads) return nullptr;
  if (first_unused == nullptr) {
    first_unused = new WatchedPayload;
    first_unused->next = first_watched;
    first_watched = first_unused;
  }
  watched_payloads->emplace(data, first_unused);
  first_unused->Begin(data, extent);
  return std::exchange(first_unused, first_unused->next_unused);
}

void StopWatching(WatchedPayload& payload) {
  payload.End();
  payload.next_unused = std::exchange(first_unused, &payload);
}

std::string Describe(const Stray& stray, const std::map<uint64_t, std::string>& in_python,
                     Origins& origins) {
  const auto place_of = [&](const Site& site) {
    const auto found = in_python.find(site.serial);
    return found != in_python.end() ? found->second : origins.Of(site.trace).place;
  };
  const bool is_const = stray.const_span.serial != 0;
  std::string line = absl::StrCat(stray.size, " bytes, written",
                                  stray.kind == StrayKind::kBeforeStart ? " before the start"
                                  : stray.kind == StrayKind::kPastEnd   ? " past the end"
                                                                        : "");
  if (stray.written_at) absl::StrAppend(&line, " at ", origins.Of(*stray.written_at).place);
  if (stray.kind != StrayKind::kReadOnly) {
    return absl::StrCat(line, ", through the span from ",
                        place_of(is_const ? stray.const_span : stray.mutable_span));
  }
  if (is_const)
    absl::StrAppend(&line, ", through the const span from ", place_of(stray.const_span));
  if (stray.mutable_span.serial == 0) return line;
  return absl::StrCat(line, is_const ? ", or" : ",", " after the end of the mutable span from ",
                      place_of(stray.mutable_span));
}

}  // namespace

void NoteView(tfn_handle handle, const View& view) noexcept try {
  char* const data = static_cast<char*>(view.span().data);
  const size_t size = view.span().size;
  // A view that pins a plain field sees what the field's setters write.
  if (view.payload().size() != size) return;
  const bool writable = view.span().writable != 0;
  // The end of a writer that is older than the watch would go unseen.
  const bool has_other_writers =
      view.handles[Object::kPointer]->handle != handle || WriterCount(data) > (writable ? 1 : 0);
  const std::optional<Extent> extent = OwnExtent(data);
  const Site site = Site::Here();
  const TableLock lock(findings_mutex);
  if (!IsReported(TFN_WATCH_FREED_READS)) return;
  WatchedPayload* payload = FindWatched(data);
  if (payload == nullptr && extent && !has_other_writers) payload = StartWatching(data, *extent);
  if (payload != nullptr) {
    payload->AddView(writable, site);
    open_spans->emplace(handle, OpenSpan{payload, writable, {}, 0, {}});
  } else if (!writable && !has_other_writers && size <= kMostSummed &&
             ThisThread().caller == nullptr) {  // Python maps whole files, and reads little of them
    const std::string_view bytes(data, size);
    open_spans->emplace(handle, OpenSpan{nullptr, false, bytes, Crc32c(bytes), site});
  }
} catch (const std::bad_alloc&) {
  return;  // making a handle must not fail here
}

void ForgetView(tfn_handle handle) noexcept {
  const TableLock lock(findings_mutex);
  const auto found = open_spans->find(handle);
  if (found == open_spans->end()) return;
  OpenSpan& span = found->second;
  span.payload != nullptr ? span.payload->RemoveView(span.writable) : span.CheckSum();
  open_spans->erase(found);
}

void ForgetPayload(const char* data) noexcept {
  const TableLock lock(findings_mutex);
  const auto found = watched_payloads->find(data);
  if (found == watched_payloads->end()) return;
  WatchedPayload& payload = *found->second;
  payload.Check();
  StopWatching(payload);
  watched_payloads->erase(found);
  // Only a view of an alias that has outlived the memory can be left.
  if (!payload.has_views()) return;
  for (auto next = open_spans->begin(); next != open_spans->end();)
    next = next->second.payload == &payload ? open_spans->erase(next) : std::next(next);
}

bool CatchStrayWrite(const void* address) noexcept {
  for (WatchedPayload* payload = first_watched; payload != nullptr; payload = payload->next) {
    if (payload->Catch(static_cast<const char*>(address))) return true;
  }
  return false;
}

void PlaceView(uint64_t serial, const char* place) {
  if (!IsReported(TFN_WATCH_FREED_READS)) return;
  python_places->emplace(serial, place);
  if (python_places->size() > kMostPythonPlaces) python_places->erase(python_places->begin());
}

std::string ReportStrayWrites(uint64_t since) {
  std::map<uint64_t, Stray> found;
  std::map<uint64_t, std::string> in_python;
  {
    const TableLock lock(findings_mutex);
    for (const auto& [data, payload] : *watched_payloads) payload->Check();
    for (auto& [handle, span] : *open_spans) span.CheckSum();
    for (const auto& [serial, stray] : strays) {
      if (const uint64_t seen = serial; seen > since) found.emplace(seen, stray);
    }
    if (found.empty()) return "";
    in_python = *python_places;
  }
  Origins origins;
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const auto& [serial, stray] : found) lines.push_back(Describe(stray, in_python, origins));
  return absl::StrCat(found.size(), found.size() > 1 ? " writes" : " write",
                      " went where no span allows:", Listed(lines));
}

void EndStrayWrites() {
  for (const auto& [data, payload] : *watched_payloads) StopWatching(*payload);
  watched_payloads->clear();
  open_spans->clear();
  python_places->clear();
}

}  // namespace tfn
