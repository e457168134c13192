// What is loaded at run time. A unit is one .proto file, and a schema is a list of units.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "schema/schema.h"

namespace tfn {

struct Schema;

// Something that is freed once nothing holds it, and nothing that is held leads to it.
struct Collected {
  int32_t id = 0;
  mutable std::atomic<int64_t> holds{0};
  mutable bool is_reached = false;  // during a collection
};

// Once it is registered, only its types' tables of extensions and the marked members change.
struct Unit : Collected {
  const Type* FindOwn(absl::string_view full_name) const {
    const auto found = types.find(full_name);
    return found != types.end() ? &found->second : nullptr;
  }

  std::string name;
  std::string contents;  // its FileDescriptorProto, which is the same however it was given
  std::vector<Unit*> imports;
  std::shared_ptr<proto::DescriptorPool> pool;
  std::map<absl::string_view, Type> types;
  std::unique_ptr<proto::MessageFactory> factory;  // it goes first, as its messages need the rest
  std::unordered_map<const proto::Descriptor*, const Type*> extendable;
  std::map<const proto::EnumDescriptor*, int32_t> enums;
  std::vector<Field> extensions;  // that it declares, of its own types or of its imports'
  bool reaches_any = false, reaches_extendable = false;
  mutable std::atomic<bool> is_permanent{false};

  // These change, under the schema's lock.
  std::vector<Unit*> extenders;  // they last as long as it does, as its messages may hold theirs
  std::vector<std::unique_ptr<ExtensionTable>> tables;  // old ones too, which may still be read
  std::vector<Schema*> schemas;                         // that it is a part of
  std::vector<Schema*> kept_schemas;                    // those that an Any in it may need
  mutable std::unordered_set<std::string> texts;
  Unit* next_reached = nullptr;
};

// The full names of its message types, enums and extensions.
template <class Visit>
void ForEachSymbol(const Unit& unit, Visit&& visit) {
  for (const auto& [name, type] : unit.types) visit(name);
  for (const auto& [type, id] : unit.enums) visit(type->full_name());
  for (const Field& extension : unit.extensions) visit(extension.descriptor->full_name());
}

struct Schema : Collected {
  // Whether a message of the unit can hold an Any, whose meaning then depends on the schema.
  bool GivesMeaningTo(const Unit& unit) const {
    return unit.reaches_any || (unit.reaches_extendable && imports_any);
  }

  std::string descriptor_set;  // with its services; equal schemas have the same
  std::vector<Unit*> units;    // each after those that it imports
  bool imports_any = false;
};

// Gives a loaded file's unit, or null for a file that is built in.
Unit* UnitOf(const proto::FileDescriptor& file);

// Grows whenever a first hold is taken, so that a collection knows that its counts are out of date.
inline std::atomic<uint64_t> first_holds{0};

inline void AddHold(const Collected& held) {
  if (held.holds.fetch_add(1) == 0) ++first_holds;
}
// C has been given one of its names or ids, and may use that at any time.
inline void KeepForGood(const Unit& unit) {
  if (!unit.is_permanent.load(std::memory_order_relaxed) && !unit.is_permanent.exchange(true))
    AddHold(unit);
}

inline int32_t IdForCaller(const Type& type) {
  if (type.unit != nullptr && ThisThread().caller == nullptr) KeepForGood(*type.unit);
  return type.id;
}

// Keeps a unit, which something else must keep while this is made. It does nothing with null.
class UnitHold {
 public:
  UnitHold() = default;
  explicit UnitHold(const Unit* unit) {
    // Threads of a C++ pipeline would otherwise meet at the count.
    if (unit != nullptr && !unit->is_permanent.load(std::memory_order_relaxed))
      AddHold(*(unit_ = unit));
  }
  UnitHold(UnitHold&& other) noexcept : unit_(std::exchange(other.unit_, nullptr)) {}
  UnitHold& operator=(UnitHold other) noexcept {
    std::swap(unit_, other.unit_);
    return *this;
  }
  ~UnitHold() {
    if (unit_ != nullptr) Release();
  }

  explicit operator bool() const { return unit_ != nullptr; }

 private:
  void Release();

  const Unit* unit_ = nullptr;
};

// A type for use after its tree is unlocked, when another thread may release its last message.
class HeldType {
 public:
  explicit HeldType(const Type& type) : type_(&type), hold_(type.unit) {}

  const Type& operator*() const { return *type_; }

 private:
  const Type* type_;
  UnitHold hold_;
};

}  // namespace tfn
