// Calls of Java's builders that have no counterpart among the pointers.
#include "java.h"
#include "ownership/handle.h"
#include "values/size_estimate.h"

using namespace tfn;

tfn_result tfn_private_other_builder(tfn_handle message) {
  return Locked([&]() -> tfn_handle {
    const Slot* oldest = Readable(message).handles[Object::kBuilder];
    if (oldest != nullptr && oldest->handle == message) oldest = oldest->next;
    return oldest != nullptr && oldest->handle != message ? oldest->handle : 0;
  });
}

tfn_result tfn_private_revision(tfn_handle message, tfn_handle earlier) {
  constexpr size_t kQuickToCopy = 4096;
  return Locked([&]() -> tfn_result {
    const Node& node = Readable(message);
    if (!kSeesEveryChange || node.tree().has_writers || node.tree().is_exposed) return 0;
    const bool counts = earlier != 0 ? &ObjectOf(earlier) == &node
                                     : EstimateSize(*node.type, *node.message) > kQuickToCopy;
    return counts ? static_cast<tfn_result>(node.revision) : 0;
  });
}
