// A hidden file that takes an older one's place. tfnative/_io/drafts.py names and locks its drafts
// in the same way, so each side removes what a dead process of the other has left.
#pragma once

#include <string>

namespace tfn {

class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { Discard(); }

  // Opens `path` to append to, as open() does, or a draft for it if a regular file is there. The
  // descriptor must outlast the draft, because it holds the lock.
  int Open(const char* path);
  // Gives 0 or errno. It does nothing if there is no draft.
  int Publish();
  void Discard();

 private:
  bool IsPending() const;

  std::string target_, path_;
  int descriptor_ = -1;
  int opener_ = 0;  // a forked child leaves the draft to its parent
};

}  // namespace tfn
