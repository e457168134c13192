// Printing the text format. TextFormat::Printer is stable; DebugString adds random padding.
#include <google/protobuf/text_format.h>

#include "base/accounting.h"
#include "files.h"
#include "formats/audit.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/watched_copies.h"

using namespace tfn;

namespace {

enum class Unknown : uint8_t { kPrint, kHide, kRefuse };

tfn_result Print(tfn_handle message, bool single_line, Unknown unknown) {
  return WithLock([&] {
    Node& node = Readable(message);
    const Type& type = *node.type;
    const proto::Message& contents = *node.message;
    proto::TextFormat::Printer printer;
    printer.SetSingleLineMode(single_line);
    printer.SetHideUnknownFields(unknown == Unknown::kHide);
    std::string text;
    {
      const UnlockedRead unlocked(node);
      if (unknown == Unknown::kRefuse) RequireKnownFields(type, contents, false);
      if (!printer.PrintToString(contents, &text)) {
        Fail(TFN_ENCODE_FAILED, "the text of this ", type.name, " is too large");
      }
      CountCopy(WatchedBytes(type, contents));
    }
    if (!text.empty() && text.back() == ' ') text.pop_back();
    return NewHandle(*MakeRef<View>(Adopt(std::move(text)), false));
  });
}

}  // namespace

tfn_handle tfn_to_text(tfn_handle message, uint32_t flags) {
  const Unknown unknown = (flags & TFN_KNOWN_FIELDS) != 0 ? Unknown::kHide : Unknown::kPrint;
  return Guarded([&] { return Print(message, (flags & TFN_SINGLE_LINE) != 0, unknown); });
}

tfn_handle tfn_private_to_text(tfn_handle message, uint32_t flags) {
  const bool refuse = (flags & TFN_PRIVATE_REFUSE_UNKNOWN) != 0;
  return Guarded([&] { return Print(message, false, refuse ? Unknown::kRefuse : Unknown::kHide); });
}
