#include "ownership/address.h"

#include <absl/base/no_destructor.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace tfn {
namespace {

absl::NoDestructor<std::unordered_map<const void*, absl::InlinedVector<Node*, 1>>> nodes_at;
absl::NoDestructor<std::unordered_map<const Node*, const void*>> addresses;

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
  Fail(TFN_BAD_TYPE, "the object at 0x", absl::Hex(address),
       " is not a live message of this library's protobuf runtime: ",
       tfn_uses_host_protobuf() != 0
           ? "tfnative was built for other classes"
           : "this build of tfnative has a private one, so pass a handle, or build it with "
             "TFNATIVE_HOST_PROTOBUF");
}

void PublishAddress(Node& node) {
  const auto known = addresses->find(&node);
  if (known != addresses->end() && known->second == node.message) return;
  ForgetAddress(node);
  const auto entry = addresses->emplace(&node, node.message).first;
  try {
    (*nodes_at)[node.message].push_back(&node);
  } catch (const std::bad_alloc&) {
    addresses->erase(entry);
    throw;
  }
}

void ForgetAddress(const Node& node) {
  if (addresses->empty()) return;
  const auto known = addresses->find(&node);
  if (known == addresses->end()) return;
  const auto found = nodes_at->find(known->second);
  found->second.erase(std::find(found->second.begin(), found->second.end(), &node));
  if (found->second.empty()) nodes_at->erase(found);
  addresses->erase(known);
}

absl::InlinedVector<Node*, 1> NodesAt(const void* address) {
  absl::InlinedVector<Node*, 1> nodes;
  const auto found = nodes_at->find(address);
  if (found == nodes_at->end()) return nodes;
  // set_allocated_x may have moved a node to a copy since.
  for (Node* node : found->second) {
    if (node->message == address) nodes.push_back(node);
  }
  return nodes;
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
  return tfn::Locked([&] { return tfn::TypeOfObject(object).id; });
}
