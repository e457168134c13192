// A schema that has been checked as a whole, in a pool of its own that is then thrown away.
#pragma once

#include <google/protobuf/descriptor.pb.h>

#include <list>
#include <map>
#include <set>
#include <vector>

#include "schema/proto_file.h"
#include "schema/unit.h"

namespace tfn {

// What a file declares, at any depth.
struct Declarations {
  void Add(const proto::FileDescriptor& file);

  std::vector<const proto::Descriptor*> types;  // as generated code numbers them, with map entries
  std::vector<const proto::EnumDescriptor*> enums;
  std::vector<const Descriptor*> extensions;

 private:
  void Add(const proto::Descriptor& type);
};

struct DraftFile {
  const proto::FileDescriptor* descriptor = nullptr;
  Declarations declared;
  std::string contents;  // as a unit has them
  std::vector<DraftFile*> imports;
  Unit* unit = nullptr;  // the one that it shares, or the one that was made for it
};

class SchemaDraft {
 public:
  SchemaDraft(const proto::DescriptorPool& underlay, bool is_stored)
      : underlay_(underlay), pool_(&underlay), is_stored_(is_stored) {}

  // Fails with the place of the first fault.
  void Build(const std::list<ProtoFile>& given);
  // Gives null for a file that is built in, or Google's.
  const DraftFile* FileNamed(absl::string_view name) const;
  const DraftFile* FileOfSymbol(absl::string_view full_name) const;
  // Whether the schema comes from a pickle, so that it was once accepted, and may be in an older
  // form.
  bool is_stored() const { return is_stored_; }

  std::list<DraftFile> files;  // each after those that it imports
  Schema schema;               // with no units yet

 private:
  void Add(const ProtoFile& file);
  void Adopt(const ProtoFile& file);
  void RequireSameFile(const ProtoFile& first, const ProtoFile& second) const;
  void RequireFreeNumbers(const ProtoFile& file, const Declarations& declared);

  const proto::DescriptorPool& underlay_;
  proto::DescriptorPool pool_;
  bool is_stored_;
  std::map<absl::string_view, const ProtoFile*> waiting_;
  std::set<absl::string_view> begun_;
  std::map<absl::string_view, DraftFile*> by_name_;
  std::map<std::pair<const proto::Descriptor*, int>, const Descriptor*> extensions_;
  size_t enum_work_ = 0;
};

}  // namespace tfn
