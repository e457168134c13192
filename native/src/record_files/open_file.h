// A file that C or C++ has open.
#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>
#include <string>

#include "base/error.h"

namespace tfn {

// Threads take turns at a file or a stream. A forked child is refused: it shares the position, and
// may never get a turn.
class Turns {
 public:
  Turns();
  std::unique_lock<std::mutex> Take(absl::string_view name);

 private:
  uint32_t made_after_forks_;
  std::mutex turn_;
};

int OpenToRead(const char* path);

class OpenFile {
 public:
  // `open` gives a descriptor for the path, or -1 and errno.
  OpenFile(const char* path, absl::FunctionRef<int(const char*)> open);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  int descriptor() const { return descriptor_; }
  // As it is safe to print.
  const std::string& name() const { return name_; }
  std::unique_lock<std::mutex> TakeTurn() { return turns_.Take(name_); }
  [[noreturn]] void FailWith(int error, absl::string_view action) const;

 private:
  std::string name_;
  int descriptor_ = -1;
  Turns turns_;
};

}  // namespace tfn
