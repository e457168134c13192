// The C functions of private/headers.h: what goes around a file's declarations.
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <set>

#include "base/crc32c.h"
#include "headers.h"
#include "headers/declarations.h"
#include "ownership/slots.h"
#include "ownership/view.h"

namespace tfn::headers {
namespace {

// Google's files are often imported only for their options, so those count only where a field
// needs them.
std::set<string> ImportsOf(const File& file) {
  std::set<string> keys;
  for (const string& key : file.imports) {
    if (!absl::StartsWith(key, "@0.")) keys.insert(key);
  }
  for (const Definition& type : TypesIn(file)) {
    for (const tfn_field_info& field : type.Fields()) {
      if (field.value_id >= 0) keys.insert(Definition::OfValues(field).file);
    }
  }
  keys.erase(file.key);
  return keys;
}

// The headers of loaded files find each other with no include path.
string IncludesOf(const File& file) {
  string text = "#include \"tfnative/internal/message.hpp\"\n";
  const auto has = [&](const char* key) {
    return std::count(file.types.begin(), file.types.end(), key) > 0;
  };
  if (has("tensorflow.TensorProto")) text += "#include \"tfnative/internal/tensor.hpp\"\n";
  if (has("google.protobuf.Any")) text += "#include \"tfnative/internal/any.hpp\"\n";
  string up;
  for (const char letter : file.name) up += letter == '/' ? "../" : "";
  for (const string& key : ImportsOf(file)) {
    const File import(key);
    absl::StrAppend(&text, "#include \"", import.unit.empty() ? "tfnative/typed/" : up,
                    import.name.substr(0, import.name.rfind(".proto")), ".hpp\"\n");
  }
  return text;
}

string InNamespace(const string& space, const string& text) {
  if (text.empty()) return "";
  return absl::StrCat("\nnamespace ", space, " {\n\n", text, "\n}  // namespace ", space, "\n");
}

string LoaderOf(const string& name, absl::string_view set) {
  constexpr size_t kBytesInALine = 24;
  string lines;
  for (size_t at = 0; at < set.size(); at += kBytesInALine) {
    // Two question marks could start a trigraph.
    absl::StrAppend(
        &lines, "\n        \"",
        absl::StrReplaceAll(absl::CEscape(set.substr(at, kBytesInALine)), {{"?", "\\?"}}), "\"");
  }
  return absl::StrCat(
      "struct ", name, " {\n  static const Schema& Loaded() {\n",
      "    static constexpr char kSet[] = \"\"", lines, ";\n",
      "    static const Schema schema = Schema::Load({kSet, sizeof kSet - 1});\n",
      "    return schema;\n  }\n",
      "  static int32_t TypeId(const char* name) { return Loaded().TypeId(name); }\n",
      "  static int32_t EnumId(const char* name) { return Loaded().EnumId(name); }\n};\n");
}

string HeaderOf(const File& file, absl::string_view set) {
  if (file.unit.empty())
    return "#pragma once\n\n" + IncludesOf(file) +
           InNamespace(file.space, DeclarationsOf(file, ""));
  // Two folders may each have a copy of one header, which `#pragma once` would take for two.
  const string mark = absl::StrCat(absl::Hex(Crc32c(file.name), absl::kZeroPad8),
                                   absl::Hex(Crc32c(set), absl::kZeroPad8));
  const string name = "Schema_" + mark, loader = "::tfnative::internal::" + name;
  string bindings;
  for (const Definition& definition : EnumsIn(file)) bindings += BindingOf(definition, loader);
  return absl::StrCat(
      "#ifndef TFNATIVE_SCHEMA_", mark, "\n#define TFNATIVE_SCHEMA_", mark, "\n\n",
      IncludesOf(file), InNamespace("tfnative::internal", LoaderOf(name, set)),
      InNamespace(file.space, DeclarationsOf(file, loader)),
      bindings.empty() ? "" : "\n#ifdef TFNATIVE_INTERNAL_BIND_ENUM\n" + bindings + "#endif\n",
      "\n#endif\n");
}

string EnumsHeader() {
  string text = "#pragma once\n\n";
  for (int32_t id = 0; id < tfn_private_built_in_enums(); ++id) {
    const Definition definition = Definition::OfEnum(tfn_enum_name(id));
    absl::StrAppend(&text, "namespace ", definition.space, " { enum ", definition.flat_name,
                    " : int; }\n", BindingOf(definition, ""));
  }
  return text;
}

tfn_handle ViewOfText(string text) {
  return WithLock([&] { return NewHandle(*MakeRef<View>(Adopt(std::move(text)), false)); });
}

}  // namespace
}  // namespace tfn::headers

tfn_handle tfn_private_header_imports(const char* file) {
  namespace headers = tfn::headers;
  return tfn::Guarded([&] {
    return headers::ViewOfText(absl::StrJoin(headers::ImportsOf(headers::File(file)), "\n"));
  });
}

tfn_handle tfn_private_header(const char* file, const char* set, size_t size) {
  namespace headers = tfn::headers;
  return tfn::Guarded(
      [&] { return headers::ViewOfText(headers::HeaderOf(headers::File(file), {set, size})); });
}

tfn_handle tfn_private_enums_header(void) {
  return tfn::Guarded([] { return tfn::headers::ViewOfText(tfn::headers::EnumsHeader()); });
}
