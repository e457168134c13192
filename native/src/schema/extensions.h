// The extensions of loaded types. A type gains them as the files that declare them are loaded.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "schema/unit.h"

namespace tfn {

// A type's extensions. A table never changes: a load that adds to it makes another.
struct ExtensionTable {
  std::vector<const Field*> by_number, by_name;
};

const Field* FindByNumber(const ExtensionTable& table, int32_t number);

// Grows when a type that may have messages already gets an extension.
inline std::atomic<uint32_t> late_extension_loads{0};

// For its scope, this thread finds only the extensions of so many late loads. A parse beside a load
// would otherwise take some values of one extension for unknown fields, and the rest not.
class KnownExtensions {
 public:
  // Those of the scope around it, or else all that there are now.
  explicit KnownExtensions(const Type& parsed) {
    if (parsed.reaches_extendable) Open(std::nullopt);
  }
  explicit KnownExtensions(uint32_t loads) { Open(loads); }
  KnownExtensions(const KnownExtensions&) = delete;
  KnownExtensions& operator=(const KnownExtensions&) = delete;
  ~KnownExtensions() {
    if (is_open_) Close();
  }

  // Those that a message of the type, which has just been made, is sure to have.
  static uint32_t LoadsSeenBy(const Type& type) {
    return type.reaches_extendable ? InScope().value_or(0) : late_extension_loads.load();
  }
  static std::optional<uint32_t> InScope();

 private:
  void Open(std::optional<uint32_t> loads);
  void Close();

  std::optional<uint32_t> outer_;
  bool is_open_ = false;
};

// The tables that a load will put in place, made first so that the load cannot then fail.
class NewExtensions {
 public:
  NewExtensions(const std::vector<std::unique_ptr<Unit>>& made, int32_t first_new_unit);
  void Publish() noexcept;

 private:
  struct Additions {
    std::map<const Type*, std::unique_ptr<ExtensionTable>> tables;
    std::set<Unit*> extenders;
  };

  std::map<Unit*, Additions> by_unit_;
  bool is_late_ = false;
};

// Gives the Type of a loaded descriptor that has a range of extensions, and otherwise null.
const Type* ExtendableType(const proto::Descriptor& type);

}  // namespace tfn
