#include "ownership/address.h"

#include <absl/base/no_destructor.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "schema/pool.h"

namespace tfn {
namespace {

using Nodes = absl::InlinedVector<Node*, 1>;
absl::NoDestructor<Sharded<std::unordered_map<const void*, Nodes>>> nodes_at;
// Trees with no objects, as the locks under which an address is found free and then taken.
Tree claims[kShards];

// A class's virtual table tells it from the same class in another runtime, which its name and
// RTTI do not, and reading it runs none of a foreign object's code.
const void* VirtualTableOf(const void* object) {
  const void* table = nullptr;
  std::memcpy(static_cast<void*>(&table), object, sizeof table);
  return table;
}

std::unordered_map<const void*, int32_t> TypesByVirtualTable() {
  std::unordered_map<const void*, int32_t> types;
  int32_t id = 0;
  for (const TypedClass& row : TypedClasses()) types[VirtualTableOf(&row.prototype())] = id++;
  return types;
}

// All loaded types are of one class.
const Type* LoadedTypeOf(const void* object) {
  const Unit* google = GoogleUnit();
  if (google == nullptr ||
      VirtualTableOf(google->types.begin()->second.prototype) != VirtualTableOf(object))
    return nullptr;
  const proto::Descriptor& type = *static_cast<const proto::Message*>(object)->GetDescriptor();
  return UnitOf(*type.file())->FindOwn(type.full_name());
}

}  // namespace

const Type& TypeOfObject(const void* object) {
  constexpr uintptr_t kFirstPage = 4096;
  const auto address = reinterpret_cast<uintptr_t>(object);
  if (address == 0) Fail(TFN_BAD_VALUE, "the address is null");
  if (address < kFirstPage || address % alignof(void*) != 0) {
    Fail(TFN_BAD_VALUE, "no message can be at address 0x", absl::Hex(address));
  }
  static const absl::NoDestructor types(TypesByVirtualTable());
  const auto found = types->find(VirtualTableOf(object));
  if (found != types->end()) return TypeById(found->second);
  if (const Type* loaded = LoadedTypeOf(object)) return *loaded;
  Fail(TFN_BAD_TYPE, "the object at 0x", absl::Hex(address),
       " is not a live message of this library's protobuf runtime: ",
       tfn_uses_host_protobuf() != 0
           ? "tfnative was built for other classes"
           : "this build of tfnative has a private one, so pass a handle, or build it with "
             "TFNATIVE_HOST_PROTOBUF");
}

void PublishAddress(Node& node) {
  if (node.published == node.message) return;
  if (node.published != nullptr) ForgetAddress(node);
  nodes_at->At(node.message, [&](auto& here) { here[node.message].push_back(&node); });
  node.published = node.message;
}

void ForgetAddress(Node& node) {
  nodes_at->At(node.published, [&](auto& here) {
    const auto found = here.find(node.published);
    found->second.erase(std::find(found->second.begin(), found->second.end(), &node));
    if (found->second.empty()) here.erase(found);
  });
  node.published = nullptr;
}

Nodes NodesAt(const void* address) {
  Acquire(claims[ShardOf(address)]);
  for (;;) {
    Nodes nodes;
    // A node in the table is alive while the table is locked, but only its tree keeps it so.
    Tree* unheld = nodes_at->At(address, [&](const auto& here) -> Tree* {
      const auto found = here.find(address);
      if (found == here.end()) return nullptr;
      for (Node* node : found->second) {
        if (Tree& tree = node->tree(); !Holds(tree)) return &tree;
        // set_allocated_x may have moved a node to a copy since.
        if (node->message == address) nodes.push_back(node);
      }
      return nullptr;
    });
    if (unheld == nullptr) return nodes;
    Acquire(*unheld);
  }
}

}  // namespace tfn

tfn_result tfn_uses_host_protobuf(void) {
#ifdef TFN_HOST_PROTOBUF
  return 1;
#else
  return 0;
#endif
}

tfn_result tfn_type_of_object(const void* object) {
  return tfn::Locked([&] { return tfn::IdForCaller(tfn::TypeOfObject(object)); });
}
