#include "schema/proto_file.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <utf8_validity.h>

#include <algorithm>

#include "schema/dynamic_ops.h"
#include "schema/limits.h"
#include "schema/prune.h"

namespace tfn {
namespace {

using BuildErrors = proto::DescriptorPool::ErrorCollector;

std::string PlaceInFile(const ProtoFile& file, const proto::Message* part,
                        BuildErrors::ErrorLocation aspect, absl::string_view name) {
  int line = -1;
  int column = 0;
  aspect == BuildErrors::IMPORT ? file.places.FindImport(part, name, &line, &column)
                                : file.places.Find(part, aspect, &line, &column);
  return file.PlaceAt(line, column) + (line < 0 ? absl::StrCat(name, ": ") : "");
}

// No exception may pass through libprotobuf, so the first fault is kept for later.
class FirstFault final : public proto::io::ErrorCollector, public BuildErrors {
 public:
  explicit FirstFault(const ProtoFile& file) : file_(file) {}

  void RecordError(int line, int column, absl::string_view reason) override {
    if (text_.empty()) Keep(file_.PlaceAt(line, column), reason);
  }
  void RecordError(absl::string_view, absl::string_view name, const proto::Message* part,
                   ErrorLocation aspect, absl::string_view reason) override {
    if (text_.empty()) Keep(PlaceInFile(file_, part, aspect, name), reason);
  }
  void Report() const {
    if (!text_.empty()) Fail(TFN_DECODE_FAILED, text_);
  }

 private:
  void Keep(absl::string_view place, absl::string_view reason) {
    constexpr size_t kLongestReason = 400;
    text_ = absl::StrCat(place, reason.substr(0, kLongestReason));
  }

  const ProtoFile& file_;
  std::string text_;
};

bool IsName(absl::string_view name) {
  return !name.empty() && utf8_range::IsStructurallyValid(name) &&
         std::none_of(name.begin(), name.end(), absl::ascii_iscntrl);
}

void ParseProto(absl::string_view text, ProtoFile& file) {
  RequireShallowText(file, text);
  FirstFault fault(file);
  proto::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  proto::io::Tokenizer tokens(&input, &fault);
  proto::compiler::Parser parser;
  parser.RecordErrorsTo(&fault);
  parser.RecordSourceLocationsTo(&file.places);
  const bool parsed = parser.Parse(&tokens, &file.contents);
  fault.Report();
  if (!parsed) Fail(TFN_DECODE_FAILED, file.path, ": it is not a .proto file");
}

const proto::DescriptorProto& PartOf(const proto::FileDescriptorProto& file,
                                     const proto::Descriptor& type) {
  const proto::Descriptor* outer = type.containing_type();
  return outer != nullptr ? PartOf(file, *outer).nested_type(type.index())
                          : file.message_type(type.index());
}

// libprotobuf would abort on these, or read past their fields.
void RequireUsable(const ProtoFile& file, const proto::DescriptorProto& type) {
  const auto refuse = [&](const auto&... reason) {
    Fail(TFN_DECODE_FAILED, file.PlaceOf(type), type.name(), reason...);
  };
  if (type.field_size() > kMostFields)
    refuse(" has ", type.field_size(), " fields; the limit is ", kMostFields);
  if (type.options().map_entry() && type.field_size() != 2)
    refuse(" is a map's entry, so it must have two fields");
  for (const proto::DescriptorProto& nested : type.nested_type()) RequireUsable(file, nested);
}

}  // namespace

std::string ProtoFile::PlaceAt(int line, int column) const {
  if (line < 0) return absl::StrCat(path, ": ");
  return absl::StrCat(path, ":", line + 1, ":", column + 1, ": ");
}

std::string ProtoFile::PlaceOf(const proto::Message& part) const {
  return PlaceInFile(*this, &part, BuildErrors::NAME, contents.name());
}

std::string ProtoFile::PlaceOf(const Descriptor& field) const {
  if (!field.is_extension())
    return PlaceOf(PartOf(contents, *field.containing_type()).field(field.index()));
  const proto::Descriptor* scope = field.extension_scope();
  return PlaceOf(scope != nullptr ? PartOf(contents, *scope).extension(field.index())
                                  : contents.extension(field.index()));
}

void ForEachToken(absl::string_view text,
                  absl::FunctionRef<void(const proto::io::Tokenizer::Token&)> visit) {
  struct Ignored final : proto::io::ErrorCollector {
    void RecordError(int, int, absl::string_view) override {}
  } errors;
  proto::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  proto::io::Tokenizer tokens(&input, &errors);
  while (tokens.Next()) visit(tokens.current());
}

void ReadSource(const tfn_private_schema_source& source, std::list<ProtoFile>& files) {
  const absl::string_view data(source.size > 0 ? source.data : "", source.size);
  if (source.name != nullptr) {
    ProtoFile& file = files.emplace_back();
    file.path = source.path;
    file.is_reference = source.is_reference != 0;
    if (!IsName(source.name)) Fail(TFN_DECODE_FAILED, file.path, ": its name is not plain text");
    ParseProto(data, file);
    file.contents.set_name(source.name);
    return Prune(file.contents);
  }
  GrowOrAbandon(std::make_unique<proto::FileDescriptorSet>(), [&](proto::FileDescriptorSet& set) {
    const auto has_name = [](const proto::FileDescriptorProto& file) {
      return IsName(file.name());
    };
    if (!set.ParseFromString(data) ||
        !std::all_of(set.file().begin(), set.file().end(), has_name) ||
        !set.GetReflection()->GetUnknownFields(set).empty())
      Fail(TFN_DECODE_FAILED, source.path, ": it is not a FileDescriptorSet",
           InCallersWords(", nor a file whose name ends in .proto",
                          ": write one with `protoc --include_imports -o`"));
    for (proto::FileDescriptorProto& contents : *set.mutable_file()) {
      ProtoFile& file = files.emplace_back();
      file.path = source.path;
      file.contents = std::move(contents);
      Prune(file.contents);
    }
  });
}

const proto::FileDescriptor& ProtoFile::BuildInto(proto::DescriptorPool& pool) const {
  for (const proto::DescriptorProto& type : contents.message_type()) RequireUsable(*this, type);
  FirstFault fault(*this);
  const proto::FileDescriptor* built = pool.BuildFileCollectingErrors(contents, &fault);
  fault.Report();
  if (built == nullptr) Fail(TFN_DECODE_FAILED, path, ": ", contents.name(), " is not valid");
  return *built;
}

}  // namespace tfn
