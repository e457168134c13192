// The extensions of loaded types. A type gains them as the files that declare them are loaded.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "schema/unit.h"

namespace tfn {

// It never changes: a load that adds to it makes another.
struct ExtensionTable {
  std::vector<const Field*> by_number, by_name;
};

// The tables that a load will put in place, made first so that the load cannot then fail.
class NewExtensions {
 public:
  explicit NewExtensions(const std::vector<std::unique_ptr<Unit>>& made);
  // Returns whether it extended a unit whose id is below `first_new_unit`.
  bool Publish(int32_t first_new_unit) noexcept;

 private:
  struct Additions {
    std::map<const Type*, std::unique_ptr<ExtensionTable>> tables;
    std::set<Unit*> extenders;
  };

  std::map<Unit*, Additions> by_unit_;
};

// Null unless the type is a loaded one that has a range of extensions.
const Type* ExtendableType(const proto::Descriptor& type);

}  // namespace tfn
