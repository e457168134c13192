// What the kinds of watch share. Each finding has a serial number, and a watch reports those
// that came after it began. A report is empty if there are none.
#pragma once

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <string>
#include <vector>

#include "ownership/slots.h"
#include "watch/trace.h"

namespace tfn {

class View;

// The flags of all open watches, as they were asked for.
inline std::atomic<uint32_t> reported_flags{0};
inline bool IsReported(uint32_t flags) { return (reported_flags & flags) != 0; }

// Guards the findings of every kind.
inline Mutex findings_mutex;
inline std::atomic<uint64_t> last_serial{0};
// The same for all findings of one call from Python, whose binding then says where that was.
inline uint64_t SerialOfCall() {
  tfn_private_caller* caller = ThisThread().caller;
  if (caller == nullptr) return ++last_serial;
  return caller->finding != 0 ? caller->finding : caller->finding = ++last_serial;
}

// Each costs a run of addr2line.
constexpr size_t kMostPlacesShown = 20;

inline std::string Times(size_t count) {
  return count > 1 ? absl::StrCat(" (", count, " times)") : "";
}

// The lines of a report, with each that repeats given once.
inline std::string Listed(const std::vector<std::string>& lines) {
  std::string text;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (std::find(lines.begin(), line, *line) != line) continue;
    absl::StrAppend(&text, "\n  ", *line, Times(std::count(line, lines.end(), *line)));
  }
  return text;
}

std::string KindOf(const Object& object);
// Tells apart the handles of one slot, and is never zero.
inline uint32_t GenerationOf(tfn_handle handle) {
  return static_cast<uint32_t>(handle >> slot_table::kIndexBits) | 1U << 31U;
}

void NoteHandle(tfn_handle handle, const Object& object) noexcept;
void ForgetHandle(tfn_handle handle) noexcept;
std::string ReportLeaks(uint64_t since);
void EndLeaks();

void NoteRelease(const Slot& slot) noexcept;
void NoteFailedRelease(tfn_handle handle) noexcept;
std::string ReportReleases(uint64_t since);
void EndReleases();

void NoteSubject(tfn_handle message, bool is_result) noexcept;
void NoteCopy(size_t bytes, const char* field) noexcept;
void NoteEndOfCall(const char* function) noexcept;
void PlaceCopy(uint64_t serial, const char* call, const char* place);
void BeginCopies();
std::string ReportCopies(uint64_t since);
void EndCopies();

void Poison(const FreedPayload& payload) noexcept;
void PlaceFree(uint64_t serial, const char* call, const char* place);
void BeginFreedReads();
std::string ReportFreedReads(uint64_t since);
// Use it outside any call, and with no lock held.
void EndFreedReads();

void NoteView(tfn_handle handle, const View& view) noexcept;
void ForgetView(tfn_handle handle) noexcept;
void ForgetPayload(const char* data) noexcept;
// For the signal handler. Returns whether the write can now go ahead.
bool CatchStrayWrite(const void* address) noexcept;
void PlaceView(uint64_t serial, const char* place);
std::string ReportStrayWrites(uint64_t since);
void EndStrayWrites();

}  // namespace tfn
