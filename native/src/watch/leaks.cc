// The handles that were made during a watch, and are not released yet.
#include <absl/base/no_destructor.h>

#include <map>
#include <new>

#include "ownership/node.h"
#include "watch/findings.h"

namespace tfn {
namespace {

struct Made {
  uint64_t serial;
  std::string kind;
  Trace trace;
};

absl::NoDestructor<std::map<tfn_handle, Made>> unreleased;

}  // namespace

std::string KindOf(const Object& object) {
  if (object.family() == Object::kNode) return static_cast<const Node&>(object).name();
  return object.family() == Object::kView ? "view" : "loan";
}

void NoteHandle(tfn_handle handle, const Object& object) noexcept try {
  Made made{++last_serial, KindOf(object), Trace::OfCaller()};
  const TableLock lock(findings_mutex);
  if (IsReported(TFN_WATCH_LEAKS)) unreleased->emplace(handle, std::move(made));
} catch (const std::bad_alloc&) {
  return;  // making a handle must not fail here
}

void ForgetHandle(tfn_handle handle) noexcept {
  const TableLock lock(findings_mutex);
  unreleased->erase(handle);
}

std::string ReportLeaks(uint64_t since) {
  std::map<std::pair<std::string, Trace>, size_t> by_trace;
  size_t total = 0;
  {
    const TableLock lock(findings_mutex);
    for (const auto& [handle, made] : *unreleased) {
      if (made.serial <= since) continue;
      ++by_trace[{made.kind, made.trace}];
      ++total;
    }
  }
  if (total == 0) return "";
  std::map<std::string, size_t> lines;
  size_t shown = 0;
  for (const auto& [leak, count] : by_trace) {
    const std::string place =
        ++shown <= kMostPlacesShown ? OriginOf(leak.second).place : "other places";
    lines[absl::StrCat(leak.first, " made at ", place)] += count;
  }
  std::string report = absl::StrCat(total, " native object", total > 1 ? "s" : "", " leaked:");
  for (const auto& [line, count] : lines) absl::StrAppend(&report, "\n  ", line, Times(count));
  return report;
}

void EndLeaks() { unreleased->clear(); }

}  // namespace tfn
