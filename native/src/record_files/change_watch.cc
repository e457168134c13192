#include "record_files/change_watch.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "base/platform.h"

namespace tfn {

ChangeWatch::ChangeWatch(int descriptor) : descriptor_(descriptor) { fstat(descriptor, &seen_); }

bool ChangeWatch::HasOnlyGrown(struct stat& now) const {
  if (now.st_size == seen_.st_size) {  // an append sets the time before the size
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    fstat(descriptor_, &now);
  }
  decltype(last_read_) again{};
  const auto size = static_cast<off_t>(last_size_);
  return now.st_size > seen_.st_size &&
         pread(descriptor_, again.data(), last_size_, position_ - size) == size &&
         std::memcmp(again.data(), last_read_.data(), last_size_) == 0;
}

bool ChangeWatch::Accepts(std::string_view bytes) {
  struct stat now{};
  if (!is_intact_ || !S_ISREG(seen_.st_mode) || fstat(descriptor_, &now) != 0) return is_intact_;
  const bool is_modified = platform::ModifiedAt(now) != platform::ModifiedAt(seen_);
  if (is_modified || now.st_size != seen_.st_size) is_intact_ = HasOnlyGrown(now);
  seen_ = now;
  if (!bytes.empty()) {
    last_size_ = std::min(bytes.size(), last_read_.size());
    bytes.copy(last_read_.data(), last_size_, bytes.size() - last_size_);
    position_ += static_cast<off_t>(bytes.size());
  }
  return is_intact_;
}

}  // namespace tfn
