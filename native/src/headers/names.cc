#include "headers/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "base/error.h"

namespace tfn::headers {
namespace {

constexpr absl::string_view kKeywords =
    " EOF INFINITY NAN NULL alignas alignof and and_eq asm assert auto bitand bitor bool break "
    "case "
    "catch char char8_t char16_t char32_t class co_await co_return co_yield compl concept const "
    "const_cast consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum errno explicit export extern false float for friend goto if inline int "
    "linux long mutable namespace new noexcept not not_eq nullptr offsetof operator or or_eq "
    "private protected public register reinterpret_cast requires return short signed sizeof static "
    "static_assert static_cast struct switch template tfnative_type this thread_local throw true "
    "try typedef typeid typename typeof union unix unsigned using virtual void volatile wchar_t "
    "while xor xor_eq ";
// A schema with no package shares the namespace `tfnative` with these, as does each package.
constexpr absl::string_view kOwnNames =
    " Adopt Arena BFloat16 Bits Borrow Bytes Check CheckAbi Chunks DataTypeOf Disown Error Field "
    "Float4E2M1FN Float8E4M3B11FNUZ Float8E4M3FN Float8E4M3FNUZ Float8E5M2 Float8E5M2FNUZ Half "
    "Handle Int2 Int4 Lent Loan MapField Message MessageType MutableMapField MutableRepeatedField "
    "Ptr QInt16 QInt32 QInt8 QUInt16 QUInt8 RecordReader RecordWriter RepeatedField Schema Span "
    "StringPointer Tensor TypeId UInt2 UInt4 Value ValuePointer View internal kDataTypeFor "
    "protobuf std testing tf tfnative v3 ";

string UnlessIn(absl::string_view words, absl::string_view name) {
  return absl::StrCat(name, absl::StrContains(words, absl::StrCat(" ", name, " ")) ? "_" : "");
}

std::vector<string> KeysBeneath(absl::string_view scope, absl::string_view names) {
  std::vector<string> keys = Lines(names);
  for (string& key : keys) key.insert(0, scope);
  return keys;
}

Definition Placed(const string& key, const tfn_private_place& place) {
  const File file(place.file);
  Definition made;
  made.id = place.id;
  made.is_nested = *place.containing_type != '\0';
  made.key = key;
  made.full_name = key.substr(file.unit.size());
  made.file = file.key;
  made.space = file.space;
  const string local = made.full_name.substr(file.package.empty() ? 0 : file.package.size() + 1);
  made.python_name = file.unit.empty() ? file.python_module + "." + local : made.full_name;
  made.flat_name = NameIn(file.space, absl::StrReplaceAll(local, {{".", "_"}}));
  made.short_name = Identifier(local.substr(local.rfind('.') + 1));
  return made;
}

}  // namespace

int64_t Passed(tfn_result result) {
  if (result < 0) Fail(static_cast<tfn_status>(result), tfn_error_message());
  return result;
}

std::vector<string> Lines(absl::string_view text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

string CamelCase(absl::string_view name) {
  string result;
  bool capital = true;
  for (const char letter : name) {
    if (letter != '_') result += capital ? absl::ascii_toupper(letter) : letter;
    capital = !absl::ascii_isalpha(letter);
  }
  return result;
}

string Identifier(absl::string_view name) { return UnlessIn(kKeywords, name); }

string NameIn(const string& space, absl::string_view name) {
  return Identifier(space == "tfnative" ? UnlessIn(kOwnNames, name) : name);
}

File::File(const string& file_key) : key(file_key) {
  tfn_private_file described{};
  Passed(tfn_private_describe_file(key.c_str(), &described));
  unit = key.substr(0, absl::StartsWith(key, "@") ? key.find('.') + 1 : 0);
  name = key.substr(unit.size());
  package = described.package;
  imports = Lines(described.dependencies);
  const string scope = package.empty() ? unit : unit + package + ".";
  types = KeysBeneath(scope, described.types);
  enums = KeysBeneath(scope, described.enums);

  // As in Python, `tensorflow` is the root of what is built in, and Google's package is beneath it.
  std::vector<string> parts = absl::StrSplit(package, '.', absl::SkipEmpty());
  const bool is_tensorflow = !parts.empty() && parts[0] == "tensorflow";
  if (is_tensorflow) parts.erase(parts.begin());
  const bool is_googles = absl::StartsWith(package + ".", "google.protobuf.");
  space = unit.empty() || is_tensorflow || is_googles ? "tfnative::tf" : "tfnative";
  python_module = "tfnative";
  for (const string& part : parts) {
    space += "::" + NameIn(space, part);
    python_module += "." + part;
  }
}

Definition Definition::OfType(const string& key) {
  tfn_private_type type{};
  Passed(tfn_private_describe_type(key.c_str(), &type));
  Definition made = Placed(key, type.place);
  made.types = KeysBeneath(key + ".", type.types);
  made.enums = KeysBeneath(key + ".", type.enums);
  return made;
}

Definition Definition::OfEnum(const string& key) {
  tfn_private_place place{};
  Passed(tfn_private_describe_enum(key.c_str(), &place));
  return Placed(key, place);
}

Definition Definition::OfValues(const tfn_field_info& field) {
  const bool is_enum = field.value_type == kEnumType;
  const int32_t id = field.value_id;
  const char* key = nullptr;
  if (id < (is_enum ? tfn_private_built_in_enums() : tfn_private_built_in_types())) {
    key = is_enum ? tfn_enum_name(id) : tfn_type_name(id);
  } else {
    Passed(tfn_private_loaded_key(id, is_enum ? 1 : 0, &key));
  }
  return is_enum ? OfEnum(key) : OfType(key);
}

std::vector<tfn_field_info> Definition::Fields() const {
  tfn_type_info info{};
  Passed(tfn_type_describe(id, &info));
  std::vector<tfn_field_info> fields(info.field_count);
  for (int32_t i = 0; i < info.field_count; ++i) Passed(tfn_field_describe(id, i, &fields[i]));
  return fields;
}

std::vector<std::pair<string, int32_t>> Definition::Values() const {
  std::vector<std::pair<string, int32_t>> values;
  for (int64_t count = 1; static_cast<int64_t>(values.size()) < count;) {
    const char* value = nullptr;
    int32_t number = 0;
    count = Passed(tfn_enum_describe(id, static_cast<int32_t>(values.size()), &value, &number));
    values.emplace_back(value, number);
  }
  return values;
}

std::vector<Definition> TypesIn(const File& file) {
  std::vector<Definition> found;
  std::vector<string> keys = file.types;
  for (size_t next = 0; next < keys.size(); ++next) {
    Definition type = Definition::OfType(keys[next]);
    if (type.id < 0) continue;
    keys.insert(keys.end(), type.types.begin(), type.types.end());
    found.push_back(std::move(type));
  }
  return found;
}

std::vector<Definition> EnumsIn(const File& file) {
  std::vector<Definition> found;
  found.reserve(file.enums.size());
  for (const string& key : file.enums) found.push_back(Definition::OfEnum(key));
  for (const Definition& type : TypesIn(file)) {
    for (const string& key : type.enums) found.push_back(Definition::OfEnum(key));
  }
  return found;
}

}  // namespace tfn::headers
