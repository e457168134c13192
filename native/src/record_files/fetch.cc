// Reading records by index. A file is open only during a call, so threads and forks share no
// descriptor. Only the kernel reads a mapping, so a file that shrinks cannot crash the reader.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/platform.h"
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

// Neighbouring records, which take one read.
struct FileStretch {
  const tfn_private_indexed_file* file;
  int64_t offset;
  int64_t size;
  size_t place;  // of its first pick
};

bool IsUnchanged(const tfn_private_indexed_file& file, const struct stat& status) {
  return status.st_size == file.size && platform::ModifiedAt(status) == file.modified;
}

class IndexedFile {
 public:
  // Without O_NONBLOCK, a pipe that has taken the file's place would be waited for.
  explicit IndexedFile(const tfn_private_indexed_file& file)
      : file_(file), descriptor_(platform::Retrying([&] {
          return open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        })) {}
  IndexedFile(const IndexedFile&) = delete;
  IndexedFile& operator=(const IndexedFile&) = delete;
  ~IndexedFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // These give 0, errno or TFN_FILE_CHANGED.
  int OpenFault() const { return descriptor_ < 0 ? errno : 0; }

  int Check() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) return errno;
    return IsUnchanged(file_, status) ? 0 : TFN_FILE_CHANGED;
  }

  int Read(char* target, int64_t offset, int64_t size) const {
    for (int64_t done = 0; done < size;) {
      const size_t wanted = std::min<size_t>(size - done, platform::kMostRead);
      const auto count = platform::Retrying(
          [&] { return pread(descriptor_, target + done, wanted, offset + done); });
      if (count <= 0) return count < 0 ? errno : TFN_FILE_CHANGED;
      done += count;
    }
    return 0;
  }

 private:
  const tfn_private_indexed_file& file_;
  int descriptor_;
};

void RequireNoFault(size_t place, int fault) {
  if (fault != 0) throw FetchFault{place, fault};
}

void ReadStretches(const std::vector<FileStretch>& stretches, char* target) {
  for (auto next = stretches.begin(); next != stretches.end();) {
    const tfn_private_indexed_file* indexed = next->file;
    const IndexedFile file(*indexed);
    const size_t place = next->place;
    RequireNoFault(place, file.OpenFault());
    int fault = 0;
    for (; fault == 0 && next != stretches.end() && next->file == indexed; target += next++->size)
      fault = file.Read(target, next->offset, next->size);
    RequireNoFault(place, file.Check());  // last, so that it sees a change during the reads
    RequireNoFault(place, fault);
  }
}

// Copies many stretches out of the mappings in one system call. Returns false if anything is amiss,
// or if the system has no such call.
bool GatherStretches(const std::vector<FileStretch>& stretches, char* target) {
  std::vector<iovec> sources;
  sources.reserve(stretches.size());
  for (const FileStretch& stretch : stretches) {
    if (stretch.file->mapped == nullptr) return false;
    const char* start = stretch.file->mapped + stretch.offset;
    __builtin_prefetch(start);
    __builtin_prefetch(start + stretch.size / 2);
    __builtin_prefetch(start + stretch.size - 1);
    sources.push_back({const_cast<char*>(start), static_cast<size_t>(stretch.size)});
  }
  for (size_t first = 0; first < sources.size(); first += IOV_MAX) {
    const size_t count = std::min<size_t>(IOV_MAX, sources.size() - first);
    iovec whole = {target, 0};
    for (size_t i = first; i < first + count; ++i) whole.iov_len += sources[i].iov_len;
    if (!platform::CopyMapped(&sources[first], count, whole)) return false;
    target += whole.iov_len;
  }
  // The check comes last, so that it sees a change during the copying.
  const tfn_private_indexed_file* checked = nullptr;
  for (const FileStretch& stretch : stretches) {
    if (stretch.file == std::exchange(checked, stretch.file)) continue;
    struct stat status{};
    if (stat(checked->path, &status) != 0 || !IsUnchanged(*checked, status)) return false;
  }
  return true;
}

class RecordFetcher {
 public:
  RecordFetcher(const tfn_private_record_index& index, const int64_t* picks, size_t count)
      : index_(index), filled_(count * sizeof(records::Slice)) {
    picks_.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      if (picks[i] < 0 || picks[i] >= index.record_count) Fail(TFN_BAD_INDEX, "no such record");
      __builtin_prefetch(index.splits + picks[i]);
      picks_.push_back({picks[i], i});
    }
    std::sort(picks_.begin(), picks_.end());
    size_t size = filled_;
    for (size_t i = 0; i < count; ++i) size += IsRepeat(i) ? 0 : SizeOf(picks_[i].record);
    bytes_.resize(size);
  }

  std::string Fetch() {
    const std::vector<FileStretch> stretches = Stretches();
    const bool are_small = bytes_.size() - filled_ <= stretches.size() * TFN_SMALL_RECORD;
    if (!are_small || !GatherStretches(stretches, &bytes_[filled_]))
      ReadStretches(stretches, &bytes_[filled_]);
    for (size_t i = 0; i < picks_.size(); ++i) Place(i);
    return std::move(bytes_);
  }

 private:
  bool IsRepeat(size_t i) const { return i > 0 && picks_[i].record == picks_[i - 1].record; }
  int64_t SizeOf(int64_t record) const { return index_.splits[record + 1] - index_.splits[record]; }

  std::vector<FileStretch> Stretches() const {
    std::vector<FileStretch> stretches;
    stretches.reserve(picks_.size());
    const tfn_private_indexed_file* end = index_.files + index_.file_count;
    const tfn_private_indexed_file* following = index_.files;
    for (size_t i = 0; i < picks_.size(); ++i) {
      if (IsRepeat(i)) continue;
      const int64_t record = picks_[i].record;
      const auto has_begun = [&](const auto& file) { return file.first_record <= record; };
      if (following != end && has_begun(*following)) {
        following = std::partition_point(following, end, has_begun);
      } else if (record == picks_[i - 1].record + 1) {
        stretches.back().size += SizeOf(record);
        continue;
      }
      const tfn_private_indexed_file* file = following - 1;
      const int64_t offset = index_.splits[record] - index_.splits[file->first_record];
      stretches.push_back({file, offset, SizeOf(record), picks_[i].place});
    }
    return stretches;
  }

  void Place(size_t i) {
    const int64_t size = SizeOf(picks_[i].record);
    if (!IsRepeat(i)) {
      const bool is_sound = records::IsSoundRecord(std::string_view(bytes_).substr(filled_, size));
      RequireNoFault(picks_[i].place, is_sound ? 0 : TFN_RECORD_DAMAGED);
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
    *run = {nullptr, nullptr, count, count, nullptr, 0};
    try {
      bytes = RecordFetcher(*index, picks, count).Fetch();
    } catch (const FetchFault& fault) {
      run->done = fault.place;
      run->fetch_fault = fault.code;
    }
    return WithLock([&] {
      const auto view = MakeRef<View>(Adopt(std::move(bytes)), false);
      run->data = static_cast<const char*>(view->span().data);
      run->records = static_cast<const records::Slice*>(view->span().data);
      return NewHandle(*view);
    });
  });
}
