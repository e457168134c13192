// Files that are given although they are built in.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>

#include "schema/proto_file.h"

namespace tfn {

// The message types and enums of some files that have not been built, by their full names.
class SuppliedTypes {
 public:
  explicit SuppliedTypes(const std::list<ProtoFile>& files) : files_(files) {}

  // Fails if a field's number or type is not that of the built-in file of this name. A type that
  // has only been renamed since is the same.
  void RequireAgreement(const ProtoFile& file, const proto::FileDescriptor& built_in) const;

 private:
  struct Supplied {
    const ProtoFile* file = nullptr;
    const proto::DescriptorProto* message = nullptr;
    const proto::EnumDescriptorProto* enumeration = nullptr;
  };
  using Entry = std::pair<const std::string, Supplied>;

  template <class Types, class Enums>
  void Index(const ProtoFile& file, absl::string_view scope, const Types& types,
             const Enums& enums) const;
  const Entry* Resolve(absl::string_view scope, absl::string_view written) const;
  bool HasTypeOf(absl::string_view scope, const proto::FieldDescriptorProto& given,
                 const Descriptor& ours) const;
  void RequireSameFields(const ProtoFile& file, const std::string& name,
                         const proto::DescriptorProto& given, const proto::Descriptor* ours) const;

  const std::list<ProtoFile>& files_;
  mutable std::map<std::string, Supplied, std::less<>> by_name_;  // filled on first use
  mutable std::set<std::pair<const void*, const void*>> compared_;
};

}  // namespace tfn
