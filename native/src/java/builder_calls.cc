// Calls of Java's builders that have no counterpart among the pointers.
#include "java.h"
#include "ownership/handle.h"

using namespace tfn;

tfn_result tfn_private_other_builder(tfn_handle message) {
  return Locked([&]() -> tfn_handle {
    for (const tfn_handle other : Readable(message).builders) {
      if (other != message && (FlagsOf(other) & TFN_CONST) == 0) return other;
    }
    return 0;
  });
}
