// Tells a file that is written over from one that only grows, as tfnative/_io/changes.py does.
#pragma once

#include <sys/stat.h>

#include <array>
#include <string_view>

namespace tfn {

class ChangeWatch {
 public:
  explicit ChangeWatch(int descriptor);

  // Call it after each read, with the bytes that it gave. Once false, it stays false.
  bool Accepts(std::string_view bytes);

 private:
  bool HasOnlyGrown(struct stat& now) const;

  int descriptor_;
  struct stat seen_{};
  bool is_intact_ = true;
  off_t position_ = 0;
  std::array<char, 4096> last_read_{};
  size_t last_size_ = 0;
};

}  // namespace tfn
