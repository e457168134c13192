// toString(): the text format, with Java's spelling of floats.
#include <google/protobuf/text_format.h>

#include "base/accounting.h"
#include "java.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/java_spelling.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

class JavaValuePrinter final : public proto::TextFormat::FastFieldValuePrinter {
 public:
  void PrintFloat(float value, proto::TextFormat::BaseTextGenerator* out) const override {
    out->PrintString(JavaSpelling(value));
  }
  void PrintDouble(double value, proto::TextFormat::BaseTextGenerator* out) const override {
    out->PrintString(JavaSpelling(value));
  }
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_java_text(tfn_handle message) {
  return Locked([&] {
    Node& node = Readable(message);
    const Type& type = *node.type;
    const proto::Message& contents = *node.message;
    proto::TextFormat::Printer printer;
    printer.SetDefaultFieldValuePrinter(new JavaValuePrinter);
    std::string text;
    {
      const UnlockedRead unlocked(node);
      if (!printer.PrintToString(contents, &text)) {
        Fail(TFN_ENCODE_FAILED, "the text of this ", contents.GetTypeName(), " is too large");
      }
      CountCopy(WatchedBytes(type, contents));
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(text)), false));
  });
}
