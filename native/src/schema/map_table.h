// The bundled libprotobuf's Map takes its new bucket count before it allocates the buckets. If that
// allocation is refused, the count is wrong, and the next use or the destructor overruns the table.
#pragma once

#include <google/protobuf/map.h>

#include <new>

namespace tfn {

#ifdef TFN_HOST_PROTOBUF
inline constexpr bool kRepairsMaps = false;

template <class Map, class Insert>
decltype(auto) GrowTable(Map&, Insert&& insert) {
  return insert();
}
#else
inline constexpr bool kRepairsMaps = true;

// Never made: deriving is the way to name protected members.
struct MapTable : google::protobuf::internal::UntypedMapBase {
  static auto& BucketCount(UntypedMapBase& map) { return map.*&MapTable::num_buckets_; }
  static const auto* Buckets(UntypedMapBase& map) { return map.*&MapTable::table_; }
};

// Runs an insertion, so that a refusal of memory leaves the map as it was.
template <class Map, class Insert>
decltype(auto) GrowTable(Map& map, Insert&& insert) {
  // Only this form of cast reaches a private base.
  auto& base = (google::protobuf::internal::UntypedMapBase&)map;  // NOLINT(*-casting)
  const auto count = MapTable::BucketCount(base);
  const auto* buckets = MapTable::Buckets(base);
  try {
    return insert();
  } catch (const std::bad_alloc&) {
    if (MapTable::Buckets(base) == buckets) MapTable::BucketCount(base) = count;
    throw;
  }
}
#endif

}  // namespace tfn
