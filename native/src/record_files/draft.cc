#include "record_files/draft.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "base/crc32c.h"
#include "base/platform.h"

namespace tfn {
namespace {

constexpr int kAppending = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;

bool IsNameOf(const std::string& path, int descriptor) {
  struct stat named{}, opened{};
  return lstat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

void RemoveIfOrphaned(const std::string& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && IsNameOf(path, descriptor)) unlink(path.c_str());
  close(descriptor);
}

}  // namespace

int Draft::Open(const char* path) {
  struct stat old{};
  char real[PATH_MAX];
  // A name such as /dev/stdout stands for a stream, even where that leads to a file.
  const bool is_stream = absl::StartsWith(path, "/dev/std") || absl::StartsWith(path, "/dev/fd/") ||
                         absl::StartsWith(path, "/proc/self/fd/");
  if (is_stream) return platform::Retrying([&] { return open(path, kAppending, 0666); });
  const bool replaces = stat(path, &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0 &&
                        access(path, W_OK) == 0 && realpath(path, real) != nullptr;
  if (!replaces) return platform::Retrying([&] { return open(path, kAppending | O_TRUNC, 0666); });
  target_ = real;
  const size_t name = target_.rfind('/') + 1;
  const std::string stem =
      absl::StrCat(target_.substr(0, name), ".tfnative-",
                   absl::Hex(Crc32c(target_.substr(name)), absl::kZeroPad8), "-");
  const mode_t mode = old.st_mode & 07777;
  for (int slot = 0;; ++slot) {
    path_ = absl::StrCat(stem, slot, ".tmp");
    RemoveIfOrphaned(path_);
    const int descriptor = open(path_.c_str(), kAppending | O_EXCL, mode);
    if (descriptor < 0) {
      if (errno == EEXIST || errno == EINTR) continue;
      return -1;
    }
    // Not every file system has locks. Another writer may have taken the new file for an orphan.
    const bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && IsNameOf(path_, descriptor)) {
      std::ignore = fchown(descriptor, old.st_uid, old.st_gid);  // only root may give a file away
      fchmod(descriptor, mode);
      opener_ = getpid();
      return descriptor_ = descriptor;
    }
    close(descriptor);
  }
}

bool Draft::IsPending() const { return descriptor_ >= 0 && opener_ == getpid(); }

int Draft::Publish() {
  if (!IsPending()) return 0;
  if (!IsNameOf(path_, descriptor_)) return ENOENT;
  if (!platform::SyncFile(descriptor_) || rename(path_.c_str(), target_.c_str()) != 0) return errno;
  flock(descriptor_, LOCK_UN);
  descriptor_ = -1;
  return 0;
}

void Draft::Discard() {
  if (IsPending() && IsNameOf(path_, descriptor_)) unlink(path_.c_str());
  descriptor_ = -1;
}

}  // namespace tfn
