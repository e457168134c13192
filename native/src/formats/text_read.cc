// Parsing the text format, with the limits that libprotobuf's parser leaves out.
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <optional>
#include <vector>

#include "base/accounting.h"
#include "formats.h"
#include "formats/audit.h"
#include "formats/position.h"
#include "formats/text_scan.h"
#include "formats/well_known.h"
#include "ownership/copy.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "schema/extensions.h"
#include "values/watched_copies.h"

namespace tfn {
namespace {

using proto::io::Tokenizer;

struct TextFault {
  size_t offset;
  std::string reason;
};

std::string TooDeep() { return absl::StrCat("messages nest past the depth limit of ", kMaxDepth); }

// The tokenizer counts from zero, in bytes, with tab stops.
size_t OffsetOf(absl::string_view text, int line, int column) {
  constexpr int kTabWidth = 8;
  size_t offset = 0;
  for (int passed = 0; passed < line; ++passed) offset = text.find('\n', offset) + 1;
  for (int passed = 0; passed < column && offset < text.size(); ++offset) {
    passed += text[offset] == '\t' ? kTabWidth - passed % kTabWidth : 1;
  }
  return offset;
}

class FirstError final : public proto::io::ErrorCollector {
 public:
  explicit FirstError(absl::string_view text) : text_(text) {}

  void RecordError(int line, int column, absl::string_view reason) override {
    constexpr size_t kLongestReason = 400;
    if (!true_reason.empty()) reason = true_reason;
    if (fault) return;
    reason = reason.substr(0, kLongestReason);
    fault = {OffsetOf(text_, line, column),
             advice.empty() ? std::string(reason)
                            : absl::StrCat(absl::StripSuffix(reason, "."), "; ", advice)};
  }
  // The parser warns of each field that it passes over, and of each deprecated one that it reads.
  void RecordWarning(int, int, absl::string_view reason) override {
    if (!absl::StartsWith(reason, "text format contains deprecated")) ++skipped;
  }

  std::optional<TextFault> fault;
  absl::string_view true_reason;  // for the next error, in place of the parser's
  absl::string_view advice;       // to add to it
  int32_t skipped = 0;

 private:
  absl::string_view text_;
};

std::optional<TextFault> FindDeepNesting(absl::string_view text) {
  proto::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstError left_to_the_parser(text);
  Tokenizer tokens(&input, &left_to_the_parser);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  for (int depth = 0; tokens.Next();) {
    const Tokenizer::Token& token = tokens.current();
    if (token.text == "{" || token.text == "<") ++depth;
    if ((token.text == "}" || token.text == ">") && depth > 0) --depth;
    if (depth > kMaxDepth) return TextFault{OffsetOf(text, token.line, token.column), TooDeep()};
  }
  return std::nullopt;
}

class NameFinder final : public proto::TextFormat::Finder {
 public:
  NameFinder(const Type& top, FirstError& errors) : top_(top), errors_(errors) {}

  // The parser must pack no Any itself. It would build the type's classes again for each one, pass
  // the depth limit, leave maps unsorted, and crash if memory ran out meanwhile. So it meets only
  // those that could not be packed, and fails just after this call.
  const proto::Descriptor* FindAnyType(const proto::Message&, const std::string&,
                                       const std::string& name) const override {
    if (TypeOfUrl(name, top_) != nullptr) {
      errors_.true_reason = "Expected \"{\" after a type URL";
    } else {
      errors_.advice = AdviceOnUrl(name, top_);
    }
    return nullptr;
  }

  // The parser would look only in the file that declares the message's type.
  const Descriptor* FindExtension(proto::Message* message, const std::string& name) const override {
    const Type* type = ExtendableType(*message->GetDescriptor());
    if (type == nullptr) return Finder::FindExtension(message, name);
    const Field* extension = type->FindExtensionNamed(name);
    return extension != nullptr ? extension->descriptor : nullptr;
  }

 private:
  const Type& top_;
  FirstError& errors_;
};

// A message's text, in which each expanded Any that could be read is now its two fields.
struct PackedText {
  struct Change {
    ExpandedAny any;
    size_t start, end;               // of what stands in its place
    std::optional<TextFault> fault;  // if it is left as it was, for the parser to stop at or skip
  };

  // The parser's fault, at its place in the text as it was written.
  TextFault Original(TextFault found) const {
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      const auto& [any, start, end, fault] = *change;
      if (found.offset < start) continue;
      if (found.offset >= end) return {found.offset - end + any.end, std::move(found.reason)};
      if (fault && found.offset - start == any.opener - any.start) return *fault;
      if (fault) return {found.offset - start + any.start, std::move(found.reason)};
      return {any.start, "a type URL and its message must stand alone in a google.protobuf.Any"};
    }
    return found;
  }

  std::string text;
  std::vector<Change> changes;
};

class TextReader {
 public:
  TextReader(const Type& top, uint32_t flags) : top_(top), flags_(flags) {}

  // Merges the first `size` bytes into `message`, which lies `depth` levels down. The rest of the
  // text is the bracket that closes it, if any.
  std::optional<TextFault> Read(const Type& type, MessagePtr& message, absl::string_view text,
                                size_t size, int depth) {
    const absl::string_view closer = text.substr(size);
    const PackedText packed = PackAnys(text.substr(0, size), depth);
    const absl::string_view input = packed.changes.empty()
                                        ? text.substr(0, size)
                                        : SizedInput(packed.text.data(), packed.text.size());
    std::optional<TextFault> fault = RunParser(message, input, depth);
    if (fault && fault->offset == input.size() && !closer.empty()) {
      MessagePtr again(type.prototype->New());  // so that the reason names the bracket
      fault = RunParser(again, absl::StrCat(input, closer), depth).value_or(*fault);
    }
    if (fault) return packed.Original(std::move(*fault));
    // The parser leaves each map as a list of entries, which a later read would free.
    MessagePtr settled;
    GrowOrAbandon(message, [&] { settled = SharingCopy(*message); });
    message = std::move(settled);
    if (depth + Height(type, *message) > kMaxDepth) return TextFault{size, TooDeep()};
    return std::nullopt;
  }

  int32_t skipped() const { return skipped_; }

 private:
  [[gnu::noinline]] std::optional<TextFault> RunParser(MessagePtr& message, absl::string_view text,
                                                       int depth) {
    FirstError errors(text);
    const NameFinder finder(top_, errors);
    proto::TextFormat::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.AllowPartialMessage(true);
    parser.AllowUnknownField((flags_ & TFN_PRIVATE_SKIP_UNKNOWN) != 0);
    parser.SetFinder(&finder);
    parser.SetRecursionLimit(kMaxDepth + 1 - depth);
    bool well_formed = false;
    GrowOrAbandon(message, [&] {
      well_formed = (flags_ & TFN_PRIVATE_LENIENT) != 0
                        ? parser.MergeFromString(text, message.get())
                        : parser.ParseFromString(text, message.get());
    });
    skipped_ += errors.skipped;
    if (well_formed) return std::nullopt;
    return errors.fault.value_or(TextFault{0, "the text is malformed"});
  }

  PackedText PackAnys(absl::string_view text, int depth) {
    PackedText packed;
    size_t copied = 0;
    for (ExpandedAny& any : FindExpandedAnys(text)) {
      const Type* type = TypeOfUrl(any.url, top_);
      if (type == nullptr) continue;
      absl::StrAppend(&packed.text, text.substr(copied, any.start - copied));
      const size_t start = packed.text.size();
      std::optional<TextFault> fault = AppendFields(*type, any, text, depth, packed.text);
      if (fault) absl::StrAppend(&packed.text, text.substr(any.start, any.end - any.start));
      copied = any.end;
      packed.changes.push_back({std::move(any), start, packed.text.size(), std::move(fault)});
    }
    if (!packed.changes.empty()) absl::StrAppend(&packed.text, text.substr(copied));
    return packed;
  }

  std::optional<TextFault> AppendFields(const Type& type, const ExpandedAny& any,
                                        absl::string_view text, int depth, std::string& output) {
    depth += any.depth + 1;
    if (depth > kMaxDepth) return TextFault{any.opener, TooDeep()};
    const size_t body = any.opener + 1, size = any.closer - body;
    MessagePtr contents(type.prototype->New());
    if (auto fault = Read(type, contents, text.substr(body, size + 1), size, depth))
      return TextFault{body + fault->offset, std::move(fault->reason)};
    const absl::string_view closer = text[any.opener] == '{' ? "}" : ">";
    if (const absl::string_view found = text.substr(any.closer, 1); found != closer)
      return TextFault{any.closer, absl::StrCat("Expected \"", closer, "\", got: ", found)};
    try {
      RequireValidStrings(type, *contents);
    } catch (const Error& error) {
      return TextFault{any.start, error.message};
    }
    absl::StrAppend(&output, " type_url: \"", any.url, "\" value: \"",
                    absl::CEscape(PackedBytes(*contents)), "\";");
    return std::nullopt;
  }

  const Type& top_;
  uint32_t flags_;
  int32_t skipped_ = 0;
};

// With a `base`, the text is merged into it.
MessagePtr ParseText(const Type& type, const StandardText& input, uint32_t flags, int32_t* skipped,
                     MessagePtr base = nullptr) {
  const absl::string_view text = input.get();
  const NamedTypes packed_types;
  MessagePtr message = base != nullptr ? std::move(base) : MessagePtr(type.prototype->New());
  TextReader reader(type, flags);
  if (const std::optional<TextFault> found = reader.Read(type, message, text, text.size(), 0)) {
    const TextFault fault = FindDeepNesting(text.substr(0, found->offset + 1)).value_or(*found);
    input.RequireEndedBefore(fault.offset);
    FailAt(text, fault.offset, fault.reason);
  }
  RequirePossibleEscapes(text);
  RequireValidStrings(type, *message);
  RequireWholeInput(type, *message, flags);
  if (skipped != nullptr) *skipped = reader.skipped();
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
      return std::pair(HeldType(*node.type), IndependentCopy(node, nullptr));
    });
    const Type& found = *type;
    MessagePtr merged =
        ParseText(found, StandardText(text, size), TFN_PRIVATE_LENIENT, nullptr, std::move(base));
    return WithLock([&] { return NewHandle(*TopNode(found, std::move(merged))); });
  });
}
