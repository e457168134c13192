// The schema as the C ABI describes it, with the names that generated C++ gives its parts.
#pragma once

#include <absl/strings/string_view.h>

#include <string>
#include <utility>
#include <vector>

#include "descriptors.h"

namespace tfn::headers {

using std::string;

constexpr int32_t kEnumType = 14;  // as FieldDescriptorProto.Type numbers it

// Gives a C function's value, or fails as it did.
int64_t Passed(tfn_result result);
std::vector<string> Lines(absl::string_view text);

// As protoc writes it: `int64_val` is `Int64Val`, and a letter after a digit is a capital.
string CamelCase(absl::string_view name);
// With `_` after a keyword, or after a macro that the headers would meet.
string Identifier(absl::string_view name);

struct File {
  explicit File(const string& file_key);

  string key, name;
  string unit;  // the start of each key in a loaded file
  string package, space, python_module;
  std::vector<string> imports, types, enums;  // keys
};

// A message type or an enum.
struct Definition {
  static Definition OfType(const string& key);
  static Definition OfEnum(const string& key);
  // The type or the enum of a field's values.
  static Definition OfValues(const tfn_field_info& field);

  string Qualified() const { return "::" + space + "::" + flat_name; }
  std::vector<tfn_field_info> Fields() const;
  std::vector<std::pair<string, int32_t>> Values() const;

  int32_t id = -1;  // which the entry type of a map keeps
  bool is_nested = false;
  string key, full_name, file;
  string space, python_name;
  string flat_name, short_name;  // ApiDef_Arg and Arg
  std::vector<string> types, enums;
};

// All of a file's, each after the one that it is declared in.
std::vector<Definition> TypesIn(const File& file);
std::vector<Definition> EnumsIn(const File& file);
// Gives the C++ name of a type or an enum's value that is declared straight in a namespace.
string NameIn(const string& space, absl::string_view name);

}  // namespace tfn::headers
