// All that the library asks of the system beyond POSIX. platform_linux.cc has Linux's own calls.
// platform_posix.cc has a plain form of each, for macOS and for a build with TFNATIVE_POSIX.
#pragma once

#include <absl/functional/function_ref.h>
#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>

// The address of a function that is declared weak, or null if the process has none.
#ifdef TFN_LINUX_CALLS
#define TFN_OPTIONAL_FUNCTION(name) (&(name))
#else
#define TFN_OPTIONAL_FUNCTION(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, #name))
#endif

namespace tfn::platform {

// ---- Threads ----

// These two fences make a pair. On Linux, the rare one pays for both, by interrupting each thread.
[[gnu::always_inline]] inline void FrequentFence() {
#ifdef TFN_LINUX_CALLS
  std::atomic_signal_fence(std::memory_order_seq_cst);
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}
void RareFence();

// Sleeps while `word` is `value`, for a few milliseconds at most.
void SleepWhile(const std::atomic<uint32_t>& word, uint32_t value);
void Wake(const std::atomic<uint32_t>& word, int sleepers);

struct Stack {
  uintptr_t lowest = 0;
  size_t size = 0;  // zero if it is not known
};
Stack ThisStack();

// ---- Memory ----

inline size_t PageSize() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

enum Advice : uint8_t { kNormal, kRandom, kDiscard, kHugePages, kSmallPages, kPopulate };
// A hint for each page that the bytes touch, which the system may ignore. kDiscard may lose what
// was written to those pages.
void Advise(const void* data, size_t size, Advice advice);
// Huge pages make the first write to a large new buffer several times faster.
inline void AdviseHugePages(const void* data, size_t size) {
  constexpr size_t kWorthwhile = 4 << 20;
  if (size >= kWorthwhile) Advise(data, size, kHugePages);
}

// The process's resident bytes, less those that files back, which the system can take away again.
std::optional<int64_t> ResidentBytes();
std::optional<int64_t> FreeBytes();
// Gives the allocator's free pages to the system. Returns whether there were any.
bool TrimHeap();

// Copies parts of mapped files, and returns false where memcpy would get SIGBUS. It also returns
// false if the system has no such call, or forbids it.
bool CopyMapped(const iovec* parts, size_t count, const iovec& target);

// ---- Files ----

// macOS refuses a read of 2 GiB, where Linux makes a short one.
constexpr size_t kMostRead = 1 << 30;

// Repeats a system call for as long as a signal interrupts it.
template <class Call>
auto Retrying(const Call& call) {
  for (;;) {
    const auto result = call();
    if (result != -1 || errno != EINTR) return result;
  }
}

// In nanoseconds since 1970.
inline int64_t ModifiedAt(const struct stat& status) {
#ifdef __APPLE__
  const timespec& time = status.st_mtimespec;
#else
  const timespec& time = status.st_mtim;
#endif
  // A time after the year 2262 wraps around, and still differs from its neighbours.
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

// Waits until the file's bytes would outlast a power cut. Returns false, with errno, if it fails.
bool SyncFile(int descriptor);
// Opens a pipe that closes on `exec`.
bool OpenPipe(std::array<int, 2>& ends);

// ---- Code ----

// Whether the processor has all the instructions that abseil's CRC was compiled for.
bool HasCrcInstructions();

// A shared library or the program.
struct Binary {
  const void* start = nullptr;  // null if the address is in none
  const char* name = "";
  std::string path;
  uintptr_t bias = 0;  // what loading added to the addresses in its file
};
Binary BinaryAt(const void* address);

// Lets `write` fill so many zeroed bytes in a copy of the process, which neither the program nor a
// debugger notices. Gives that text, which lasts until the next call, or the reason for having
// none.
const char* TextFromCopyOfProcess(size_t room, absl::FunctionRef<void(char*)> write);

}  // namespace tfn::platform
