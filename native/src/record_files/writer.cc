// Writing a record file. Nothing is buffered, so nothing can be lost later.
#include <absl/strings/match.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <exception>

#include "base/crc32c.h"
#include "base/platform.h"
#include "ownership/resource.h"
#include "record_files/draft.h"
#include "record_files/open_file.h"
#include "records.h"

namespace tfn {
namespace {

class RecordWriter {
 public:
  static constexpr const char* kName = "record writer";

  explicit RecordWriter(const char* path)
      : file_(path, [this](const char* name) { return draft_.Open(name); }),
        size_(lseek(file_.descriptor(), 0, SEEK_END)) {}
  RecordWriter(const RecordWriter&) = delete;
  RecordWriter& operator=(const RecordWriter&) = delete;
  // A job that had no records leaves an empty file. One that failed before any leaves the old one.
  ~RecordWriter() {
    if (!has_failed_ && std::uncaught_exceptions() <= exceptions_at_start_) draft_.Publish();
    draft_.Discard();
  }

  void Write(std::string_view data) {
    uint64_t length = data.size();
    uint32_t length_crc = Masked(Crc32c({reinterpret_cast<const char*>(&length), sizeof length}));
    uint32_t data_crc = Masked(Crc32c(data));
    std::array<iovec, 4> parts{{{&length, sizeof length},
                                {&length_crc, sizeof length_crc},
                                {const_cast<char*>(data.data()), data.size()},
                                {&data_crc, sizeof data_crc}}};
    const auto turn = file_.TakeTurn();
    if (is_torn_) Fail(TFN_IO_FAILED, file_.name(), " ends in half a record, after a failed write");
    int64_t written = 0;
    while (parts.back().iov_len > 0) {
      auto count = platform::Retrying(
          [&] { return writev(file_.descriptor(), parts.data(), parts.size()); });
      if (count < 0) TakeBack(errno, written);
      written += count;
      for (iovec& part : parts) {
        const size_t done = std::min<size_t>(count, part.iov_len);
        part = {static_cast<char*>(part.iov_base) + done, part.iov_len - done};
        count -= static_cast<int64_t>(done);
      }
    }
    if (const int error = draft_.Publish(); error != 0) TakeBack(error, written);
    size_ += written;
  }

 private:
  [[noreturn]] void TakeBack(int error, int64_t written) {
    has_failed_ = true;
    is_torn_ = written > 0 &&
               platform::Retrying([&] { return ftruncate(file_.descriptor(), size_); }) != 0;
    file_.FailWith(error, "write");
  }

  Draft draft_;
  OpenFile file_;
  int64_t size_;
  int exceptions_at_start_ = std::uncaught_exceptions();
  bool has_failed_ = false, is_torn_ = false;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_records_create(const char* path) {
  return Guarded([&] {
    if (absl::EndsWithIgnoreCase(&Required(path, "path"), ".gz"))
      Fail(TFN_BAD_VALUE, "C and C++ write only plain record files, so a name cannot end in .gz");
    const auto writer = std::make_shared<RecordWriter>(path);
    return WithLock([&] { return NewHandle(*ResourceNode(writer)); });
  });
}

tfn_result tfn_records_write(tfn_handle writer, const void* data, size_t size) {
  return Guarded([&] {
    if (size > TFN_RECORD_MAX_SIZE)
      Fail(TFN_ENCODE_FAILED, size, " bytes are past the 2 GiB limit of a record");
    const char* bytes = size > 0 ? &Required(static_cast<const char*>(data), "data") : "";
    ResourceOf<RecordWriter>(writer)->Write({bytes, size});
    return TFN_OK;
  });
}
