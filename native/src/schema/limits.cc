#include "schema/limits.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <vector>

namespace tfn {
namespace {

// Each part of a file gets a copy of its whole path, and each member one of its scope's name and
// its file's.
constexpr int kDeepestBraces = 100;
constexpr size_t kLongestName = 512;
// libprotobuf compares each range with each other, and with each field or value.
constexpr size_t kMostRanges = 2000;
// Each such name needs one more underscore in its accessors than the last.
constexpr int kMostNamesAlike = 32;
// Each file walks all the public imports that it can reach.
constexpr size_t kMostPublicImportWork = 1 << 24;
// A table of a closed enum's values counts them in 16 bits, and each field has a table of its own.
constexpr int kMostClosedValues = 65535;
constexpr size_t kMostEnumWork = 1 << 23;

using Ranges = std::vector<std::pair<int64_t, int64_t>>;  // each without its end

class FileLimits {
 public:
  explicit FileLimits(const ProtoFile& file) : file_(file) {}

  void Check() const {
    const proto::FileDescriptorProto& contents = file_.contents;
    if (contents.name().size() > kLongestName) {
      Fail(TFN_DECODE_FAILED, file_.path, ": a file's name has ", contents.name().size(),
           " characters; the limit is ", kLongestName);
    }
    const size_t scope = contents.package().size();
    for (const auto& type : contents.message_type()) Check(type, scope);
    for (const auto& type : contents.enum_type()) Check(type, scope);
    for (const auto& field : contents.extension()) NameLength(field, scope);
    for (const auto& service : contents.service()) {
      const size_t inside = NameLength(service, scope);
      for (const auto& method : service.method()) NameLength(method, inside);
    }
  }

 private:
  template <class Part, class... Reason>
  [[noreturn]] void Refuse(const Part& part, const Reason&... reason) const {
    constexpr size_t kShown = 60;
    Fail(TFN_DECODE_FAILED, file_.PlaceOf(part), part.name().substr(0, kShown),
         part.name().size() > kShown ? "... " : " ", reason...);
  }

  template <class Part>
  size_t NameLength(const Part& part, size_t scope) const {
    const size_t length = scope + (scope > 0 ? 1 : 0) + part.name().size();
    if (length > kLongestName)
      Refuse(part, "has a full name of ", length, " characters; the limit is ", kLongestName);
    return length;
  }

  // libprotobuf would word an error for each pair that overlaps.
  template <class Part>
  void RequireFewRanges(const Part& part, Ranges ranges) const {
    if (ranges.size() > kMostRanges)
      Refuse(part, "has ", ranges.size(), " ranges of numbers; the limit is ", kMostRanges);
    std::sort(ranges.begin(), ranges.end());
    const auto overlap = std::adjacent_find(ranges.begin(), ranges.end(),
                                            [](auto& a, auto& b) { return b.first < a.second; });
    if (overlap != ranges.end())
      Refuse(part, "has two ranges of numbers that overlap at ", (overlap + 1)->first);
  }

  void Check(const proto::EnumDescriptorProto& type, size_t scope) const {
    NameLength(type, scope);
    Ranges ranges;
    for (const auto& range : type.reserved_range())
      ranges.emplace_back(range.start(), int64_t{range.end()} + 1);
    RequireFewRanges(type, std::move(ranges));
    for (const auto& value : type.value()) NameLength(value, scope);
  }

  void Check(const proto::DescriptorProto& type, size_t outer) const {
    const size_t scope = NameLength(type, outer);
    Ranges ranges;
    for (const auto& range : type.reserved_range()) ranges.emplace_back(range.start(), range.end());
    for (const auto& range : type.extension_range())
      ranges.emplace_back(range.start(), range.end());
    RequireFewRanges(type, std::move(ranges));
    std::map<std::string, int> alike;
    const auto check_member = [&](const auto& member) {
      NameLength(member, scope);
      std::string letters = absl::AsciiStrToLower(member.name());
      letters.erase(std::remove(letters.begin(), letters.end(), '_'), letters.end());
      if (++alike[letters] > kMostNamesAlike) {
        Refuse(type, "has over ", kMostNamesAlike, " names that differ from ", member.name(),
               " only in case or in underscores");
      }
    };
    std::for_each(type.field().begin(), type.field().end(), check_member);
    std::for_each(type.oneof_decl().begin(), type.oneof_decl().end(), check_member);
    for (const auto& field : type.extension()) NameLength(field, scope);
    for (const auto& nested : type.enum_type()) Check(nested, scope);
    for (const auto& nested : type.nested_type()) Check(nested, scope);
  }

  const ProtoFile& file_;
};

}  // namespace

void RequireShallowText(const ProtoFile& file, absl::string_view text) {
  if (std::count(text.begin(), text.end(), '{') <= kDeepestBraces) return;
  int depth = 0;
  ForEachToken(text, [&](const proto::io::Tokenizer::Token& token) {
    if (token.text == "}" && depth > 0) --depth;
    if (token.text == "{" && ++depth > kDeepestBraces) {
      Fail(TFN_DECODE_FAILED, file.PlaceAt(token.line, token.column),
           "braces nest past the recursion limit of ", kDeepestBraces);
    }
  });
}

void RequireWithinLimits(const std::list<ProtoFile>& files) {
  size_t public_imports = 0;
  for (const ProtoFile& file : files) {
    FileLimits(file).Check();
    public_imports += file.contents.public_dependency_size();
    if (public_imports * files.size() > kMostPublicImportWork) {
      Fail(TFN_DECODE_FAILED, file.path, ": a schema of ", files.size(), " files is limited to ",
           kMostPublicImportWork / files.size(), " public imports");
    }
  }
}

void RequireAffordableEnums(const ProtoFile& file, const Declarations& declared, size_t& work) {
  for (const proto::Descriptor* type : declared.types) {
    for (int i = 0; i < type->field_count(); ++i) {
      const Descriptor& field = *type->field(i);
      if (!field.legacy_enum_field_treated_as_closed()) continue;
      const int count = field.enum_type()->value_count();
      if (count > kMostClosedValues) {
        Fail(TFN_DECODE_FAILED, file.PlaceOf(field), "the closed enum ",
             field.enum_type()->full_name(), " has ", count, " values; the limit is ",
             kMostClosedValues);
      }
      work += count;
      if (work > kMostEnumWork) {
        Fail(TFN_DECODE_FAILED, file.PlaceOf(field), "the fields of closed enums have over ",
             kMostEnumWork, " values in all, which is the limit");
      }
    }
  }
}

}  // namespace tfn
