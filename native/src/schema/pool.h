// The units and schemas that are loaded now: their ids, their names, and freeing them.
#pragma once

#include <memory>
#include <vector>

#include "schema/unit.h"

namespace tfn {

// These need no lock. A count includes the ids that are free.
int32_t LoadedTypeCount();
int32_t LoadedEnumCount();
// Gives a loaded type, or null for any other id. The type then stays for good, unless the caller is
// Python, which holds what it uses.
const Type* LoadedType(int32_t id);
const proto::EnumDescriptor* LoadedEnum(int32_t id);
const Unit* GoogleUnit();  // null until the first load

struct NamedType {
  const Type* type = nullptr;
  bool is_doubtful = false;  // it is the earliest loaded, and a later one differs from it
};
// The type that a message of `context` means by a name. Failing that, the built-in one, or the
// earliest loaded. A loaded one lasts until this thread's outermost NamedTypes ends.
NamedType FindType(absl::string_view full_name, const Unit* context = nullptr);
class NamedTypes {
 public:
  // The context is for a message of a built-in type, which may lie inside one of a loaded type.
  explicit NamedTypes(const Unit* context = nullptr);
  NamedTypes(const NamedTypes&) = delete;
  NamedTypes& operator=(const NamedTypes&) = delete;
  ~NamedTypes();

  void Keep(const Unit& unit);

  const Unit* const context;

 private:
  std::map<const Unit*, UnitHold> holds_;
};

// The rest need WithSchema.

Unit& UnitById(int32_t id);
Schema& SchemaById(int32_t id);
Schema* EqualSchema(absl::string_view descriptor_set);
// Both are in the order of loading.
void ForEachUnitOfFile(absl::string_view file_name, absl::FunctionRef<void(Unit&)> visit);
void ForEachUnitOfSymbol(absl::string_view full_name, absl::FunctionRef<void(Unit&)> visit);
size_t LoadedBytes();
int64_t SchemaChanges();

// Gives ids to a schema and to those of its units that are new. If it fails, nothing has changed.
// The first schema is Google's, and stays for good.
Schema& Register(std::unique_ptr<Schema>& schema, std::vector<std::unique_ptr<Unit>>& made);
void KeepSchemaFor(Unit& unit, Schema& schema);
void FreeUnreached();
// Call after letting go of a unit or a schema. With very many units, it waits for more such calls.
void FreeUnreachedSoon();

}  // namespace tfn
