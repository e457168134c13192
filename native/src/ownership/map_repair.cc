// Copying a message on the heap copy-constructs its maps, and a Map whose buckets are refused there
// is destroyed before we can catch anything. So the linker sends that destructor's call here.
#include "schema/map_table.h"

#ifndef TFN_HOST_PROTOBUF
namespace tfn {

using google::protobuf::Arena;
using google::protobuf::internal::UntypedMapBase;

#define TFN_CLEAR_TABLE "_ZN6google8protobuf8internal14UntypedMapBase14ClearTableImplEPNS0_5ArenaEb"

void ClearTable(UntypedMapBase* map, Arena* arena, bool reset) __asm__("__real_" TFN_CLEAR_TABLE);
void ClearTableIfAny(UntypedMapBase* map, Arena* arena,
                     bool reset) __asm__("__wrap_" TFN_CLEAR_TABLE);

void ClearTableIfAny(UntypedMapBase* map, Arena* arena, bool reset) {
  if (MapTable::Buckets(*map) != google::protobuf::internal::kGlobalEmptyTable) {
    ClearTable(map, arena, reset);
  }
}

}  // namespace tfn
#endif
