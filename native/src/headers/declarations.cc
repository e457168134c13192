#include "headers/declarations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "headers/accessors.h"

namespace tfn::headers {
namespace {

using Names = std::vector<std::pair<string, string>>;

constexpr const char* kEnumFunctions = R"(
struct TfnativeEnum_$E {
  static constexpr char kPythonName[] = "$python";
  static inline $::TypeRef type{"$full", $find};
};
TfnativeEnum_$E TfnativeEnumOf($E);
inline constexpr $E $B_MIN = static_cast<$E>($min), $B_MAX = static_cast<$E>($max);
inline const ::std::string& $E_Name(int number) { return $::NamesOf<$E>().Name(number); }
inline bool $E_IsValid(int number) { return !$E_Name(number).empty(); }
inline bool $E_Parse(::std::string_view name, $E* found) {
  return $::NamesOf<$E>().Parse(name, found);
}
)";
constexpr const char* kNestedEnum = R"(  using $short = $Q;
  static constexpr $Q $short_MIN = $B_MIN, $short_MAX = $B_MAX;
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
  static inline $::TypeRef tfnative_type{kTypeName$find};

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
  for (const auto& [name, value] : names) absl::StrReplaceAll({{name, value}}, &text);
  return absl::StrReplaceAll(text, {{"$::", "::tfnative::internal::"}});
}

string EnumFinder(const string& loader) {
  return loader.empty() ? "::tfnative::internal::EnumId" : loader + "::EnumId";
}

// `type` is as FieldDescriptorProto.Type numbers it.
string ScalarType(int32_t type) {
  static constexpr const char* kNames[] = {
      "",          "double",     "float",         "::int64_t",  "::uint64_t",
      "::int32_t", "::uint64_t", "::uint32_t",    "bool",       "::std::string",
      "",          "",           "::std::string", "::uint32_t", "",
      "::int32_t", "::int64_t",  "::int32_t",     "::int64_t"};
  return kNames[type];
}

string ValueName(const Definition& definition, const string& value) {
  return definition.is_nested ? definition.flat_name + "_" + Identifier(value)
                              : NameIn(definition.space, value);
}

// A nested enum's bounds have its short name after its flat one.
string BoundsName(const Definition& definition) {
  return definition.flat_name + (definition.is_nested ? "_" + definition.short_name : "");
}

std::pair<int32_t, int32_t> BoundsOf(const Definition& definition) {
  int32_t least = INT32_MAX, most = INT32_MIN;
  for (const auto& [value, number] : definition.Values()) {
    least = std::min(least, number);
    most = std::max(most, number);
  }
  return {least, most};
}

// The C++ names in one namespace or class, each with what it stands for.
class Scope {
 public:
  const string& Claim(const string& name, const string& owner) {
    const auto found = owners_.emplace(name, owner).first;
    if (found->second != owner)
      Fail(TFN_BAD_VALUE, found->second, " and ", owner, " would both be `", name, "` in C++");
    return found->first;
  }

 private:
  std::map<string, string> owners_;
};

string EnumText(const Definition& definition, const string& loader, Scope& scope) {
  string text = "enum " + scope.Claim(definition.flat_name, definition.full_name) + " : int {\n";
  for (const auto& [value, number] : definition.Values()) {
    const string& name =
        scope.Claim(ValueName(definition, value), definition.full_name + "." + value);
    absl::StrAppend(&text, "  ", name, " = ", number, ",\n");
  }
  const auto [least, most] = BoundsOf(definition);
  const string bounds = BoundsName(definition);
  for (const string& name : {bounds + "_MIN", bounds + "_MAX", definition.flat_name + "_Name"})
    scope.Claim(name, "a helper of " + definition.full_name);
  text += "};" + Filled(kEnumFunctions, {{"$B", bounds},
                                         {"$E", definition.flat_name},
                                         {"$full", definition.full_name},
                                         {"$find", EnumFinder(loader)},
                                         {"$python", definition.python_name},
                                         {"$min", std::to_string(least)},
                                         {"$max", std::to_string(most)}});
  if (most < INT32_MAX)
    absl::StrAppend(&text, "inline constexpr int ", bounds, "_ARRAYSIZE = ", most + 1, ";\n");
  return text + "\n";
}

class ClassText {
 public:
  explicit ClassText(const Definition& type) : type_(type) {
    scope_.Claim(type.flat_name, type.full_name);
    AddNestedNames();
    std::map<string, std::vector<tfn_field_info>> oneofs;
    int32_t index = 0;
    for (const tfn_field_info& field : type.Fields()) {
      AddField(index++, field);
      if (field.oneof != nullptr) oneofs[field.oneof].push_back(field);
    }
    for (const auto& [oneof, members] : oneofs) AddOneof(oneof, members);
  }

  string Text(const string& loader) const {
    const string kind = type_.key == "tensorflow.TensorProto" ? "Tensor"
                        : type_.key == "google.protobuf.Any"  ? "Any"
                                                              : "";
    return Filled(kClass, {{"$C", type_.flat_name},
                           {"$kind", kind},
                           {"$full", type_.full_name},
                           {"$find", loader.empty() ? "" : ", " + loader + "::TypeId"},
                           {"$python", type_.python_name},
                           {"$members", members_},
                           {"$reads", reads_},
                           {"$writes", writes_}});
  }

 private:
  // A member cannot have its class's name.
  string MemberName(const string& name) const {
    return name == type_.flat_name ? name + "_" : name;
  }

  void AddNestedNames() {
    for (const string& key : type_.types) {
      const Definition nested = Definition::OfType(key);
      if (nested.id < 0) continue;
      absl::StrAppend(&members_, "  using ",
                      scope_.Claim(MemberName(nested.short_name), nested.full_name), " = ",
                      nested.Qualified(), ";\n");
    }
    for (const string& key : type_.enums) {
      const Definition nested = Definition::OfEnum(key);
      const string bounds = "::" + nested.space + "::" + BoundsName(nested);
      const string& name = scope_.Claim(MemberName(nested.short_name), nested.full_name);
      members_ +=
          Filled(kNestedEnum, {{"$B", bounds}, {"$Q", nested.Qualified()}, {"$short", name}});
      if (BoundsOf(nested).second < INT32_MAX)
        absl::StrAppend(&members_, "  static constexpr int ", name, "_ARRAYSIZE = ", bounds,
                        "_ARRAYSIZE;\n");
      for (const auto& [value, number] : nested.Values()) {
        absl::StrAppend(&members_, "  static constexpr ", nested.Qualified(), " ",
                        scope_.Claim(MemberName(Identifier(value)), nested.full_name + "." + value),
                        " = ::", nested.space, "::", ValueName(nested, value), ";\n");
      }
    }
  }

  void AddAccessors(const Accessors& accessors, const string& owner, Names names) {
    names.emplace_back("$F", "this->TfnativeFacade(tfnative_type)");
    names.emplace_back("$H", "this->TfnativeHandle()");
    for (const Accessor& accessor : accessors) {
      const string signature = Filled(accessor.signature, names);
      scope_.Claim(signature.substr(0, signature.find('(')), owner);
      const string text = Filled(accessor.result, names) + " " + signature + " { return " +
                          Filled(accessor.body, names) + "; }\n";
      if ((accessor.owners & kValue) != 0) members_ += "  " + text;
      if ((accessor.owners & kPtr) != 0)
        (signature.back() != ')' ? reads_ : writes_) += "    " + text;
    }
  }

  void AddField(int32_t index, const tfn_field_info& field) {
    tfn_private_field described{};
    Passed(tfn_private_describe_field(type_.key.c_str(), index, &described));
    const bool is_enum = field.value_type == kEnumType;
    const string stored = described.is_shared != 0 ? "::tfnative::Bytes"
                          : field.value_id >= 0    ? Definition::OfValues(field).Qualified()
                                                   : ScalarType(field.value_type);
    const Holds holds = described.is_shared != 0          ? Holds::kPayloads
                        : stored == "::std::string"       ? Holds::kStrings
                        : field.value_id >= 0 && !is_enum ? Holds::kMessages
                                                          : Holds::kNumbers;
    const string container = field.cardinality == TFN_MAP ? "Map<$K, $T>"
                             : holds != Holds::kNumbers   ? "RepeatedPtrField<$T>"
                             : is_enum                    ? "RepeatedField<int>"
                                                          : "RepeatedField<$T>";
    const string owner = type_.full_name + "." + field.name;
    absl::StrAppend(&members_, "\n  static constexpr int ",
                    scope_.Claim("k" + CamelCase(field.name) + "FieldNumber", owner), " = ",
                    field.number, ";\n");
    Accessors accessors = AccessorsOf(field, holds);
    for (Accessor& accessor : accessors) {
      if (accessor.owners != kPtr || holds != Holds::kMessages) continue;
      for (string* text : {&accessor.result, &accessor.body})
        absl::StrReplaceAll({{"$T", "typename $::Later<TfnativeBase, $T>::Type"}}, text);
    }
    AddAccessors(accessors, owner,
                 {{"$All", "::tfnative::protobuf::" + container},
                  {"$n", std::to_string(field.number)},
                  {"$T", stored},
                  {"$K", ScalarType(field.key_type)},
                  {"$in_oneof", field.oneof != nullptr ? "true" : "false"},
                  {"$x", MemberName(Identifier(absl::AsciiStrToLower(field.name)))}});
  }

  void AddOneof(const string& oneof, const std::vector<tfn_field_info>& members) {
    const string owner = type_.full_name + "." + oneof;
    const string& cases = scope_.Claim(CamelCase(oneof) + "Case", owner);
    members_ += "\n  enum " + cases + " : int {\n";
    for (const tfn_field_info& member : members) {
      absl::StrAppend(
          &members_, "    ",
          scope_.Claim("k" + CamelCase(member.name), type_.full_name + "." + member.name), " = ",
          member.number, ",\n");
    }
    members_ +=
        "    " + scope_.Claim(absl::AsciiStrToUpper(oneof) + "_NOT_SET", owner) + " = 0,\n  };\n";
    AddAccessors(AccessorsOfOneof(), owner,
                 {{"$n", std::to_string(members[0].number)}, {"$T", cases}, {"$x", oneof}});
  }

  const Definition& type_;
  Scope scope_;
  string members_, reads_, writes_;
};

}  // namespace

string DeclarationsOf(const File& file, const string& loader) {
  Scope scope;
  string text, classes;
  for (const Definition& definition : EnumsIn(file)) text += EnumText(definition, loader, scope);
  for (const Definition& type : TypesIn(file)) {
    text += "class " + scope.Claim(type.flat_name, type.full_name) + ";\n";
    if (loader.empty())
      text += Filled("using Const$C = ::tfnative::Ptr<const $C>;\n", {{"$C", type.flat_name}});
    classes += ClassText(type).Text(loader);
  }
  return text + classes;
}

string BindingOf(const Definition& definition, const string& loader) {
  return absl::StrCat("TFNATIVE_INTERNAL_BIND_ENUM(", definition.Qualified(), ", \"",
                      definition.python_name, "\", \"", definition.full_name, "\", ",
                      EnumFinder(loader), ")\n");
}

}  // namespace tfn::headers
