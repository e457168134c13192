// What a DynamicMessage needs to behave as a generated class does. The source reads libprotobuf's
// private members, so it exists only for the bundled version.
#pragma once

#include <google/protobuf/dynamic_message.h>

#include <memory>
#include <unordered_map>
#include <vector>

#include "schema/schema.h"

namespace tfn {

// A map's node must stay under 64 KiB, and holds its value in itself.
constexpr int kMostFields = 2000;

// Gives Cords to the bytes fields outside maps, and a std::string to every other string. Call it
// before the type has a prototype.
void ChooseStringForms(const proto::Descriptor& type);

// Once it is frozen, it takes no lock: libprotobuf asks it for prototypes while it makes messages.
class DynamicFactory final : public proto::DynamicMessageFactory {
 public:
  // Makes a factory for these types, which shares the prototypes of those that they import.
  explicit DynamicFactory(const std::vector<const proto::Descriptor*>& types);
  DynamicFactory(const DynamicFactory&) = delete;
  DynamicFactory& operator=(const DynamicFactory&) = delete;
  ~DynamicFactory() override;

  const proto::Message* GetPrototype(const proto::Descriptor* type) override;
  // Gives a described type's fields their maps and numbers.
  void Equip(Type& type);
  void Equip(Field& field);
  void Freeze();

 private:
  std::vector<const proto::Descriptor*> borrowed_;
  std::unordered_map<const proto::Descriptor*, const proto::Message*> known_;
  std::vector<const Type*> types_;
  std::vector<std::shared_ptr<void>> kept_;
  bool frozen_ = false;
};

size_t DynamicSize(const proto::Message& prototype);
proto::Message* ConstructDynamic(const proto::Message& prototype, void* address);

// These are for a singular std::string of any type. The first is a generated class's release_x().
std::string* ReleaseString(proto::Message& message, const Field& field);
// Makes `text` the field's string, and cannot fail. The message's arena, if it has one, must own
// the string already.
void AdoptString(proto::Message& message, const Field& field, std::string* text);

}  // namespace tfn
