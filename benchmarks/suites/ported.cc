// The same work on TensorFlow's generated classes, or with OURS on tfnative's.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#ifdef OURS
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>
namespace tf = tfnative::tf;
#else
#include "tensorflow/core/framework/graph.pb.h"
namespace tf = tensorflow;
#endif

namespace {

std::string wire;
std::vector<float> floats;
// What a row works on stays here, so that making, checking and freeing it are not timed.
std::unique_ptr<tf::GraphDef> graph;
std::unique_ptr<tf::TensorProto> tensor;

uint64_t Mix(uint64_t seed, uint64_t value) {
  return (seed ^ value) * 0x100000001b3 + (seed >> 29);
}
uint64_t Hash(std::string_view text) { return std::hash<std::string_view>()(text); }

uint64_t Hash(const tf::TensorShapeProto& shape) {
  uint64_t hash = shape.unknown_rank();
  for (const auto& dim : shape.dim()) hash = Mix(hash, dim.size());
  return hash;
}

uint64_t Hash(const tf::AttrValue& value) {
  uint64_t hash = value.value_case();
  switch (value.value_case()) {
    case tf::AttrValue::kS:
      return Mix(hash, Hash(value.s()));
    case tf::AttrValue::kI:
      return Mix(hash, value.i());
    case tf::AttrValue::kB:
      return Mix(hash, value.b());
    case tf::AttrValue::kType:
      return Mix(hash, value.type());
    case tf::AttrValue::kShape:
      return Mix(hash, Hash(value.shape()));
    case tf::AttrValue::kTensor:
      for (float number : value.tensor().float_val()) hash = Mix(hash, std::hash<float>()(number));
      return Mix(Mix(hash, Hash(value.tensor().tensor_shape())),
                 Hash(value.tensor().tensor_content()));
    case tf::AttrValue::kList:
      for (int64_t number : value.list().i()) hash = Mix(hash, number);
      for (const std::string& text : value.list().s()) hash = Mix(hash, Hash(text));
      return hash;
    default:
      return hash;
  }
}

uint64_t SortNodes(tf::GraphDef* sorted) {
  std::sort(sorted->mutable_node()->begin(), sorted->mutable_node()->end(),
            [](const tf::NodeDef& a, const tf::NodeDef& b) { return a.name() < b.name(); });
  return Hash(sorted->node(0).name());
}

uint64_t RemoveNodes(tf::GraphDef* pruned) {
  auto* nodes = pruned->mutable_node();
  const auto is_read = [](const tf::NodeDef& node) { return node.op() == "ReadVariableOp"; };
  nodes->erase(std::remove_if(nodes->begin(), nodes->end(), is_read), nodes->end());
  return nodes->size();
}

// Builds the index, and finds the producer of every input in it.
uint64_t IndexNodes(const tf::GraphDef& indexed) {
  std::unordered_map<std::string_view, const tf::NodeDef*> index(indexed.node_size());
  for (const tf::NodeDef& node : indexed.node()) index.emplace(node.name(), &node);
  uint64_t total = index.size();
  for (const tf::NodeDef& node : indexed.node()) {
    for (std::string_view input : node.input()) {
      if (input[0] == '^') input.remove_prefix(1);
      const auto found = index.find(input.substr(0, input.find(':')));
      if (found != index.end()) total = Mix(total, found->second->op().size());
    }
  }
  return total;
}

uint64_t HashNodes(const tf::GraphDef& hashed) {
  uint64_t hash = 0;
  for (const tf::NodeDef& node : hashed.node()) {
    hash = Mix(Mix(hash, Hash(node.name())), Hash(node.op()));
    for (const std::string& input : node.input()) hash = Mix(hash, Hash(input));
    // A sum does not depend on the map's order.
    for (const auto& [name, value] : node.attr()) hash += Mix(Hash(name), Hash(value));
  }
  return hash;
}

}  // namespace

extern "C" {

void load(const char* bytes, int size, int float_count) {
  wire.assign(bytes, size);
  floats.resize(float_count);
  std::iota(floats.begin(), floats.end(), 0.0F);
}

void reset_graph() {
  graph = std::make_unique<tf::GraphDef>();
  graph->ParseFromString(wire);
}

uint64_t sort_nodes() { return SortNodes(graph.get()); }
uint64_t remove_nodes() { return RemoveNodes(graph.get()); }
uint64_t index_nodes() { return IndexNodes(*graph); }
uint64_t hash_nodes() { return HashNodes(*graph); }

uint64_t whole_job() {
  tf::GraphDef fresh;
  fresh.ParseFromString(wire);
  uint64_t total = SortNodes(&fresh);
  total = Mix(total, RemoveNodes(&fresh));
  total = Mix(total, IndexNodes(fresh));
  total = Mix(total, HashNodes(fresh));
  return Mix(total, fresh.SerializeAsString().size());
}

void reset_tensor() { tensor = std::make_unique<tf::TensorProto>(); }

uint64_t add_range() {
  tensor->mutable_float_val()->Add(floats.begin(), floats.end());
  return tensor->float_val_size();
}

uint64_t resize() {
  tensor->mutable_float_val()->Resize(static_cast<int>(floats.size()), 0.5F);
  return tensor->float_val_size();
}

uint64_t add_each() {
  for (float value : floats) tensor->add_float_val(value);
  return tensor->float_val_size();
}

uint64_t hash_tensor() { return Hash(tensor->SerializeAsString()); }

}  // extern "C"
