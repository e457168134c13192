// One file of a user's schema: parsed, pruned to what messages need, and built into a pool.
#pragma once

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>

#include <list>
#include <memory>
#include <new>
#include <string>

#include "schema/schema.h"
#include "schemas.h"

namespace tfn {

struct ProtoFile {
  // Fails with the place of the first fault.
  const proto::FileDescriptor& BuildInto(proto::DescriptorPool& pool) const;
  // Fails if a field's number or type is not that of the built-in file of this name.
  void RequireAgreement(const proto::FileDescriptor& built_in) const;

  std::string path;
  proto::FileDescriptorProto contents;
  proto::compiler::SourceLocationTable places;  // by the addresses of the parts of `contents`
};

// Makes an object for `use`. One that a refusal of memory leaves half made cannot be destroyed.
template <class Made, class Use>
auto WithAbandonable(std::unique_ptr<Made> made, Use&& use) {
  try {
    return use(*made);
  } catch (const std::bad_alloc&) {
    [[maybe_unused]] const Made* lost = made.release();
    throw;
  }
}

// A list, so that those addresses stay.
void ReadSource(const tfn_private_schema_source& source, std::list<ProtoFile>& files);
// Drops services, custom options and extensions, whose values then count as unknown fields.
void Prune(proto::FileDescriptorProto& file);
// Google's files that declare nothing but options.
bool DeclaresOnlyOptions(absl::string_view file_name);

}  // namespace tfn
