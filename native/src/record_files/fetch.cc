// Reading records by index. A file is open only during a call, and is read, not mapped: so there is
// nothing to share between threads or forks, and a file that shrinks cannot crash the reader.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "ownership/handle.h"
#include "ownership/view.h"
#include "records/framing.h"

namespace tfn {
namespace {

struct RecordPick {
  int64_t record;
  size_t place;  // among the picks

  bool operator<(const RecordPick& other) const { return record < other.record; }
};

struct FetchFault {
  size_t place;
  int64_t code;
};

class IndexedFile {
 public:
  // Without O_NONBLOCK, a pipe that has taken the file's place would be waited for.
  explicit IndexedFile(const tfn_private_indexed_file& file)
      : file_(file),
        descriptor_(static_cast<int>(
            TEMP_FAILURE_RETRY(open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)))) {}
  IndexedFile(const IndexedFile&) = delete;
  IndexedFile& operator=(const IndexedFile&) = delete;
  ~IndexedFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // These give 0, errno or TFN_FILE_CHANGED.
  int Check() const {
    struct stat status{};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) return errno;
    const int64_t modified = status.st_mtim.tv_sec * int64_t{1000000000} + status.st_mtim.tv_nsec;
    return status.st_size == file_.size && modified == file_.modified ? 0 : TFN_FILE_CHANGED;
  }

  int Read(char* target, int64_t offset, int64_t size) const {
    for (int64_t done = 0; done < size;) {
      const auto count =
          TEMP_FAILURE_RETRY(pread(descriptor_, target + done, size - done, offset + done));
      if (count <= 0) return count < 0 ? errno : TFN_FILE_CHANGED;
      done += count;
    }
    return 0;
  }

 private:
  const tfn_private_indexed_file& file_;
  int descriptor_;
};

class RecordFetcher {
 public:
  RecordFetcher(const tfn_private_record_index& index, const int64_t* picks, size_t count)
      : index_(index), filled_(count * sizeof(records::Slice)) {
    picks_.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      if (picks[i] < 0 || picks[i] >= index.record_count) Fail(TFN_BAD_INDEX, "no such record");
      picks_.push_back({picks[i], i});
    }
    std::sort(picks_.begin(), picks_.end());
    size_t size = filled_;
    for (size_t i = 0; i < count; ++i) size += IsRepeat(i) ? 0 : SizeOf(picks_[i].record);
    bytes_.resize(size);
  }

  std::string Fetch() {
    const tfn_private_indexed_file* files_end = index_.files + index_.file_count;
    for (size_t next = 0; next < picks_.size();) {
      const auto* following = std::partition_point(index_.files, files_end, [&](const auto& file) {
        return file.first_record <= picks_[next].record;
      });
      const int64_t end = following == files_end ? index_.record_count : following->first_record;
      next = FetchFrom(following[-1], next, end);
    }
    return std::move(bytes_);
  }

 private:
  bool IsRepeat(size_t i) const { return i > 0 && picks_[i].record == picks_[i - 1].record; }
  int64_t SizeOf(int64_t record) const { return index_.splits[record + 1] - index_.splits[record]; }

  void Require(size_t i, int fault) const {
    if (fault != 0) throw FetchFault{picks_[i].place, fault};
  }

  // Fetches the picks from `next` on that lie before the record `end`. Neighbours take one read.
  size_t FetchFrom(const tfn_private_indexed_file& indexed, size_t next, int64_t end) {
    const IndexedFile file(indexed);
    Require(next, file.Check());
    const auto is_here = [&](size_t i) { return i < picks_.size() && picks_[i].record < end; };
    while (is_here(next)) {
      size_t stop = next + 1;
      while (is_here(stop) && picks_[stop].record - picks_[stop - 1].record <= 1) ++stop;
      const int64_t start = index_.splits[picks_[next].record];
      const int64_t size = index_.splits[picks_[stop - 1].record + 1] - start;
      Require(next, file.Read(&bytes_[filled_], start - index_.splits[indexed.first_record], size));
      for (; next < stop; ++next) Place(next);
    }
    return next;
  }

  void Place(size_t i) {
    const int64_t size = SizeOf(picks_[i].record);
    if (!IsRepeat(i)) {
      const bool is_sound = records::IsSoundRecord(std::string_view(bytes_).substr(filled_, size));
      Require(i, is_sound ? 0 : TFN_RECORD_DAMAGED);
      filled_ += size;
    }
    const records::Slice slice = {static_cast<int64_t>(filled_) - size + TFN_RECORD_HEADER_SIZE,
                                  size - TFN_RECORD_HEADER_SIZE - TFN_RECORD_FOOTER_SIZE};
    std::memcpy(&bytes_[picks_[i].place * sizeof slice], &slice, sizeof slice);
  }

  const tfn_private_record_index& index_;
  std::vector<RecordPick> picks_;
  std::string bytes_;
  size_t filled_;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_fetch_records(const tfn_private_record_index* index, const int64_t* picks,
                                     size_t count, tfn_private_run* run) {
  return Guarded([&] {
    std::string bytes;
    *run = {nullptr, nullptr, count, count, nullptr};
    try {
      bytes = RecordFetcher(*index, picks, count).Fetch();
    } catch (const FetchFault& fault) {
      run->done = fault.place;
      bytes.assign(reinterpret_cast<const char*>(&fault.code), sizeof fault.code);
    }
    return WithLock([&] {
      const auto view = MakeRef<View>(Adopt(std::move(bytes)), false);
      run->data = static_cast<const char*>(view->span().data);
      run->records = static_cast<const records::Slice*>(view->span().data);
      return NewHandle(*view);
    });
  });
}
