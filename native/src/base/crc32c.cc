#include "base/crc32c.h"

#include <absl/crc/crc32c.h>

#include "base/platform.h"

namespace tfn {

uint32_t ExtendCrc32c(uint32_t before, std::string_view bytes) {
  if (!platform::HasCrcInstructions()) return PortableExtendCrc32c(before, bytes);
  return static_cast<uint32_t>(
      absl::ExtendCrc32c(absl::crc32c_t{before}, {bytes.data(), bytes.size()}));
}

uint32_t Crc32c(std::string_view bytes) { return ExtendCrc32c(0, bytes); }

}  // namespace tfn
