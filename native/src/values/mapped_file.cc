#include "values/mapped_file.h"

#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/platform.h"

namespace tfn {

absl::Cord MapFile(int descriptor, size_t size, bool at_random) {
  if (size == 0) return {};
  // Some file systems, such as FUSE with direct_io, refuse a shared mapping.
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) {
    const int error = errno;
    Fail(error == ENOMEM ? TFN_NO_MEMORY : TFN_IO_FAILED, "cannot map ", size,
         " bytes: ", std::generic_category().message(error));
  }
  if (at_random) platform::Advise(start, size, platform::kRandom);
  const auto unmap = [size](void* mapped) { munmap(mapped, size); };
  std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  return absl::MakeCordFromExternal({static_cast<const char*>(start), size},
                                    [mapping = std::move(mapping)] {});
}

void ReadSparsely(const absl::Cord& mapping, bool is_sparse) {
  const absl::string_view bytes = mapping.TryFlat().value_or("");
  const auto advise = [&](platform::Advice advice) {
    if (!bytes.empty()) platform::Advise(bytes.data(), bytes.size(), advice);
  };
  if (!is_sparse) advise(platform::kDiscard);
  advise(is_sparse ? platform::kRandom : platform::kNormal);
  advise(is_sparse ? platform::kSmallPages : platform::kHugePages);  // or each hop would map 2 MiB
}

}  // namespace tfn
