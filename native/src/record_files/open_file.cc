#include "record_files/open_file.h"

#include <absl/strings/escaping.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/thread.h"

namespace tfn {
namespace {

bool HasUrlScheme(absl::string_view path) {
  const size_t end = path.find("://");
  return end != absl::string_view::npos && end > 1 && path.find('/') > end;
}

}  // namespace

OpenFile::OpenFile(const char* path, absl::FunctionRef<int(const char*)> open)
    : name_(absl::Utf8SafeCHexEscape(&Required(path, "path"))), opened_after_forks_(fork_count) {
  if (HasUrlScheme(path))
    Fail(TFN_BAD_VALUE, name_, " is a URL, and C and C++ take only local paths");
  descriptor_ = open(path);
  if (descriptor_ < 0) FailWith(errno, "open");
}

OpenFile::~OpenFile() { close(descriptor_); }

std::unique_lock<std::mutex> OpenFile::TakeTurn() {
  if (fork_count != opened_after_forks_)
    Fail(TFN_BAD_OWNERSHIP, name_, " was opened before a fork: open it again in this process");
  return std::unique_lock(turn_);
}

void OpenFile::FailWith(int error, absl::string_view action) const {
  Fail(TFN_IO_FAILED, "cannot ", action, " ", name_, ": ", std::generic_category().message(error));
}

}  // namespace tfn
