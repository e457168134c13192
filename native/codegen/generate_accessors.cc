// Writes the typed C++ classes: a header for each .proto file, and messages.hpp.
// Usage: generate_accessors PROTO_ROOT OUTPUT FILE.proto...
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "typed_schema.h"

namespace codegen {
namespace {

using Names = std::vector<std::pair<string, string>>;

// One that ends in `const` belongs to the class that only reads. $x is the field's name, $n its
// number, $T its C++ type, $Out what a read gives, $K a map's key and $:: tfnative::internal.
struct Accessor {
  const char* result;
  const char* signature;
  const char* body;
};
using Accessors = std::vector<Accessor>;

// clang-format off
Accessors AccessorsOf(const tfn_field_info& field, bool is_message, bool is_text) {
  Accessors found = {{"void", "clear_$x()", "$::Clear(*this, $n)"}};
  const auto add_if = [&](bool applies, const Accessors& more) {
    if (applies) found.insert(found.end(), more.begin(), more.end());
  };
  const bool is_singular = field.cardinality == TFN_SINGULAR;
  const bool is_repeated = field.cardinality == TFN_REPEATED;
  add_if(is_singular, {{"$Out", "$x() const", "$::Read<$T>(*this, $n)"}});
  add_if(field.has_presence != 0, {{"bool", "has_$x() const", "$::Has(*this, $n)"}});
  add_if(is_singular && !is_message, {
      {"void", "set_$x($::In<$T> given)", "$::Write(*this, $n, given.value)"}});
  add_if(is_singular && (is_message || is_text), {
      {"$::Mutable<$T>", "mutable_$x()", "$::MutableValue<$T>(*this, $n)"}});
  add_if(is_singular && is_text, {
      {"void", "set_$x(const void* bytes, ::size_t count)", "set_$x({bytes, count})"},
      {"::std::unique_ptr<$T>", "release_$x()", "$::ReleaseText(*this, $n)"},
      {"void", "set_allocated_$x($::AllocatedText given)", "given.PutIn(*this, $n, $in_oneof)"}});
  add_if(is_singular && is_message, {
      {"$T", "release_$x()", "$T($::ReleaseChild(*this, $n, false))"},
      {"$T", "unsafe_arena_release_$x()", "$T($::ReleaseChild(*this, $n, true))"},
      // By value, because a const child would bind to a const reference.
      {"void", "set_allocated_$x($T given)", "$::SetAllocated(*this, $n, given, false) /* NOLINT */"},
      {"void", "unsafe_arena_set_allocated_$x($T given)", "$::SetAllocated(*this, $n, given, true) /* NOLINT */"}});
  add_if(!is_singular, {{"int", "$x_size() const", "$::Size(*this, $n)"}});
  add_if(is_repeated, {
      {"$Out", "$x(::int64_t position) const", "$::ReadAt<$T>(*this, $n, position)"},
      {"::tfnative::RepeatedField<$T>", "$x() const", "{*this, $n}"},
      {"::tfnative::MutableRepeatedField<$T>", "mutable_$x()", "{*this, $n}"}});
  add_if(is_repeated && !is_message, {
      {"void", "set_$x(::int64_t position, $::In<$T> given)", "$::WriteAt(*this, $n, position, given.value)"},
      {"void", "add_$x($::In<$T> given)", "$::Append(*this, $n, given.value)"}});
  add_if(is_repeated && (is_message || is_text), {
      {"$::Mutable<$T>", "mutable_$x(::int64_t position)", "$::MutableAt<$T>(*this, $n, position)"},
      {"$::Mutable<$T>", "add_$x()", "$::AddEmpty<$T>(*this, $n)"}});
  add_if(is_repeated && is_text, {
      {"void", "set_$x(::int64_t position, const void* bytes, ::size_t count)", "set_$x(position, {bytes, count})"},
      {"void", "add_$x(const void* bytes, ::size_t count)", "add_$x({bytes, count})"}});
  add_if(field.cardinality == TFN_MAP, {
      {"::tfnative::MapField<$K, $T>", "$x() const", "{*this, $n}"},
      {"::tfnative::MutableMapField<$K, $T>", "mutable_$x()", "{*this, $n}"}});
  return found;
}
// clang-format on

constexpr const char* kEnumFunctions = R"(
inline constexpr $E $E_MIN = static_cast<$E>($min), $E_MAX = static_cast<$E>($max);
inline const ::std::string& $E_Name(int number) { return $::NamesOf<$E>("$full").Name(number); }
inline bool $E_IsValid(int number) { return !$E_Name(number).empty(); }
inline bool $E_Parse(::std::string_view name, $E* found) {
  return $::NamesOf<$E>("$full").Parse(name, found);
}
)";
constexpr const char* kNestedEnum = R"(  using $short = $Q;
  static constexpr $Q $short_MIN = $Q_MIN, $short_MAX = $Q_MAX;
  static const ::std::string& $short_Name(int number) { return $Q_Name(number); }
  static bool $short_IsValid(int number) { return $Q_IsValid(number); }
  static bool $short_Parse(::std::string_view name, $Q* found) { return $Q_Parse(name, found); }
)";
constexpr const char* kClasses = R"(
class Const$C : public $::$kindReader<$C, Const$C> {
 public:
  static constexpr char kTypeName[] = "$full";
  static constexpr char kPythonName[] = "$python";

  TFNATIVE_INTERNAL_POINTER(Const$C);
  using $::$kindReader<$C, Const$C>::$kindReader;
$reads};

class $C : public $::$kindWriter<$C, Const$C> {
 public:
  TFNATIVE_INTERNAL_POINTER($C);
  using $::$kindWriter<$C, Const$C>::$kindWriter;
  $C($C* other) : $C($::Own{other != nullptr ? $::ShareOf(*other).result : 0}) {}
  // A const pointer gives no mutable one: use Clone().
  explicit $C(const Const$C&) = delete;
  $C(const $::Frozen<$C>&&) = delete;
  template <class Given, ::std::enable_if_t<::std::is_same_v<Given, Const$C>, int> = 0>
  $C& operator=(const Given&) = delete;
$writes};
)";

string Filled(string text, const Names& names) {
  for (const auto& [name, value] : names) text = Replaced(text, name, value);
  return Replaced(text, "$::", "::tfnative::internal::");
}

string HeaderFor(const string& proto) {
  return "tfnative/typed/" + proto.substr(0, proto.rfind('.')) + ".hpp";
}

class Header {
 public:
  Header(const Schema& schema, const string& file) : schema_(schema) {
    for (const Definition& definition : schema.enums) {
      if (definition.file == file) AddEnum(definition);
    }
    for (const Definition& type : schema.types) {
      if (type.file == file) AddType(type);
    }
  }

  string Text(const std::vector<string>& imports) const {
    string text = "#pragma once\n\n#include \"tfnative/internal/message.hpp\"\n" + includes_;
    for (const string& import : imports) text += "#include \"" + HeaderFor(import) + "\"\n";
    if (space_.empty()) return text;
    return text + "\nnamespace " + space_ + " {\n\n" + declarations_ + classes_ + "\n" +
           definitions_ + "\n}  // namespace " + space_ + "\n";
  }

 private:
  static string ValueName(const Definition& definition, const string& value) {
    return definition.parent.empty() ? Identifier(value)
                                     : definition.flat_name + "_" + Identifier(value);
  }

  void AddEnum(const Definition& definition) {
    space_ = definition.space;
    const string& name = definition.flat_name;
    int32_t least = INT32_MAX, most = INT32_MIN;
    declarations_ += "enum " + name + " : int {\n";
    for (const auto& [value, number] : ValuesOf(definition)) {
      declarations_ += "  " + ValueName(definition, value) + " = " + std::to_string(number) + ",\n";
      least = std::min(least, number);
      most = std::max(most, number);
    }
    // A nested enum's bounds have its short name after its flat one.
    const string bounds = definition.parent.empty() ? name : name + "_" + definition.short_name;
    declarations_ += "};" + Filled(kEnumFunctions, {{"$E_MIN", bounds + "_MIN"},
                                                    {"$E_MAX", bounds + "_MAX"},
                                                    {"$E", name},
                                                    {"$full", definition.full_name},
                                                    {"$min", std::to_string(least)},
                                                    {"$max", std::to_string(most)}});
    if (most < INT32_MAX)
      declarations_ +=
          "inline constexpr int " + bounds + "_ARRAYSIZE = " + std::to_string(most + 1) + ";\n";
    declarations_ += '\n';
  }

  string NestedNames(const Definition& type) const {
    string text;
    for (const Definition& nested : schema_.types) {
      if (nested.parent == type.full_name)
        text += "  using " + nested.short_name + " = " + nested.Qualified() + ";\n";
    }
    for (const Definition& nested : schema_.enums) {
      if (nested.parent != type.full_name) continue;
      const string bounds = nested.Qualified() + "_" + nested.short_name;
      text += Filled(
          kNestedEnum,
          {{"$Q_M", bounds + "_M"}, {"$Q", nested.Qualified()}, {"$short", nested.short_name}});
      text += "  static constexpr int " + nested.short_name + "_ARRAYSIZE = " + bounds +
              "_ARRAYSIZE;\n";
      for (const auto& [value, number] : ValuesOf(nested)) {
        text += "  static constexpr " + nested.Qualified() + " " + Identifier(value) +
                " = ::" + nested.space + "::" + ValueName(nested, value) + ";\n";
      }
    }
    return text;
  }

  // Classes refer to each other, so accessors are defined after all of them.
  void AddAccessor(const Definition& type, const Accessor& accessor, const Names& names) {
    const string result = Filled(accessor.result, names),
                 signature = Filled(accessor.signature, names);
    const bool reads = signature.back() != ')';
    (reads ? reads_ : writes_) += "  " + result + " " + signature + ";\n";
    definitions_ += string("inline auto ") + (reads ? "Const" : "") + type.flat_name +
                    "::" + signature + " -> " + result + " { return " +
                    Filled(accessor.body, names) + "; }\n";
  }

  void AddField(const Definition& type, const tfn_field_info& field) {
    const string stored = schema_.CppType(field.value_type, field.value_id);
    const bool is_message = field.value_id >= 0 && field.value_type != kEnumType;
    const Names names = {
        {"$x", Identifier(Mapped(field.name, std::tolower))},
        {"$n", std::to_string(field.number)},
        {"$T", stored},
        {"$Out", is_message ? schema_.types[field.value_id].Qualified("Const") : stored},
        {"$K", schema_.CppType(field.key_type, -1)},
        {"$in_oneof", field.oneof != nullptr ? "true" : "false"}};
    reads_ += "\n  static constexpr int k" + CamelCase(field.name) +
              "FieldNumber = " + std::to_string(field.number) + ";\n";
    writes_ += '\n';
    for (const Accessor& accessor : AccessorsOf(field, is_message, stored == "::std::string"))
      AddAccessor(type, accessor, names);
  }

  void AddOneof(const Definition& type, const string& oneof,
                const std::vector<tfn_field_info>& members) {
    const string cases = CamelCase(oneof) + "Case";
    reads_ += "\n  enum " + cases + " : int {\n";
    for (const tfn_field_info& member : members)
      reads_ += "    k" + CamelCase(member.name) + " = " + std::to_string(member.number) + ",\n";
    reads_ += "    " + Mapped(oneof, std::toupper) + "_NOT_SET = 0,\n  };\n";
    const Names names = {{"$x", oneof}, {"$n", std::to_string(members[0].number)}, {"$T", cases}};
    AddAccessor(type, {"$T", "$x_case() const", "static_cast<$T>($::Case(*this, $n))"}, names);
    AddAccessor(type, {"void", "clear_$x()", "$::ClearOneof(*this, $n)"}, names);
  }

  void AddType(const Definition& type) {
    space_ = type.space;
    const string kind = type.full_name == "tensorflow.TensorProto" ? "Tensor"
                        : type.full_name == "google.protobuf.Any"  ? "Any"
                                                                   : "";
    if (!kind.empty())
      includes_ += "#include \"tfnative/internal/" + Mapped(kind, std::tolower) + ".hpp\"\n";
    declarations_ += "class Const" + type.flat_name + ";\nclass " + type.flat_name + ";\n";
    reads_ = NestedNames(type);
    writes_.clear();
    std::map<string, std::vector<tfn_field_info>> oneofs;
    for (const tfn_field_info& field : FieldsOf(type)) {
      AddField(type, field);
      if (field.oneof != nullptr) oneofs[field.oneof].push_back(field);
    }
    for (const auto& [oneof, members] : oneofs) AddOneof(type, oneof, members);
    classes_ += Filled(kClasses, {{"$C", type.flat_name},
                                  {"$kind", kind},
                                  {"$full", type.full_name},
                                  {"$python", type.python_name},
                                  {"$reads", reads_},
                                  {"$writes", writes_}});
  }

  static constexpr int32_t kEnumType = 14;

  const Schema& schema_;
  string space_, includes_, declarations_, classes_, definitions_;
  string reads_, writes_;  // of the type at hand
};

// A file that has only services is not linked into the library, so its imports come from its text.
std::vector<string> ImportsOf(const std::filesystem::path& root, const string& file) {
  tfn_private_file described{};
  if (tfn_private_describe_file(file.c_str(), &described) >= 0)
    return Words(described.dependencies);
  std::vector<string> imports;
  std::ifstream input(root / file);
  for (string line; std::getline(input, line);) {
    const size_t start = line.find('"') + 1;
    if (line.rfind("import ", 0) == 0)
      imports.push_back(line.substr(start, line.find('"', start) - start));
  }
  return imports;
}

void WriteFile(const std::filesystem::path& path, const string& source, const string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream output;
  output.exceptions(std::ios::failbit | std::ios::badbit);
  output.open(path);
  output << "// Written by tfnative's build, from " << source << ".\n" << text;
  output.close();
}

void WriteHeaders(const std::filesystem::path& root, const std::filesystem::path& output,
                  std::vector<string> files) {
  const Schema schema;
  string everything = "#pragma once\n\n";
  for (size_t i = 0; i < files.size(); ++i) {
    const string file = files[i];
    const std::vector<string> imports = ImportsOf(root, file);
    for (const string& import : imports) {
      if (std::count(files.begin(), files.end(), import) == 0) files.push_back(import);
    }
    WriteFile(output / HeaderFor(file), file, Header(schema, file).Text(imports));
    everything += "#include \"" + HeaderFor(file) + "\"\n";
  }
  WriteFile(output / "tfnative/messages.hpp", "every .proto file", everything);
}

}  // namespace
}  // namespace codegen

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  codegen::WriteHeaders(argv[1], argv[2], {argv + 3, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "generate_accessors: " << error.what() << "\n";
  return 1;
}
