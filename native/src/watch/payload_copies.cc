// The calls that copied payloads during a watch.
#include <absl/base/no_destructor.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <map>
#include <new>
#include <tuple>
#include <vector>

#include "ownership/handle.h"
#include "values/payload_places.h"
#include "values/value.h"
#include "watch/findings.h"

namespace tfn {
namespace {

// Describing one walks its message.
constexpr int kMostDescribed = 100;
constexpr size_t kMostPaths = 3;

// What the call under way on this thread has copied, and the message that it used last.
struct Pending {
  tfn_handle subject;
  size_t bytes, last_bytes;
  int count;
  const char* field;
};
thread_local Pending pending_copies;

struct Copy {
  size_t bytes;
  std::string field, call, place;
  Trace trace;
};

absl::NoDestructor<std::map<uint64_t, Copy>> copies_by_serial;
std::atomic<int> room_for_copies{0};

std::string StepTo(const Place& place) {
  const Field& field = place.field;
  if (field.cardinality == TFN_SINGULAR) return absl::StrCat(".", field.name);
  if (field.map == nullptr || field.key->cpp_type() != Descriptor::CPPTYPE_STRING)
    return absl::StrCat(".", field.name, "[", place.key.number, "]");
  return absl::StrCat(".", field.name, "[\"",
                      absl::Utf8SafeCHexEscape(place.key.text.substr(0, 80)), "\"]");
}

std::string PathTo(const Node& node) {
  if (node.field == nullptr) return node.name();
  std::string path = PathTo(*node.parent);
  ForEachChild(*node.parent->type, *node.parent->message,
               [&](const Place& place, const proto::Message& child) {
                 if (&child == node.message) path += StepTo(place);
               });
  return path;
}

// The payloads beneath a message, all of them or only those of one size.
struct PayloadPaths {
  void Find(const Type& type, const proto::Message& message, const std::string& path) {
    ForEachPayload(type, message, [&](const Place& place, const absl::Cord& payload) {
      if ((wanted_size == 0 || payload.size() == wanted_size) && ++count <= kMostPaths)
        first.push_back(path + StepTo(place));
    });
    ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
      if (place.field.child->reaches_payload) Find(*place.field.child, child, path + StepTo(place));
    });
  }

  size_t wanted_size;
  size_t count = 0;
  std::vector<std::string> first;
};

std::string FieldsOf(const Pending& copied) try {
  return WithLock([&] {
    const Node& node = Readable(copied.subject);
    NoteContents(node);
    const std::string path = PathTo(node);
    if (node.type->name == "TensorProto") return absl::StrCat(path, ".", copied.field);
    for (const size_t size : {copied.count == 1 ? copied.last_bytes : 0, size_t{0}}) {
      PayloadPaths found{size, 0, {}};
      found.Find(*node.type, *node.message, path);
      if (found.count > kMostPaths)
        found.first.push_back(absl::StrCat("and ", found.count - kMostPaths, " more"));
      if (found.count > 0) return absl::StrJoin(found.first, ", ");
    }
    return absl::StrCat(copied.field, " in ", path);
  });
} catch (const Error&) {  // it used no message, or has ended it
  return absl::StrCat("TensorProto.", copied.field);
}

}  // namespace

void NoteSubject(tfn_handle message, bool is_result) noexcept {
  if (!is_result || pending_copies.subject == 0) pending_copies.subject = message;
}

void NoteCopy(size_t bytes, const char* field) noexcept {
  pending_copies = {pending_copies.subject, pending_copies.bytes + bytes, bytes,
                    pending_copies.count + 1, field};
}

void NoteEndOfCall(const char* function) noexcept try {
  const Pending copied = std::exchange(pending_copies, {});
  if (copied.count == 0 || room_for_copies <= 0) return;
  --room_for_copies;
  Copy copy{copied.bytes, FieldsOf(copied), absl::StrCat(function, "()"), "", Trace::OfCaller()};
  pending_copies = {};
  const uint64_t serial = SerialOfCall();
  const TableLock lock(findings_mutex);
  if (Watching(TFN_WATCH_COPIES)) copies_by_serial->emplace(serial, std::move(copy));
} catch (const std::bad_alloc&) {
  return;  // it is still counted
}

void PlaceCopy(uint64_t serial, const char* call, const char* place) {
  const auto found = copies_by_serial->find(serial);
  if (found == copies_by_serial->end()) return;
  std::string& known = found->second.call;
  // An accessor, a constructor or a subscript has no frame to be named by.
  const bool is_content = absl::StrContains(found->second.field, "tensor_content");
  if (call != nullptr) {
    known = absl::StrCat(call, "()");
  } else if (absl::StrContains(known, "_get")) {
    known = is_content ? "tensor_content()" : "a getter, a subscript or a loop";
  } else {
    known = is_content && known == "tfn_set()" ? "set_tensor_content()"
                                               : "an assignment or a constructor";
  }
  found->second.place = place;
}

void BeginCopies() { room_for_copies = kMostDescribed; }

std::string ReportCopies(uint64_t since) {
  std::vector<Copy> copies;
  {
    const TableLock lock(findings_mutex);
    for (auto next = copies_by_serial->upper_bound(since); next != copies_by_serial->end(); ++next)
      copies.push_back(next->second);
  }
  Origins origins;
  std::vector<std::string> lines;
  for (Copy& copy : copies) {
    if (copy.place.empty()) {
      const Origin& origin = origins.Of(copy.trace);
      copy.place = origin.place;
      if (!origin.call.empty()) copy.call = origin.call;
    }
    lines.push_back(
        absl::StrCat(copy.bytes, " bytes of ", copy.field, ", by ", copy.call, " at ", copy.place));
  }
  std::string report = Listed(lines);
  if (room_for_copies <= 0) absl::StrAppend(&report, "\n  and any after these ", copies.size());
  return report;
}

void EndCopies() { copies_by_serial->clear(); }

}  // namespace tfn
