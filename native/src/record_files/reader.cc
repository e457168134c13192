// Reading a record file or stream one record at a time.
#include <absl/strings/match.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/platform.h"
#include "ownership/resource.h"
#include "ownership/view.h"
#include "record_files/change_watch.h"
#include "record_files/open_file.h"
#include "records/framing.h"

namespace tfn {
namespace {

constexpr size_t kReadSize = 64 << 10;

class RecordInput {
 public:
  virtual ~RecordInput() = default;
  virtual absl::string_view name() const = 0;
  virtual std::unique_lock<std::mutex> TakeTurn() = 0;
  // Gives 0 at the end. The record under way lacks `missing` bytes.
  virtual size_t Read(char* buffer, size_t room, size_t missing) = 0;
};

class FileInput final : public RecordInput {
 public:
  explicit FileInput(const char* path) : file_(path, OpenToRead), changes_(file_.descriptor()) {}

  absl::string_view name() const override { return file_.name(); }
  std::unique_lock<std::mutex> TakeTurn() override { return file_.TakeTurn(); }
  size_t Read(char* buffer, size_t room, size_t) override {
    room = std::min(room, platform::kMostRead);
    const auto count = platform::Retrying([&] { return read(file_.descriptor(), buffer, room); });
    if (count < 0) file_.FailWith(errno, "read");
    if (!changes_.Accepts({buffer, static_cast<size_t>(count)}))
      Fail(TFN_IO_FAILED, name(), " has changed since it was opened: open it again");
    return count;
  }

 private:
  OpenFile file_;
  ChangeWatch changes_;
};

// It never reads ahead, because a stream may wait until it has all that it was asked for.
class StreamInput final : public RecordInput {
 public:
  using Reader = int64_t (*)(void* context, void* buffer, size_t size);
  struct Release {
    void operator()(void*) const {
      if (release != nullptr) RunUnlocked(release, context);
    }
    void (*release)(void* context);
    void* context;
  };
  // The context may be null, so this points at something else.
  using Owner = std::unique_ptr<void, Release>;

  StreamInput(Reader read, Owner owner) : read_(read), owner_(std::move(owner)) {}

  absl::string_view name() const override { return "the stream"; }
  std::unique_lock<std::mutex> TakeTurn() override { return turns_.Take(name()); }
  size_t Read(char* buffer, size_t room, size_t missing) override {
    const size_t wanted = std::min(room, missing);
    const Callback callback;
    const int64_t count = read_(owner_.get_deleter().context, buffer, wanted);
    if (count < 0) Fail(TFN_IO_FAILED, "cannot read the stream");
    if (static_cast<size_t>(count) > wanted)
      Fail(TFN_BAD_VALUE, "`read` was asked for ", wanted, " bytes, and claims ", count);
    return count;
  }

 private:
  Reader read_;
  Owner owner_;
  Turns turns_;
};

// A failed read consumes nothing, so a file that is still growing can be tried again.
class RecordReader {
 public:
  static constexpr const char* kName = "record reader";

  explicit RecordReader(std::unique_ptr<RecordInput> input) : input_(std::move(input)) {}

  tfn_handle Next() {
    const auto turn = input_->TakeTurn();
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
    const size_t count =
        input_->Read(buffer_.get() + end_, capacity_ - end_, needed - Unread().size());
    end_ += count;
    return count > 0;
  }

  [[noreturn]] void FailDamaged(int32_t reason) const {
    const absl::string_view start(Unread().data(), Unread().size());
    if (count_ == 0 && reason == TFN_SCAN_BAD_LENGTH) {
      const auto byte = [&](int index) { return static_cast<uint8_t>(start[index]); };
      const bool is_zlib = byte(0) == 0x78 && (byte(0) * 256 + byte(1)) % 31 == 0;
      if (is_zlib || absl::StartsWith(start, "\x1f\x8b")) {
        Fail(TFN_DECODE_FAILED, input_->name(), " is compressed with ", is_zlib ? "zlib" : "gzip",
             ", and C and C++ read only plain record files: inflate it first, or through a pipe");
      }
      Fail(TFN_DECODE_FAILED, input_->name(),
           " is not a record file, or its first header is damaged");
    }
    Fail(TFN_DECODE_FAILED, input_->name(), ": record ", count_, " at byte ", offset_,
         reason == TFN_SCAN_INCOMPLETE   ? " is cut off"
         : reason == TFN_SCAN_BAD_LENGTH ? " has a length that fails its CRC"
         : reason == TFN_SCAN_TOO_LONG   ? " is past the limit of 2 GiB"
                                         : " has data that fails its CRC");
  }

  std::unique_ptr<RecordInput> input_;
  std::shared_ptr<char[]> buffer_;
  size_t start_ = 0, end_ = 0, capacity_ = 0;
  uint64_t count_ = 0, offset_ = 0;  // of the next record
};

tfn_handle NewReader(std::unique_ptr<RecordInput> input) {
  const auto reader = std::make_shared<RecordReader>(std::move(input));
  return WithLock([&] { return NewHandle(*ResourceNode(reader)); });
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_records_open(const char* path) {
  return Guarded([&] { return NewReader(std::make_unique<FileInput>(path)); });
}

tfn_handle tfn_records_open_stream(int64_t (*read)(void* context, void* buffer, size_t size),
                                   void (*release)(void* context), void* context) {
  static char present;
  StreamInput::Owner owner(&present, {release, context});
  return Guarded([&] {
    Required(read, "read");
    return NewReader(std::make_unique<StreamInput>(read, std::move(owner)));
  });
}

tfn_handle tfn_records_read(tfn_handle reader) {
  return Guarded([&] { return ResourceOf<RecordReader>(reader)->Next(); });
}
