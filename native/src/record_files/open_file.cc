#include "record_files/open_file.h"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/platform.h"
#include "base/thread.h"

namespace tfn {
namespace {

bool HasUrlScheme(absl::string_view path) {
  const size_t end = path.find("://");
  return end != absl::string_view::npos && end > 1 && path.find('/') > end;
}

}  // namespace

Turns::Turns() : made_after_forks_(fork_count) {}

std::unique_lock<std::mutex> Turns::Take(absl::string_view name) {
  if (fork_count != made_after_forks_)
    Fail(TFN_BAD_OWNERSHIP, name, " was opened before a fork: open it again in this process");
  return std::unique_lock(turn_);
}

int OpenToRead(const char* path) {
  return platform::Retrying([&] { return open(path, O_RDONLY | O_CLOEXEC); });
}

OpenFile::OpenFile(const char* path, absl::FunctionRef<int(const char*)> open)
    : name_(absl::Utf8SafeCHexEscape(&Required(path, "path"))) {
  if (HasUrlScheme(path))
    Fail(TFN_BAD_VALUE, name_, " is a URL, and C and C++ take only local paths");
  descriptor_ = open(path);
  if (descriptor_ < 0) FailWith(errno, "open");
}

OpenFile::~OpenFile() { close(descriptor_); }

void OpenFile::FailWith(int error, absl::string_view action) const {
  Fail(TFN_IO_FAILED, "cannot ", action, " ", name_, ": ", std::generic_category().message(error));
}

}  // namespace tfn
