// The platform layer in plain POSIX. Where that has no answer, macOS's own call gives one.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include <ctime>

#include "base/platform.h"

#ifdef __APPLE__
#include <mach/mach.h>
#include <malloc/malloc.h>
#include <sys/sysctl.h>
#endif

namespace tfn::platform {

void RareFence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

// It polls, because a condition variable would need a mutex that a fork could copy held.
void SleepWhile(const std::atomic<uint32_t>& word, uint32_t value) {
  constexpr int64_t kShortest = 20'000, kLongest = 1'000'000;
  for (timespec pause{0, kShortest}; pause.tv_nsec < kLongest && word.load() == value;
       pause.tv_nsec *= 2)
    nanosleep(&pause, nullptr);
}

void Wake(const std::atomic<uint32_t>& /*word*/, int /*sleepers*/) {}

void Advise(const void* data, size_t size, Advice advice) {
  if (advice != kNormal && advice != kRandom && advice != kDiscard) return;
  const size_t before = reinterpret_cast<uintptr_t>(data) % PageSize();
  posix_madvise(const_cast<char*>(static_cast<const char*>(data)) - before, before + size,
                advice == kRandom    ? POSIX_MADV_RANDOM
                : advice == kDiscard ? POSIX_MADV_DONTNEED
                                     : POSIX_MADV_NORMAL);
}

bool CopyMapped(const iovec* /*parts*/, size_t /*count*/, const iovec& /*target*/) { return false; }

bool OpenPipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

bool HasCrcInstructions() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul");
#elif defined(__APPLE__)
  return true;  // every Apple processor has them
#else
  return false;
#endif
}

// The bias is right for position-independent code, which is what compilers make by default.
Binary BinaryAt(const void* address) {
  Dl_info info{};
  if (dladdr(address, &info) == 0) return {};
  return {info.dli_fbase, info.dli_fname, info.dli_fname,
          reinterpret_cast<uintptr_t>(info.dli_fbase)};
}

// `fork` would run the program's handlers, which wait for threads that the debugger has stopped.
const char* TextFromCopyOfProcess(size_t /*room*/, absl::FunctionRef<void(char*)> /*write*/) {
  return "<showing this needs Linux's own calls>";
}

#ifdef __APPLE__

Stack ThisStack() {
  const size_t size = pthread_get_stacksize_np(pthread_self());
  return {reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self())) - size, size};
}

std::optional<int64_t> ResidentBytes() {
  task_vm_info_data_t info{};
  mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
  if (task_info(mach_task_self(), TASK_VM_INFO, reinterpret_cast<task_info_t>(&info), &count) !=
      KERN_SUCCESS)
    return std::nullopt;
  return static_cast<int64_t>(info.phys_footprint);
}

std::optional<int64_t> FreeBytes() {
  uint32_t pages = 0;
  size_t size = sizeof pages;
  if (sysctlbyname("vm.page_free_count", &pages, &size, nullptr, 0) != 0) return std::nullopt;
  return static_cast<int64_t>(pages * PageSize());
}

bool TrimHeap() { return malloc_zone_pressure_relief(nullptr, 0) > 0; }

// There, fsync leaves the bytes in the drive's cache. Not every file system has the fuller call.
bool SyncFile(int descriptor) {
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
  return (errno == ENOTSUP || errno == ENOTTY || errno == EINVAL) && fsync(descriptor) == 0;
}

#else

Stack ThisStack() { return {}; }
std::optional<int64_t> ResidentBytes() { return std::nullopt; }
std::optional<int64_t> FreeBytes() { return std::nullopt; }
bool TrimHeap() { return false; }
bool SyncFile(int descriptor) { return fsync(descriptor) == 0; }

#endif

}  // namespace tfn::platform
