// Beginning, reporting and ending a watch.
#include <array>

#include "copies.h"
#include "ownership/resource.h"
#include "ownership/view.h"
#include "watch/findings.h"

namespace tfn {
namespace {

constexpr int kKinds = 5;

void OnNewHandle(tfn_handle handle, const Object& object) noexcept {
  if (IsReported(TFN_WATCH_LEAKS)) NoteHandle(handle, object);
  if (IsReported(TFN_WATCH_FREED_READS) && object.family() == Object::kView)
    NoteView(handle, static_cast<const View&>(object));
  if (Watching(TFN_WATCH_COPIES) && object.family() == Object::kNode) NoteSubject(handle, true);
}

void OnRelease(tfn_handle handle) try {
  const Slot& slot = SlotOf(handle);
  if (IsReported(TFN_WATCH_RELEASES)) NoteRelease(slot);
  if ((slot.flags & kOfObject) != 0) return;  // it will be refused
  if (IsReported(TFN_WATCH_LEAKS)) ForgetHandle(handle);
  if (slot.object->family() == Object::kView) ForgetView(handle);
} catch (const Error&) {
  NoteFailedRelease(handle);
  throw;
}

void OnUse(tfn_handle message) noexcept { NoteSubject(message, false); }

constexpr Listener kListener{OnNewHandle, OnRelease,     ForgetHandle, OnUse,
                             NoteCopy,    NoteEndOfCall, Poison};

// Needs the findings' lock.
void CountWatchers(uint32_t flags, int change) {
  static std::array<int, kKinds> watchers;
  uint32_t wanted = 0;
  for (int bit = 0; bit < kKinds; ++bit) {
    if ((flags >> bit & 1U) != 0) watchers[bit] += change;
    if (watchers[bit] > 0) wanted |= 1U << bit;
  }
  if (listener == nullptr) listener = &kListener;
  reported_flags = wanted;
  // A payload must be writable again before it can be freed unseen.
  if (!IsReported(TFN_WATCH_FREED_READS)) EndStrayWrites();
  const bool follows_handles = IsReported(TFN_WATCH_RELEASES | TFN_WATCH_FREED_READS);
  watched = (wanted & ~uint32_t{TFN_WATCH_RELEASES}) | (follows_handles ? TFN_WATCH_LEAKS : 0);
}

class Watch {
 public:
  static constexpr const char* kName = "watch";

  explicit Watch(uint32_t flags) : flags_(flags) {
    if (Has(TFN_WATCH_LEAKS)) flags_ |= TFN_WATCH_RELEASES;
    const TableLock lock(findings_mutex);
    if (Has(TFN_WATCH_FREED_READS)) BeginFreedReads();
    if (Has(TFN_WATCH_COPIES)) BeginCopies();
    CountWatchers(flags_, 1);
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    {
      const TableLock lock(findings_mutex);
      CountWatchers(flags_, -1);
      if (!IsReported(TFN_WATCH_LEAKS)) EndLeaks();
      if (!IsReported(TFN_WATCH_RELEASES)) EndReleases();
      if (!Watching(TFN_WATCH_COPIES)) EndCopies();
    }
    if (Has(TFN_WATCH_FREED_READS)) EndFreedReads();
  }

  std::string Report() const {
    std::string report;
    const auto add = [&](const std::string& part) {
      absl::StrAppend(&report, report.empty() || part.empty() ? "" : "\n", part);
    };
    if (Has(TFN_WATCH_LEAKS)) add(ReportLeaks(since_));
    if (Has(TFN_WATCH_RELEASES)) add(ReportReleases(since_));
    if (const int64_t copied = Total(kCopiedBytes) - copied_before_;
        Has(TFN_WATCH_COPIES) && copied > 0)
      add(absl::StrCat(copied, " payload bytes were copied:", ReportCopies(since_)));
    if (Has(TFN_WATCH_FREED_READS)) add(ReportFreedReads(since_));
    if (Has(TFN_WATCH_FREED_READS)) add(ReportStrayWrites(since_));
    return report;
  }

 private:
  bool Has(uint32_t flag) const { return (flags_ & flag) != 0; }

  uint32_t flags_;
  uint64_t since_ = last_serial;
  int64_t copied_before_ = Total(kCopiedBytes);
};

// The kit's own objects are nobody's leak.
tfn_handle UnwatchedHandle(Object& object) {
  object.StopCounting();
  const tfn_handle handle = NewHandle(object);
  ForgetHandle(handle);
  return handle;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_watch_begin(uint32_t flags) {
  return Guarded([&] {
    if (flags == 0 || flags >> kKinds != 0)
      Fail(TFN_BAD_VALUE, flags, " is not a set of tfn_watch_flags");
    const auto watch = std::make_shared<Watch>(flags);
    return WithLock([&] { return UnwatchedHandle(*ResourceNode(watch)); });
  });
}

tfn_handle tfn_watch_report(tfn_handle watch) {
  return Guarded([&] {
    const absl::Cord report = Adopt(ResourceOf<Watch>(watch)->Report());
    return WithLock([&] { return UnwatchedHandle(*MakeRef<View>(report, false)); });
  });
}

tfn_result tfn_private_watching(void) { return reported_flags; }

tfn_result tfn_private_unwatch_handle(int64_t any_handle) {
  ForgetHandle(any_handle);
  return TFN_OK;
}

tfn_result tfn_private_show_handle(tfn_handle message) {
  return Locked([&] {
    Slot& slot = SlotOf(message);
    Readable(slot);
    slot.python_generation = GenerationOf(message);
    return TFN_OK;
  });
}

void tfn_private_place_call(uint64_t finding, const char* call, const char* place) try {
  const TableLock lock(findings_mutex);
  PlaceFree(finding, call, place);
  PlaceCopy(finding, call, place);
  PlaceView(finding, place);
} catch (const std::bad_alloc&) {
  return;  // the report then has no place
}
