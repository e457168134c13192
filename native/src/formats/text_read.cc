// Parsing the text format, with the limits that libprotobuf's parser leaves out.
#include <absl/strings/match.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <optional>

#include "base/accounting.h"
#include "files.h"
#include "formats/audit.h"
#include "formats/position.h"
#include "formats/text_any.h"
#include "formats/text_scan.h"
#include "formats/well_known.h"
#include "ownership/copy.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

using proto::io::Tokenizer;

struct Fault {
  int line;
  int column;
  std::string reason;
};

std::string TooDeep() { return absl::StrCat("messages nest past the depth limit of ", kMaxDepth); }

class FirstError final : public proto::io::ErrorCollector {
 public:
  void RecordError(int line, int column, absl::string_view reason) override {
    if (!fault) fault = Fault{line, column, std::string(reason)};
  }

  // The parser warns of each field that it passes over, and of each deprecated one that it reads.
  void RecordWarning(int, int, absl::string_view reason) override {
    if (!absl::StartsWith(reason, "text format contains deprecated")) ++skipped;
  }

  std::optional<Fault> fault;
  int32_t skipped = 0;
};

// The tokenizer counts from zero, in bytes, with tab stops.
size_t OffsetOf(absl::string_view text, const Fault& fault) {
  constexpr int kTabWidth = 8;
  size_t offset = 0;
  for (int line = 0; line < fault.line; ++line) offset = text.find('\n', offset) + 1;
  for (int column = 0; column < fault.column && offset < text.size(); ++offset) {
    column += text[offset] == '\t' ? kTabWidth - column % kTabWidth : 1;
  }
  return offset;
}

std::optional<Fault> FindDeepNesting(absl::string_view text) {
  proto::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstError left_to_the_parser;
  Tokenizer tokens(&input, &left_to_the_parser);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  for (int depth = 0; tokens.Next();) {
    const Tokenizer::Token& token = tokens.current();
    if (token.text == "{" || token.text == "<") ++depth;
    if ((token.text == "}" || token.text == ">") && depth > 0) --depth;
    if (depth > kMaxDepth) return Fault{token.line, token.column, TooDeep()};
  }
  return std::nullopt;
}

// The parser's recursion limit does not count an expanded Any, so the first one has the nesting of
// the whole text checked.
class NameFinder final : public proto::TextFormat::Finder {
 public:
  NameFinder(const Type& top, absl::string_view text, FirstError& errors)
      : top_(top), text_(text), errors_(errors) {}

  const proto::Descriptor* FindAnyType(const proto::Message& any, const std::string&,
                                       const std::string& name) const override {
    if (!std::exchange(met_any_, true) && !errors_.fault) errors_.fault = FindDeepNesting(text_);
    const Type* type = errors_.fault ? nullptr : TypeOfUrl(name, top_);
    if (type == nullptr) return nullptr;
    MarkExpanded(const_cast<proto::Message&>(any));  // the parser is filling it
    return type->prototype->GetDescriptor();
  }

  bool met_any() const { return met_any_; }

 private:
  const Type& top_;
  absl::string_view text_;
  FirstError& errors_;
  mutable bool met_any_ = false;
};

// With a `base`, the text is merged into it.
MessagePtr ParseText(const Type& type, const StandardText& input, uint32_t flags, int32_t* skipped,
                     MessagePtr base = nullptr) {
  const absl::string_view text = input.get();
  FirstError errors;
  const NameFinder finder(type, text, errors);
  proto::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.AllowPartialMessage(true);
  parser.AllowUnknownField((flags & TFN_PRIVATE_SKIP_UNKNOWN) != 0);
  parser.SetFinder(&finder);
  parser.SetRecursionLimit(kMaxDepth + 1);
  MessagePtr parsed = base != nullptr ? std::move(base) : MessagePtr(type.prototype->New());
  bool well_formed = false;
  GrowOrAbandon(parsed, [&] {
    well_formed = (flags & TFN_PRIVATE_LENIENT) != 0 ? parser.MergeFromString(text, parsed.get())
                                                     : parser.ParseFromString(text, parsed.get());
  });
  if (!well_formed) {
    if (!errors.fault) Fail(TFN_DECODE_FAILED, "the text is malformed");
    constexpr size_t kLongestReason = 400;
    const absl::string_view parsed_part = text.substr(0, OffsetOf(text, *errors.fault) + 1);
    const Fault fault = FindDeepNesting(parsed_part).value_or(*errors.fault);
    input.RequireEndedBefore(OffsetOf(text, fault));
    FailAt(text, OffsetOf(text, fault), fault.reason.substr(0, kLongestReason));
  }
  RequirePossibleEscapes(text);
  // The parser leaves each map as a list of entries, which a later read would free.
  MessagePtr message;
  GrowOrAbandon(parsed, [&] { message = SharingCopy(*parsed); });
  if (Height(type, *message) > kMaxDepth) Fail(TFN_DECODE_FAILED, TooDeep());
  RequireValidStrings(type, *message);
  if (finder.met_any()) GrowOrAbandon(message, [&] { RepackMarked(type, *message); });
  RequireWholeInput(type, *message, flags);
  if (skipped != nullptr) *skipped = errors.skipped;
  return message;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_from_text(int32_t type, const char* text, size_t size, uint32_t handle_flags,
                                 uint32_t flags, int32_t* skipped) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    MessagePtr message = ParseText(found, StandardText(text, size), flags, skipped);
    CountCopy(WatchedBytes(found, *message));
    return WithLock([&] {
      return NewHandle(*TopNode(found, std::move(message), nullptr, size),
                       handle_flags & kPublicFlags);
    });
  });
}

tfn_handle tfn_private_merged_text(tfn_handle message, const char* text, size_t size) {
  return Guarded([&] {
    auto [type, base] = WithLock([&] {
      const Node& node = Readable(message);
      return std::pair(node.type, IndependentCopy(node, nullptr));
    });
    const Type& found = *type;
    MessagePtr merged =
        ParseText(found, StandardText(text, size), TFN_PRIVATE_LENIENT, nullptr, std::move(base));
    return WithLock([&] { return NewHandle(*TopNode(found, std::move(merged))); });
  });
}
