// toString(): the text format, with Java's spelling of floats.
#include <google/protobuf/text_format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/accounting.h"
#include "java.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

// As Double.toString: 1.0, 0.001, 1.0E7, -2.5E-4, NaN, Infinity.
template <class Real>
std::string JavaSpelling(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const bool plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format).ptr;
  const std::string shortest(buffer.data(), end - buffer.data());
  const size_t exponent_at = shortest.find('e');
  std::string digits = shortest.substr(0, exponent_at);
  if (digits.find('.') == std::string::npos) digits += ".0";
  return plain ? digits : absl::StrCat(digits, "E", std::stoi(shortest.substr(exponent_at + 1)));
}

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
