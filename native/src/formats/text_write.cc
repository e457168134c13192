// Printing the text format. TextFormat::Printer is stable; DebugString adds random padding.
#include "formats/text_write.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/text_format.h>
#include <utf8_validity.h>

#include <algorithm>

#include "base/accounting.h"
#include "formats.h"
#include "formats/audit.h"
#include "formats/text_any.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

using TextPrinter = proto::TextFormat::Printer;
using TextOutput = proto::TextFormat::BaseTextGenerator;

// Keeps a string's UTF-8, and notes unknown fields on its way, which spares a second walk.
class FileValuePrinter final : public proto::TextFormat::FastFieldValuePrinter {
 public:
  FileValuePrinter(bool ascii, bool& met_unknown) : ascii_(ascii), met_unknown_(met_unknown) {}

  void PrintString(const std::string& value, TextOutput* output) const override {
    if (ascii_) return PrintBytes(value, output);
    output->PrintLiteral("\"");
    // A proto2 string may hold any bytes.
    for (absl::string_view rest = value; !rest.empty();) {
      const size_t valid = utf8_range::SpanStructurallyValid(rest);
      const absl::string_view run = rest.substr(0, std::max<size_t>(valid, 1));
      const bool is_text = valid > 0 && std::any_of(run.begin(), run.end(), IsPastAscii);
      output->PrintString(is_text ? absl::Utf8SafeCEscape(run) : absl::CEscape(run));
      rest.remove_prefix(run.size());
    }
    output->PrintLiteral("\"");
  }

  void PrintBytes(const std::string& value, TextOutput* output) const override {
    FastFieldValuePrinter::PrintString(value, output);
  }

  bool PrintMessageContent(const proto::Message& child, int, int, bool,
                           TextOutput*) const override {
    met_unknown_ |= !child.GetReflection()->GetUnknownFields(child).empty();
    return false;
  }

 private:
  static bool IsPastAscii(char byte) { return (byte & 0x80) != 0; }

  bool ascii_;
  bool& met_unknown_;
};

// libprotobuf's own expansion drops unknown fields, has no depth limit, and logs its failures.
class AnyPrinter final : public proto::TextFormat::MessagePrinter {
 public:
  AnyPrinter(const TextPrinter& printer, const Type& top, const Type& any_type)
      : printer_(printer), top_(top), any_type_(any_type) {}

  void Print(const proto::Message& any, bool one_line, TextOutput* output) const override {
    const auto depth = static_cast<int>(output->GetCurrentIndentationSize() / 2);
    const Expansion expansion = Expand(top_, any_type_, any, depth);
    if (expansion.contents == nullptr) return printer_.PrintMessage(any, output);
    output->PrintString(absl::StrCat("[", expansion.url, one_line ? "] { " : "] {\n"));
    output->Indent();
    if (expansion.contents->GetDescriptor() == any.GetDescriptor()) {
      Print(*expansion.contents, one_line, output);
    } else {
      printer_.PrintMessage(*expansion.contents, output);
    }
    output->Outdent();
    output->PrintString(one_line ? "} " : "}\n");
  }

 private:
  const TextPrinter& printer_;
  const Type& top_;
  const Type& any_type_;
};

std::string Printed(TextPrinter& printer, const Type& type, const proto::Message& message,
                    uint32_t flags) {
  printer.SetSingleLineMode((flags & TFN_SINGLE_LINE) != 0);
  std::string text;
  if (!printer.PrintToString(message, &text))
    Fail(TFN_ENCODE_FAILED, "the text of this ", type.name, " is too large");
  if (!text.empty() && text.back() == ' ') text.pop_back();
  return text;
}

std::string TextToShow(const Type& type, const proto::Message& message, uint32_t flags) {
  TextPrinter printer;
  printer.SetHideUnknownFields((flags & TFN_KNOWN_FIELDS) != 0);
  return Printed(printer, type, message, flags);
}

std::string TextForFile(const Type& type, const proto::Message& message, uint32_t flags) {
  const Type& any_type = TypeByName("google.protobuf.Any");
  bool met_unknown = !type.reflection->GetUnknownFields(message).empty();
  TextPrinter printer;
  printer.SetHideUnknownFields(true);
  printer.SetUseShortRepeatedPrimitives((flags & TFN_PRIVATE_SHORT_LISTS) != 0);
  printer.SetDefaultFieldValuePrinter(
      new FileValuePrinter((flags & TFN_PRIVATE_ASCII) != 0, met_unknown));
  printer.RegisterMessagePrinter(any_type.prototype->GetDescriptor(),
                                 new AnyPrinter(printer, type, any_type));
  std::string text = Printed(printer, type, message, flags);
  if (met_unknown && (flags & TFN_KNOWN_FIELDS) == 0) RequireKnownFields(type, message, false);
  return text;
}

tfn_handle ViewOfText(tfn_handle message, uint32_t flags, decltype(TextToShow)& print) {
  return WithLock([&] {
    Node& node = Readable(message);
    const Type& type = *node.type;
    const proto::Message& contents = *node.message;
    const NamedTypes packed_types(UnitAround(node));
    std::string text;
    {
      const UnlockedRead unlocked(node);
      text = print(type, contents, flags);
      CountCopy(WatchedBytes(type, contents));
    }
    return NewHandle(*MakeRef<View>(Adopt(std::move(text)), false));
  });
}

}  // namespace

tfn_handle DebugText(tfn_handle message, uint32_t print_flags) {
  return ViewOfText(message, print_flags, TextToShow);
}

}  // namespace tfn

tfn_handle tfn_private_to_text(tfn_handle message, uint32_t flags) {
  return tfn::Guarded([&] { return tfn::ViewOfText(message, flags, tfn::TextForFile); });
}
