#include "record_files/open_file.h"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/thread.h"

namespace tfn {

OpenFile::OpenFile(const char* path, int flags)
    : name_(absl::Utf8SafeCHexEscape(&Required(path, "path"))),
      descriptor_(static_cast<int>(TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666)))),
      opened_after_forks_(fork_count) {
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
