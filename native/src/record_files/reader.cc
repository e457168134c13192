// Reading a record file one record at a time.
#include <absl/strings/match.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "ownership/resource.h"
#include "ownership/view.h"
#include "record_files/change_watch.h"
#include "record_files/open_file.h"
#include "records/framing.h"

namespace tfn {
namespace {

constexpr size_t kReadSize = 64 << 10;

// A failed read consumes nothing, so a file that is still growing can be tried again.
class RecordReader {
 public:
  static constexpr const char* kName = "record reader";

  explicit RecordReader(const char* path)
      : file_(path,
              [](const char* name) {
                return static_cast<int>(TEMP_FAILURE_RETRY(open(name, O_RDONLY | O_CLOEXEC)));
              }),
        changes_(file_.descriptor()) {}

  tfn_handle Next() {
    const auto turn = file_.TakeTurn();
    records::Slice record{};
    tfn_private_scan_stop stop{};
    while (records::ScanRecords(Unread(), 0, &record, 1, stop) == 0) {
      if (stop.reason != TFN_SCAN_INCOMPLETE) FailDamaged(stop.reason);
      if (ReadMore(stop.needed)) continue;
      if (Unread().empty()) return 0;
      FailDamaged(stop.reason);
    }
    const absl::string_view bytes(Unread().data() + record.start, record.size);
    // A long record shares the buffer, which then has little else in it.
    absl::Cord payload = bytes.size() < kReadSize
                             ? Adopt(std::string(bytes))
                             : absl::MakeCordFromExternal(bytes, [kept = buffer_] {});
    const tfn_handle view =
        WithLock([&] { return NewHandle(*MakeRef<View>(std::move(payload), false)); });
    start_ += stop.position;
    offset_ += stop.position;
    ++count_;
    return view;
  }

 private:
  std::string_view Unread() const { return {buffer_.get() + start_, end_ - start_}; }

  // The buffer at most doubles, so a length that the file does not back takes no memory.
  bool ReadMore(size_t needed) {
    if (end_ == capacity_) {
      const std::string_view unread = Unread();
      const size_t capacity = std::max(kReadSize, std::min(needed, 2 * unread.size()));
      std::shared_ptr<char[]> buffer(new char[capacity]);
      end_ = unread.copy(buffer.get(), unread.size());
      start_ = 0;
      capacity_ = capacity;
      buffer_ = std::move(buffer);
    }
    const auto count =
        TEMP_FAILURE_RETRY(read(file_.descriptor(), buffer_.get() + end_, capacity_ - end_));
    if (count < 0) file_.FailWith(errno, "read");
    if (!changes_.Accepts({buffer_.get() + end_, static_cast<size_t>(count)}))
      Fail(TFN_IO_FAILED, file_.name(), " has changed since it was opened: open it again");
    end_ += count;
    return count > 0;
  }

  [[noreturn]] void FailDamaged(int32_t reason) const {
    const absl::string_view start(Unread().data(), Unread().size());
    if (count_ == 0 && reason == TFN_SCAN_BAD_LENGTH) {
      const auto byte = [&](int index) { return static_cast<uint8_t>(start[index]); };
      const bool is_zlib = byte(0) == 0x78 && (byte(0) * 256 + byte(1)) % 31 == 0;
      if (is_zlib || absl::StartsWith(start, "\x1f\x8b")) {
        Fail(TFN_DECODE_FAILED, file_.name(), " is compressed with ", is_zlib ? "zlib" : "gzip",
             ", and C and C++ read only plain record files: inflate it first, or through a pipe");
      }
      Fail(TFN_DECODE_FAILED, file_.name(),
           " is not a record file, or its first header is damaged");
    }
    Fail(TFN_DECODE_FAILED, file_.name(), ": record ", count_, " at byte ", offset_,
         reason == TFN_SCAN_INCOMPLETE   ? " is cut off"
         : reason == TFN_SCAN_BAD_LENGTH ? " has a length that fails its CRC"
         : reason == TFN_SCAN_TOO_LONG   ? " is past the limit of 2 GiB"
                                         : " has data that fails its CRC");
  }

  OpenFile file_;
  ChangeWatch changes_;
  std::shared_ptr<char[]> buffer_;
  size_t start_ = 0, end_ = 0, capacity_ = 0;
  uint64_t count_ = 0, offset_ = 0;  // of the next record
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_records_open(const char* path) {
  return Guarded([&] {
    const auto reader = std::make_shared<RecordReader>(path);
    return WithLock([&] { return NewHandle(*ResourceNode(reader)); });
  });
}

tfn_handle tfn_records_read(tfn_handle reader) {
  return Guarded([&] { return ResourceOf<RecordReader>(reader)->Next(); });
}
