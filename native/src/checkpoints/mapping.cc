// The C functions of private/checkpoints.h.
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "base/crc32c.h"
#include "checkpoints.h"
#include "ownership/handle.h"
#include "ownership/view.h"

using namespace tfn;

tfn_handle tfn_private_map_file(int32_t descriptor, size_t size, int32_t at_random) {
  return Guarded([&] {
    absl::Cord bytes;
    if (size > 0) {
      // Some file systems, such as FUSE with direct_io, refuse a shared mapping.
      void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
      if (start == MAP_FAILED) {
        const int error = errno;
        Fail(error == ENOMEM ? TFN_NO_MEMORY : TFN_IO_FAILED, "cannot map ", size,
             " bytes: ", std::generic_category().message(error));
      }
      if (at_random != 0) madvise(start, size, MADV_RANDOM);
      const auto unmap = [size](void* mapped) { munmap(mapped, size); };
      std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
      bytes = absl::MakeCordFromExternal({static_cast<const char*>(start), size},
                                         [mapping = std::move(mapping)] {});
    }
    return WithLock([&] { return NewHandle(*MakeRef<View>(bytes, false)); });
  });
}

tfn_result tfn_private_read_sparsely(tfn_handle mapping, int32_t is_sparse) {
  return Guarded([&] {
    const absl::Cord held = WithLock([&] { return ViewOf(mapping).payload(); });
    const absl::string_view bytes = held.TryFlat().value_or("");
    const auto advise = [&](int advice) {
      if (!bytes.empty()) madvise(const_cast<char*>(bytes.data()), bytes.size(), advice);
    };
    if (is_sparse == 0) advise(MADV_DONTNEED);
    advise(is_sparse != 0 ? MADV_RANDOM : MADV_NORMAL);
#ifdef MADV_HUGEPAGE
    advise(is_sparse != 0 ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);  // or each hop would map 2 MiB
#endif
    return TFN_OK;
  });
}

tfn_result tfn_private_extend_crc(uint32_t crc, const char* data, size_t size) {
  NoteWork(size);
  return ExtendCrc32c(crc, {data, size});
}
