// Writes the typed C++ classes: a header for each .proto file, and messages.hpp.
// Usage: generate_accessors PROTO_ROOT OUTPUT FILE.proto...
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "accessors.h"
#include "typed_schema.h"

namespace codegen {
namespace {

using Names = std::vector<std::pair<string, string>>;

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
// A Ptr's accessors are templates, so that a program compiles only those that it calls.
constexpr const char* kClass = R"(
class $C : public $::$kindWriter<$C, $::$kindReader<$C, $::Object<$C>>> {
 public:
  static constexpr char kTypeName[] = "$full";
  static constexpr char kPythonName[] = "$python";
  static inline $::TypeRef tfnative_type{kTypeName};

  TFNATIVE_INTERNAL_VALUE($C);
$members
  template <class TfnativeBase>
  struct TfnativeReads : $::$kindReader<$C, TfnativeBase> {
$reads  };
  template <class TfnativeBase>
  struct TfnativeWrites : $::$kindWriter<$C, TfnativeBase> {
$writes  };
};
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
    return text + "\nnamespace " + space_ + " {\n\n" + declarations_ + classes_ + "\n}  // namespace " + space_ + "\n";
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

  void AddAccessors(const Accessors& accessors, const Names& names) {
    for (const Accessor& accessor : accessors) {
      const string signature = Filled(accessor.signature, names);
      const string text = Filled(accessor.result, names) + " " + signature + " { return " +
                          Filled(accessor.body, names) + "; }\n";
      if ((accessor.owners & kValue) != 0) members_ += "  " + text;
      if ((accessor.owners & kPtr) != 0) (signature.back() != ')' ? reads_ : writes_) += "    " + text;
    }
  }

  void AddField(const Definition& type, int32_t index, const tfn_field_info& field) {
    tfn_private_field described{};
    Check(tfn_private_describe_field(type.full_name.c_str(), index, &described));
    const bool is_enum = field.value_type == kEnumType;
    const string stored = described.is_shared != 0
                              ? "::tfnative::Bytes"
                              : schema_.CppType(field.value_type, field.value_id);
    const Holds holds = described.is_shared != 0          ? Holds::kPayloads
                        : stored == "::std::string"       ? Holds::kStrings
                        : field.value_id >= 0 && !is_enum ? Holds::kMessages
                                                          : Holds::kNumbers;
    const string container =
        field.cardinality == TFN_MAP ? "Map<$K, $T>"
        : holds != Holds::kNumbers   ? "RepeatedPtrField<$T>"
        : is_enum                    ? "RepeatedField<int>"
                                     : "RepeatedField<$T>";
    members_ += "\n  static constexpr int k" + CamelCase(field.name) +
                "FieldNumber = " + std::to_string(field.number) + ";\n";
    Accessors accessors = AccessorsOf(field, holds);
    for (Accessor& accessor : accessors) {
      if (accessor.owners != kPtr || holds != Holds::kMessages) continue;
      for (string* text : {&accessor.result, &accessor.body})
        *text = Replaced(*text, "$T", "typename $::Later<TfnativeBase, $T>::Type");
    }
    AddAccessors(accessors,
                 {{"$All", "::tfnative::protobuf::" + container},
                  {"$F", kFacade},
                  {"$H", kHandle},
                  {"$n", std::to_string(field.number)},
                  {"$T", stored},
                  {"$K", schema_.CppType(field.key_type, -1)},
                  {"$in_oneof", field.oneof != nullptr ? "true" : "false"},
                  {"$x", Identifier(Mapped(field.name, std::tolower))}});
  }

  void AddOneof(const string& oneof, const std::vector<tfn_field_info>& members) {
    const string cases = CamelCase(oneof) + "Case";
    members_ += "\n  enum " + cases + " : int {\n";
    for (const tfn_field_info& member : members)
      members_ += "    k" + CamelCase(member.name) + " = " + std::to_string(member.number) + ",\n";
    members_ += "    " + Mapped(oneof, std::toupper) + "_NOT_SET = 0,\n  };\n";
    AddAccessors(AccessorsOfOneof(), {{"$F", kFacade},
                                      {"$H", kHandle},
                                      {"$n", std::to_string(members[0].number)},
                                      {"$T", cases},
                                      {"$x", oneof}});
  }

  void AddType(const Definition& type) {
    space_ = type.space;
    const string kind = type.full_name == "tensorflow.TensorProto" ? "Tensor"
                        : type.full_name == "google.protobuf.Any"  ? "Any"
                                                                   : "";
    if (!kind.empty())
      includes_ += "#include \"tfnative/internal/" + Mapped(kind, std::tolower) + ".hpp\"\n";
    declarations_ += Filled("class $C;\nusing Const$C = ::tfnative::Ptr<const $C>;\n",
                            {{"$C", type.flat_name}});
    members_ = NestedNames(type);
    reads_.clear();
    writes_.clear();
    std::map<string, std::vector<tfn_field_info>> oneofs;
    int32_t index = 0;
    for (const tfn_field_info& field : FieldsOf(type)) {
      AddField(type, index++, field);
      if (field.oneof != nullptr) oneofs[field.oneof].push_back(field);
    }
    for (const auto& [oneof, members] : oneofs) AddOneof(oneof, members);
    classes_ += Filled(kClass, {{"$C", type.flat_name},
                                {"$kind", kind},
                                {"$full", type.full_name},
                                {"$python", type.python_name},
                                {"$members", members_},
                                {"$reads", reads_},
                                {"$writes", writes_}});
  }

  static constexpr int32_t kEnumType = 14;
  static constexpr const char* kFacade = "this->TfnativeFacade(tfnative_type)";
  static constexpr const char* kHandle = "this->TfnativeHandle()";

  const Schema& schema_;
  string space_, includes_, declarations_, classes_;
  string members_, reads_, writes_;  // of the type at hand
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
