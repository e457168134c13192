// The platform layer with Linux's own calls.
#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

#include "base/platform.h"

namespace tfn::platform {
namespace {

int CodeOf(Advice advice) {
  constexpr int kPopulateWrite = 23;  // older headers lack its name, and older kernels refuse it
  switch (advice) {
    case kRandom:
      return MADV_RANDOM;
    case kDiscard:
      return MADV_DONTNEED;
    case kHugePages:
      return MADV_HUGEPAGE;
    case kSmallPages:
      return MADV_NOHUGEPAGE;
    case kPopulate:
      return kPopulateWrite;
    default:
      return MADV_NORMAL;
  }
}

// Gives the reason if `work` has not run to its end. The program is stopped anywhere, so it makes
// only bare system calls, which no sanitizer wraps.
const char* RunInCopy(absl::FunctionRef<void()> work) {
  constexpr int kMostMilliseconds = 3000;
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

void RareFence() {
  const auto ask = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  if (ask(MEMBARRIER_CMD_PRIVATE_EXPEDITED) ||
      (ask(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && ask(MEMBARRIER_CMD_PRIVATE_EXPEDITED)))
    return;
  usleep(1000);  // a sandbox has refused, but no processor holds a store back this long
}

void SleepWhile(const std::atomic<uint32_t>& word, uint32_t value) {
  constexpr timespec kLongest{0, 5'000'000};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &kLongest, nullptr, 0);
}

void Wake(const std::atomic<uint32_t>& word, int sleepers) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers, nullptr, nullptr, 0);
}

Stack ThisStack() {
  // For the main thread, glibc reads all of the process's mappings, which takes a millisecond.
  thread_local void* lowest = nullptr;
  thread_local size_t size = 0;
  if (pthread_attr_t attributes;
      size == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  return {reinterpret_cast<uintptr_t>(lowest), size};
}

void Advise(const void* data, size_t size, Advice advice) {
  const size_t before = reinterpret_cast<uintptr_t>(data) % PageSize();
  madvise(const_cast<char*>(static_cast<const char*>(data)) - before, before + size,
          CodeOf(advice));
}

std::optional<int64_t> ResidentBytes() {
  char text[128] = {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  const bool has_text = file >= 0 && read(file, text, sizeof text - 1) > 0;
  if (file >= 0) close(file);
  if (!has_text) return std::nullopt;
  char* next = text;
  (void)std::strtoll(next, &next, 10);  // the virtual size
  const int64_t resident = std::strtoll(next, &next, 10);
  return (resident - std::strtoll(next, &next, 10)) * static_cast<int64_t>(PageSize());
}

std::optional<int64_t> FreeBytes() {
  return sysconf(_SC_AVPHYS_PAGES) * static_cast<int64_t>(PageSize());
}

bool TrimHeap() { return malloc_trim(0) != 0; }

bool CopyMapped(const iovec* parts, size_t count, const iovec& target) {
  return static_cast<size_t>(process_vm_writev(getpid(), parts, count, &target, 1, 0)) ==
         target.iov_len;
}

bool SyncFile(int descriptor) { return fsync(descriptor) == 0; }

bool OpenPipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

bool HasCrcInstructions() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul");
#elif defined(__aarch64__)
  constexpr uint64_t kNeeded = HWCAP_CRC32 | HWCAP_PMULL;
  static const bool has_them = (getauxval(AT_HWCAP) & kNeeded) == kNeeded;
  return has_them;
#else
  return true;  // abseil uses none
#endif
}

Binary BinaryAt(const void* address) {
  Dl_info info{};
  void* found = nullptr;
  if (dladdr1(address, &info, &found, RTLD_DL_LINKMAP) == 0) return {};
  const auto& loaded = *static_cast<const link_map*>(found);
  const bool is_program = *loaded.l_name == '\0';
  return {info.dli_fbase, info.dli_fname,
          is_program ? "/proc/" + std::to_string(getpid()) + "/exe" : loaded.l_name, loaded.l_addr};
}

const char* TextFromCopyOfProcess(size_t room, absl::FunctionRef<void(char*)> write) {
  static int64_t shared = -1;
  static size_t shared_size = 0;
  if (shared != -1) syscall(SYS_munmap, shared, shared_size);
  shared_size = room;
  shared = syscall(SYS_mmap, nullptr, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                   int64_t{-1}, int64_t{0});
  if (shared == -1) return "<no memory to read this>";
  char* const text = reinterpret_cast<char*>(shared);  // NOLINT(performance-no-int-to-ptr)
  const char* failure = RunInCopy([&] { write(text); });
  return failure != nullptr ? failure : text;
}

}  // namespace tfn::platform
