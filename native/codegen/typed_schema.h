// The schema as libtfnative describes it, with the names that generated C++ gives its parts.
#pragma once

#include <algorithm>
#include <cctype>
#include <sstream>
#include <string>
#include <vector>

#include "descriptors.h"
#include "tfnative/tfnative.hpp"

namespace codegen {

using std::string;
using tfnative::Check;

inline string Replaced(string text, const string& old, const string& replacement) {
  for (size_t at = 0; (at = text.find(old, at)) != string::npos; at += replacement.size())
    text.replace(at, old.size(), replacement);
  return text;
}

inline std::vector<string> Words(const string& text) {
  std::vector<string> words;
  std::istringstream input(text);
  for (string word; input >> word;) words.push_back(word);
  return words;
}

inline string Mapped(string text, int (*change)(int)) {
  for (char& letter : text) letter = static_cast<char>(change(letter));
  return text;
}

// As protoc writes it: `int64_val` is `Int64Val`, and a letter after a digit is a capital.
inline string CamelCase(const string& name) {
  string result;
  bool capital = true;
  for (const char letter : name) {
    if (letter != '_') result += capital ? static_cast<char>(std::toupper(letter)) : letter;
    capital = std::isalpha(letter) == 0;
  }
  return result;
}

inline string Identifier(const string& name) {
  static const std::vector<string> keywords = Words(
      "NULL alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char "
      "char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
      "consteval constexpr constinit continue decltype default delete do double dynamic_cast else "
      "enum explicit export extern false float for friend goto if inline int long mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast requires return short signed sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid typename "
      "union unsigned using virtual void volatile wchar_t while xor xor_eq");
  return std::count(keywords.begin(), keywords.end(), name) > 0 ? name + "_" : name;
}

// A message type or an enum.
struct Definition {
  Definition(int32_t id, const char* name, const tfn_private_place& place)
      : id(id), full_name(name), file(place.file), parent(place.containing_type) {
    tfn_private_file described{};
    Check(tfn_private_describe_file(place.file, &described));
    const string package = described.package;
    const string local = full_name.substr(package.empty() ? 0 : package.size() + 1);
    // As in Python, `tensorflow` is the root, and every other package is beneath it.
    string beneath = package.empty() ? "" : "." + package;
    if ((beneath + ".").rfind(".tensorflow.", 0) == 0)
      beneath.erase(0, string(".tensorflow").size());
    space = "tfnative::tf" + Replaced(beneath, ".", "::");
    python_name = "tfnative" + beneath + "." + local;
    flat_name = Identifier(Replaced(local, ".", "_"));
    short_name = Identifier(local.substr(local.rfind('.') + 1));
  }

  string Qualified() const { return "::" + space + "::" + flat_name; }

  int32_t id;
  string full_name, file, parent;
  string space, python_name;
  string flat_name, short_name;  // ApiDef_Arg and Arg
};

struct Schema {
  Schema() {
    for (int32_t id = 0; const char* name = tfn_type_name(id); ++id) {
      tfn_private_type type{};
      Check(tfn_private_describe_type(name, &type));
      types.emplace_back(id, name, type.place);
    }
    for (int32_t id = 0; const char* name = tfn_enum_name(id); ++id) {
      tfn_private_place place{};
      Check(tfn_private_describe_enum(name, &place));
      enums.emplace_back(id, name, place);
    }
  }

  // `type` is as FieldDescriptorProto.Type numbers it.
  string CppType(int32_t type, int32_t value_id) const {
    static const std::vector<string> names = Words(
        "- double float ::int64_t ::uint64_t ::int32_t ::uint64_t ::uint32_t bool ::std::string "
        "message "
        "message ::std::string ::uint32_t enum ::int32_t ::int64_t ::int32_t ::int64_t");
    const string& name = names.at(type);
    if (name == "message") return types.at(value_id).Qualified();
    return name == "enum" ? enums.at(value_id).Qualified() : name;
  }

  std::vector<Definition> types, enums;  // by id
};

inline std::vector<tfn_field_info> FieldsOf(const Definition& type) {
  tfn_type_info info{};
  Check(tfn_type_describe(type.id, &info));
  std::vector<tfn_field_info> fields(info.field_count);
  for (int32_t i = 0; i < info.field_count; ++i) Check(tfn_field_describe(type.id, i, &fields[i]));
  return fields;
}

inline std::vector<std::pair<string, int32_t>> ValuesOf(const Definition& definition) {
  std::vector<std::pair<string, int32_t>> values;
  for (int64_t count = 1; static_cast<int64_t>(values.size()) < count;) {
    const char* name = nullptr;
    int32_t number = 0;
    count = Check(
        tfn_enum_describe(definition.id, static_cast<int32_t>(values.size()), &name, &number));
    values.emplace_back(name, number);
  }
  return values;
}

}  // namespace codegen
