// Printing the text format. TextFormat::Printer is stable; DebugString adds random padding.
#include <google/protobuf/text_format.h>

#include "handle.h"
#include "view.h"

using namespace tfn;

tfn_result tfn_to_text(tfn_handle message, uint32_t flags) {
  return Locked([&] {
    Node& node = Readable(message);
    proto::TextFormat::Printer printer;
    printer.SetSingleLineMode((flags & TFN_SINGLE_LINE) != 0);
    std::string text;
    {
      const UnlockedRead unlocked(node);
      if (!printer.PrintToString(*node.message, &text)) {
        Fail(TFN_ENCODE_FAILED, "the text of this ", node.type->name, " is too large");
      }
    }
    if (!text.empty() && text.back() == ' ') text.pop_back();
    return NewHandle(*MakeRef<View>(Adopt(std::move(text)), false));
  });
}
