// What the three kinds of watch share. Each finding has a serial number, and a watch reports those
// that came after it began. A report is empty if there are none.
#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "base/object.h"
#include "watch/trace.h"

namespace tfn {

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

void NoteHandle(tfn_handle handle, const Object& object) noexcept;
void ForgetHandle(tfn_handle handle) noexcept;
std::string ReportLeaks(uint64_t since);
void EndLeaks();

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

}  // namespace tfn
