#include "base/crc32c.h"

#include <absl/crc/crc32c.h>

namespace tfn {
namespace {

// On x86-64, abseil uses these instructions without asking the CPU.
bool CanUseAbseil() {
#ifdef __x86_64__
  return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul");
#else
  return true;
#endif
}

}  // namespace

uint32_t ExtendCrc32c(uint32_t before, std::string_view bytes) {
  if (!CanUseAbseil()) return PortableExtendCrc32c(before, bytes);
  return static_cast<uint32_t>(
      absl::ExtendCrc32c(absl::crc32c_t{before}, {bytes.data(), bytes.size()}));
}

uint32_t Crc32c(std::string_view bytes) { return ExtendCrc32c(0, bytes); }

}  // namespace tfn
