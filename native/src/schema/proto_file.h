// One file of a user's schema: parsed, pruned, and built into a pool.
#pragma once

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>

#include <list>
#include <memory>
#include <new>
#include <string>

#include "base/half_made.h"
#include "schema/schema.h"
#include "schemas.h"

namespace tfn {

struct ProtoFile {
  // Fails with the place of the first fault.
  const proto::FileDescriptor& BuildInto(proto::DescriptorPool& pool) const;
  // How an error starts. A part is one of `contents`, and the field is one of the built file.
  std::string PlaceAt(int line, int column) const;
  std::string PlaceOf(const proto::Message& part) const;
  std::string PlaceOf(const Descriptor& field) const;

  std::string path;
  bool is_reference = false;
  proto::FileDescriptorProto contents;
  proto::compiler::SourceLocationTable places;  // by the addresses of the parts of `contents`
};

// A list, so that those addresses stay.
void ReadSource(const tfn_private_schema_source& source, std::list<ProtoFile>& files);
// Visits a .proto file's tokens. It passes over faults, which the parser reports.
void ForEachToken(absl::string_view text,
                  absl::FunctionRef<void(const proto::io::Tokenizer::Token&)> visit);

}  // namespace tfn
