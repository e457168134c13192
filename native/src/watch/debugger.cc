// A message's text for gdb's printer, which calls this while the program is stopped anywhere.
//
// A stopped thread may hold any lock, the allocator's too. So the text is made in a copy of the
// process, where a wait or a crash harms nothing, and the program itself makes only system calls.
#include <absl/strings/strip.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "ownership/facade.h"
#include "ownership/slots.h"
#include "watch/findings.h"

namespace tfn {
namespace {

constexpr size_t kMostShownText = 16 << 10;
constexpr int kMostMilliseconds = 3000;

// It throws nothing, because the copy has the debugger's breakpoints, such as `catch throw`.
std::string TextForDebugger(tfn_handle handle, const Facade* facade, bool one_line,
                            int64_t longest_string) {
  for (const Facade* above = facade; above != nullptr && handle == 0; above = above->parent)
    handle = above->handle;
  const Slot* slot = FindSlot(handle);
  Tree* tree = slot != nullptr ? slot->tree.load() : nullptr;
  if (tree == nullptr || slot->handle != handle) return "<released, or not a handle>";
  if (!tree->mutex.TryLock()) return "<locked by a call that is under way>";
  const std::string kind = facade != nullptr ? facade->type->name : KindOf(*slot->object);
  if (slot->object->family() != Object::kNode) return absl::StrCat("<", kind, ">");
  const auto& node = static_cast<const Node&>(*slot->object);
  if (node.stale()) {
    SetError(TFN_STALE, node.ended_by.Describe());  // which chooses the words for C++
    return absl::StrCat("<stale ", kind, ": ", tfn_error_message(), " ended it>");
  }
  if (node.kind != Node::kMessage) return absl::StrCat("<", kind, ">");

  proto::TextFormat::Printer printer;
  printer.SetSingleLineMode(one_line);
  printer.SetInitialIndentLevel(one_line ? 0 : 1);
  printer.SetTruncateStringFieldLongerThan(longest_string);
  std::string text(kMostShownText, '\0');
  proto::io::ArrayOutputStream stream(text.data(), kMostShownText);
  const bool is_whole =
      printer.Print(facade != nullptr ? *facade->message.load() : *node.message, &stream);
  text.resize(stream.ByteCount());
  return absl::StrCat(kind, one_line || text.empty() ? " {" : " {\n", absl::StripSuffix(text, " "),
                      is_whole ? "}" : "...}");
}

// Gives the reason if `work` has not run to its end.
template <class Work>
const char* RunInCopy(const Work& work) {
  // With no signal at its end and no tracing, neither the program nor the debugger notices it.
  const int64_t copy = syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);
  if (copy < 0) return "<the process cannot fork, to read this>";
  if (copy == 0) {
    const uint64_t every_signal = UINT64_MAX;  // so a crash runs no handler of the program's
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &every_signal, nullptr, sizeof every_signal);
    syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    work();
    syscall(SYS_exit_group, 0);
  }
  int status = 0;
  for (int waited = 0; syscall(SYS_wait4, copy, &status, __WALL | WNOHANG, nullptr) == 0;) {
    constexpr timespec kMillisecond{0, 1'000'000};
    syscall(SYS_nanosleep, &kMillisecond, nullptr);
    if (++waited == kMostMilliseconds) syscall(SYS_kill, copy, SIGKILL);
  }
  if (status == 0) return nullptr;
  return WTERMSIG(status) == SIGKILL ? "<too large, or a stopped thread holds a lock>"
                                     : "<unreadable here>";
}

}  // namespace
}  // namespace tfn

// It takes a handle or a facade. The result is ASCII but for a type's name, and is valid until the
// next call.
extern "C" TFN_API const char* tfn_private_debug_text(tfn_handle handle, const tfn::Facade* facade,
                                                      int32_t one_line, int64_t longest_string) {
  using namespace tfn;
  constexpr size_t kRoom = 2 * kMostShownText;
  static int64_t shared = -1;
  const int errno_before = errno;
  if (shared != -1) syscall(SYS_munmap, shared, kRoom);
  shared = syscall(SYS_mmap, nullptr, kRoom, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                   int64_t{-1}, int64_t{0});
  char* const text = reinterpret_cast<char*>(shared);  // NOLINT(performance-no-int-to-ptr)
  const auto write_text = [&]() noexcept {
    ThisThread().caller = nullptr;
    TextForDebugger(handle, facade, one_line != 0, longest_string).copy(text, kRoom - 1);
  };
  const char* failure = shared != -1 ? RunInCopy(write_text) : "<no memory to read this>";
  errno = errno_before;
  return failure != nullptr ? failure : text;
}
