// Calls of Java's builders that have no counterpart among the pointers.
#include "java.h"
#include "ownership/copy.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/walk.h"

using namespace tfn;

tfn_result tfn_private_other_builder(tfn_handle message) {
  return Locked([&]() -> tfn_handle {
    for (const tfn_handle other : Readable(message).builders) {
      if (other != message && (FlagsOf(other) & TFN_CONST) == 0) return other;
    }
    return 0;
  });
}

tfn_result tfn_private_put_all(tfn_handle message, int32_t field, tfn_handle source,
                               int32_t clear_first) {
  return Locked([&] {
    Node& node = Writable(message);
    const Field& found = node.type->field(field);
    found.Require(TFN_MAP);
    const Node& from = Readable(source);
    RequireType(from, *node.type, found.label);
    RequireFits(from, node.Depth(), found.label);
    Edit edit("mutable_%().insert()", &found);
    if (clear_first != 0) {
      edit.Clears(node, found);
    } else if (found.child != nullptr) {
      found.map->for_each(*from.message, [&](const MapKey& key, const void*) {
        edit.Ends(node.FindChild(FindChild(*node.message, {found, key})));
      });
    }
    edit.Commit();
    if (clear_first != 0) node.reflection().ClearField(node.message, found.descriptor);
    GrowOrAbandon(node, [&] { node.message->MergeFrom(*from.message); });
    return TFN_OK;
  });
}
