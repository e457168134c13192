// The schemas that were loaded at run time, each a pool over Google's files and the built-in ones.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "schema/schema.h"

namespace tfn {

// It never changes once it is registered, and is never freed.
struct Schema {
  const Type* FindOwn(absl::string_view full_name) const;

  int32_t id = 0;
  std::string descriptor_set;  // of its own files; equal schemas have the same
  std::string file_names;      // one on each line
  std::unique_ptr<proto::DescriptorPool> pool;
  std::unique_ptr<proto::MessageFactory> factory;
  std::map<absl::string_view, Type> types;
  std::vector<const proto::EnumDescriptor*> enums;
};

// These need no lock. An id that is not a loaded one gives null.
int32_t SchemaCount();
const Schema& SchemaById(int32_t id);
int32_t LoadedTypeCount();
int32_t LoadedEnumCount();
const Type* LoadedType(int32_t id);
const proto::EnumDescriptor* LoadedEnum(int32_t id);
// The type that `context` means by a name. Failing that, the built-in one, or the first loaded.
const Type* FindType(absl::string_view full_name, const Schema* context = nullptr);

// These need WithSchema.
const Schema* SchemaOf(const proto::FileDescriptor& file);  // null for a built-in file
const Schema* EqualSchema(absl::string_view descriptor_set);
int32_t LoadedEnumId(const proto::EnumDescriptor& type);
// Gives the schema, its types and its enums their ids. If it fails, nothing has changed.
const Schema& Register(std::unique_ptr<Schema>& schema);

}  // namespace tfn
