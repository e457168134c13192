// Message types and their fields: descriptors joined with the typed table, made on first use.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/mutex.h"
#include "base/wire.h"
#include "schema/typed_table.h"

namespace tfn {

using CppType = proto::FieldDescriptor::CppType;
using Descriptor = proto::FieldDescriptor;
using Cords = proto::RepeatedField<absl::Cord>;

struct ExtensionTable;
struct Facade;
struct Type;
struct Unit;

// How a value or a map's key is written.
struct WireForm {
  WireType type = kVarint;
  bool checks_utf8 = false;
  bool is_closed_enum = false;  // a number that it does not name makes an unknown field
};

// What follows a tag, as far as checking it goes.
enum class Content : uint8_t {
  kUnknown,  // the field is not written with that wire type
  kVarint,
  kFixed32,
  kFixed64,
  kClosedEnum,
  kGroup,
  kBytes,  // this and the rest have a length
  kUtf8,
  kMessage,
  kEntry,
  kPacked
};

struct Field {
  std::array<Content, 8> contents{};          // by wire type
  Content value_content = Content::kUnknown;  // of one element, or of a map's value
  const Descriptor* descriptor = nullptr;
  const Descriptor* value = nullptr;  // a map entry's value, else the field itself
  const Descriptor* key = nullptr;    // a map entry's key
  const proto::OneofDescriptor* oneof = nullptr;
  const proto::Reflection* reflection = nullptr;  // of the containing type
  const Type* child = nullptr;                    // the type of message values
  const Unit* unit = nullptr;                     // that declares it, if it was loaded
  const MapOps* map = nullptr;
  const NumberOps* numbers = nullptr;
  proto::Message* (*add_child)(proto::Message&) = nullptr;
  size_t pointers_at = 0;  // the offset of repeated strings or messages, if it is known
  size_t case_at = 0;      // see OffsetOfCase
  size_t cords_at = 0;     // the offset of repeated Cords, which public reflection cannot give
  Cords& (*mutable_cords)(proto::Message&, const Field&) = nullptr;
  ScalarOps quick;
  tfn_value_kind quick_kind = TFN_INT;  // of an integer or a bool
  int64_t least = 0, most = 0;          // what an int64 may be for it
  tfn_cardinality cardinality = TFN_SINGULAR;
  CppType value_type = Descriptor::CPPTYPE_INT32;
  bool is_cord = false;     // its value is one, or each of its elements
  bool is_payload = false;  // a Cord, or the string that a host has in its place
  bool is_extension = false;
  uint32_t late_load = 0;    // which of late_extension_loads brought it, if its type is older
  bool is_set_item = false;  // an extension of a MessageSet, which lies in a group on the wire
  WireForm value_form, key_form;
  std::string name, json_name, oneof_name;  // an extension's are "[its.full.name]"
  std::string label;                        // "NodeDef.name", for errors

  // A map entry is a level on the wire, and so is the group of an item.
  int levels() const {
    return (map != nullptr || is_set_item ? 1 : 0) + (child != nullptr ? 1 : 0);
  }
  // Gives the field's elements, or null if only reflection can find them. `Element` is
  // proto::Message or std::string.
  template <class Element>
  const proto::RepeatedPtrField<Element>* FindPointers(const proto::Message& message) const {
    if (pointers_at == 0) return nullptr;
    const char* address = reinterpret_cast<const char*>(&message) + pointers_at;
    return reinterpret_cast<const proto::RepeatedPtrField<Element>*>(address);
  }
  // Gives the field's Cords, or null unless it is a repeated field of them.
  const Cords* FindCords(const proto::Message& message) const {
    if (cords_at == 0) return nullptr;
    return reinterpret_cast<const Cords*>(reinterpret_cast<const char*>(&message) + cords_at);
  }
  [[noreturn]] void FailCardinality(tfn_cardinality wanted) const;
  void Require(tfn_cardinality wanted) const {
    if (cardinality != wanted) FailCardinality(wanted);
  }
  void RequireMessages() const;
};

struct Type {
  int32_t id = 0;
  const TypedClass* typed = nullptr;  // of a built-in type
  const Unit* unit = nullptr;         // of a loaded one
  int32_t index_in_file = 0;
  size_t object_size = 0;
  proto::Message* (*construct)(const proto::Message& prototype, void* address) = nullptr;
  const proto::Message* prototype = nullptr;
  const proto::Reflection* reflection = nullptr;
  std::string name;  // without the package
  std::string package, file;
  std::vector<Field> fields;  // without its extensions
  // The type has extensions, a closed enum or a required field, so sound bytes may still not fit
  // it.
  bool needs_full_parser = false;
  int32_t required_count = 0;  // of its own fields
  bool is_extendable = false, is_message_set = false;
  // Each holds of the type or of one at any depth. A type that can be extended may come to have a
  // payload or a required field, so it counts as having both.
  bool reaches_payload = false, reaches_required = false;
  bool reaches_any = false, reaches_extendable = false;
  bool declares_required = false;       // at any depth, but not in an extension
  std::vector<const Field*> by_number;  // of the low numbers only
  mutable std::atomic<const ExtensionTable*> extension_table{nullptr};
  mutable std::atomic<Facade*> default_facade{nullptr};

  // Gives null while the type has no extension.
  const ExtensionTable* extensions() const {
    return extension_table.load(std::memory_order_acquire);
  }
  const Field* FindExtension(int32_t number) const;  // among the KnownExtensions, if there are any
  const Field* FindExtensionNamed(absl::string_view full_name) const;
  const Field* FindExtensionInBrackets(absl::string_view name) const;
  const Field* SearchFields(int32_t number) const;
  const Field* FindLowField(int32_t number) const {
    return static_cast<size_t>(number) < by_number.size() ? by_number[number] : nullptr;
  }
  const Field* FindField(int32_t number) const {
    const Field* low = FindLowField(number);
    return low != nullptr ? low : SearchFields(number);
  }
  const Field& field(int32_t number) const {
    const Field* found = FindField(number);
    if (found == nullptr) Fail(TFN_BAD_VALUE, name, " has no field number ", number);
    return *found;
  }
};

// Whether any extension that was ever loaded holds a message that needs a field.
inline std::atomic<bool> extensions_declare_required{false};

// Visits the extensions that are set in a loaded type's message, by number. It allocates nothing.
void ForEachExtension(const Type& type, const proto::Message& message,
                      absl::FunctionRef<void(const Field&)> visit);
// libprotobuf lists an extension before it allocates its value, and a refusal of memory would leave
// that entry wild. So call this before a change to one: it gives the message an empty value.
void PrepareExtension(proto::Message& message, const Field& extension);

// On a host's libprotobuf, only one field of two messages can be swapped.
#ifdef TFN_HOST_PROTOBUF
inline constexpr bool kSwapsAnyMaps = false;
#else
inline constexpr bool kSwapsAnyMaps = true;
#endif
// The maps have one owner and the same types. No entry moves.
void SwapMaps(proto::Message& first, const Field& ours, proto::Message& second,
              const Field& theirs);
// Where a message has the number of the member of a oneof that is set, or 0 if that is not known.
size_t OffsetOfCase(const Field& member);
// Clears a singular std::string outside a oneof, where it can, and leaves it at its address.
void EmptyString(proto::Message& message, const Field& field);

// Visits all of a type's own fields, and then the extensions that the message has.
template <class Visit>
void ForEachField(const Type& type, const proto::Message& message, Visit&& visit) {
  for (const Field& field : type.fields) visit(field);
  if (type.extensions() != nullptr) ForEachExtension(type, message, visit);
}

// The shortest name of `type` that tells it from `other`, for an error that has both.
std::string NameBeside(const Type& type, const Type& other);

template <class Row>
const Row* RowAt(absl::Span<const Row> rows, int32_t id) {
  return id >= 0 && static_cast<size_t>(id) < rows.size() ? &rows[id] : nullptr;
}

// libprotobuf builds a file's descriptors on first use, and cannot recover if memory runs out then.
void RequireRoomForDescriptors(size_t more = 0);

// Only a type's first use takes a lock. A type, and every type that it can contain, never changes
// once returned, apart from gaining extensions.
const Type& TypeById(int32_t id);
const Type& TypeByName(absl::string_view full_name);
inline int32_t BuiltInTypeCount() { return static_cast<int32_t>(TypedClasses().size()); }
inline int32_t BuiltInEnumCount() { return static_cast<int32_t>(TypedEnums().size()); }
int32_t BuiltInTypeId(absl::string_view full_name);  // or -1

inline Mutex schema_mutex;

// Runs the body of a C function that describes the schema.
template <class Body>
tfn_result WithSchema(Body&& body) {
  return Guarded([&]() -> tfn_result {
    const TableLock lock(schema_mutex);
    return body();
  });
}

// The rest need WithSchema.

const Type& BuiltInType(absl::string_view full_name);
int32_t EnumId(const proto::EnumDescriptor& type);
using TypeFinder = absl::FunctionRef<const Type&(const proto::Descriptor&)>;
// Fills in a type from its prototype, or one field or extension of a type.
void DescribeType(Type& type, TypeFinder child_of);
void DescribeField(const Type& type, const Descriptor& descriptor, Field& field,
                   TypeFinder child_of);
// For types that are described together, and may refer to each other.
void MarkWhatTypesReach(const std::vector<Type*>& types);
// A copy that ends in NUL, as a descriptor's names need not, and lasts as long as the unit does.
// With none, it lasts for good.
const char* Interned(const Unit* unit, absl::string_view text);

}  // namespace tfn
