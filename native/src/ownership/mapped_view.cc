// The C functions of private/mappings.h.
#include "mappings.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/mapped_file.h"

using namespace tfn;

tfn_handle tfn_private_map_file(int32_t descriptor, size_t size, int32_t at_random) {
  return Guarded([&] {
    const absl::Cord bytes = MapFile(descriptor, size, at_random != 0);
    return WithLock([&] { return NewHandle(*MakeRef<View>(bytes, false)); });
  });
}

tfn_result tfn_private_read_sparsely(tfn_handle mapping, int32_t is_sparse) {
  return Guarded([&] {
    ReadSparsely(WithLock([&] { return ViewOf(mapping).payload(); }), is_sparse != 0);
    return TFN_OK;
  });
}
