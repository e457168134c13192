// Random edits of a few graphs, through references that are kept for as long as the generated
// classes keep them valid. test_ported.py compares what it prints on those and on ours. On ours,
// checked pointers also come and go, which must change nothing.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/platform/protobuf.h"

namespace tf = tensorflow;

namespace {

std::mt19937 engine;
int Below(size_t limit) { return static_cast<int>(engine() % limit); }
std::string Word() { return std::string(1 + 20 * Below(2), static_cast<char>('a' + Below(14))); }

std::string Text(const tf::AttrValue& value);
template <class Map>
std::string TextOfMap(const Map& attrs) {
  std::map<std::string, std::string> sorted;
  for (const auto& [key, value] : attrs) sorted[key] = Text(value);
  std::string text;
  for (const auto& [key, value] : sorted) text += key + "=" + value + ";";
  return text;
}
std::string Text(const tf::AttrValue& value) {
  std::string text = std::to_string(value.value_case()) + value.s() + std::to_string(value.i());
  for (const auto& dim : value.shape().dim()) text += "," + std::to_string(dim.size());
  if (value.has_func()) text += "{" + TextOfMap(value.func().attr()) + "}";
  return text + std::string(value.tensor().tensor_content());
}
std::string Text(const tf::NodeDef& node) {
  std::string text = node.name() + "(";
  for (const std::string& input : node.input()) text += input + ",";
  return text + TextOfMap(node.attr()) + ")";
}

void Fill(tf::AttrValue* value, int depth) {
  switch (Below(depth < 2 ? 5 : 4)) {
    case 0:
      return value->set_i(Below(100));
    case 1:
      return void(*value->mutable_s() += Word());
    case 2:
      return value->mutable_shape()->add_dim()->set_size(Below(9));
    case 3:
      return void(value->mutable_tensor()->mutable_tensor_content()->append(Word()));
    default:
      return Fill(&(*value->mutable_func()->mutable_attr())[Word()], depth + 1);
  }
}

tf::NodeDef Made() {
  tf::NodeDef node;
  node.set_name(Word());
  for (int count = Below(3); count > 0; --count) node.add_input(Word());
  for (int count = Below(4) == 0 ? 14 : Below(3); count > 0; --count)
    Fill(&(*node.mutable_attr())[Word()], 0);
  return node;
}

struct World {
  tf::GraphDef graphs[3];
  std::vector<const tf::NodeDef*> kept;
  // Children follow the contents of their node, so each is forgotten when any node may end.
  std::vector<const tf::AttrValue*> kept_values;

  void Forget(const tf::GraphDef& graph, int start, int count) {
    for (int index = start; index < start + count; ++index)
      kept.erase(std::remove(kept.begin(), kept.end(), &graph.node(index)), kept.end());
    kept_values.clear();
  }
  void Forget(const tf::GraphDef& graph) { Forget(graph, 0, graph.node_size()); }
};

void EditGraph(World& world, tf::GraphDef& graph, tf::GraphDef& other) {
  const auto by_name = [](const tf::NodeDef& a, const tf::NodeDef& b) {
    return a.name() < b.name();
  };
  auto& nodes = *graph.mutable_node();
  switch (Below(11)) {
    case 0:
      return graph.Swap(&other);
    case 1:
      return nodes.Swap(other.mutable_node());
    case 2:
      return std::sort(nodes.begin(), nodes.end(), by_name);
    case 3:
      return std::stable_sort(nodes.pointer_begin(), nodes.pointer_end(),
                              [&](auto a, auto b) { return by_name(*b, *a); });
    case 4: {
      std::string bytes = other.SerializeAsString();
      world.Forget(graph);
      return void(graph.ParseFromString(bytes));
    }
    case 5: {
      tf::GraphDef moved = std::move(graph);
      return void(graph = std::move(moved));
    }
    case 6:
      if (&graph == &other) return;
      world.Forget(graph);
      return void(graph = other);
    case 7:
      return nodes.AddAllocated(new tf::NodeDef(Made()));
    default:
      return void(*graph.add_node() = Made());
  }
}

void EditNode(World& world, tf::GraphDef& graph, tf::GraphDef& other) {
  const int index = Below(graph.node_size()), place = Below(other.node_size());
  auto& nodes = *graph.mutable_node();
  switch (Below(12)) {
    case 0:
      return nodes.SwapElements(index, Below(graph.node_size()));
    case 1:
      return std::swap(nodes[index], *other.mutable_node(place));
    case 2:
      return nodes[index].Swap(other.mutable_node(place));
    case 3: {
      const int count = 1 + Below(std::min(3, graph.node_size() - index));
      world.Forget(graph, index, count);
      return nodes.DeleteSubrange(index, count);
    }
    case 4: {
      tf::NodeDef* released = nullptr;
      nodes.ExtractSubrange(index, 1, &released);
      return other.mutable_node()->AddAllocated(released);
    }
    case 5:
      world.Forget(graph, graph.node_size() - 1, 1);
      return delete nodes.ReleaseLast();
    case 6:
      return nodes[index].mutable_attr()->swap(*other.mutable_node(place)->mutable_attr());
    case 7: {
      world.kept_values.clear();
      auto& attrs = *nodes[index].mutable_attr();
      const std::string least = Word();
      for (auto next = attrs.begin(); next != attrs.end();)
        next = next->first < least ? attrs.erase(next) : std::next(next);
      return;
    }
    case 8:
      world.kept_values.clear();
      return Fill(&(*nodes[index].mutable_attr())[Word()], 0);
    case 9:
      world.kept_values.clear();
      return void(nodes[index] = other.node(place));
    case 10:
      return void(*nodes[index].add_input() = other.node(place).name());
    default:
      return nodes[index].mutable_name()->push_back('+');
  }
}

void Read(World& world, const tf::GraphDef& graph) {
  const tf::NodeDef& node = graph.node(Below(graph.node_size()));
  world.kept.push_back(&node);
  const auto found = node.attr().find(Word());
  if (found != node.attr().end()) world.kept_values.push_back(&found->second);
  if (Below(2) == 0) std::cout << Text(node);
}

// Its choices come from an engine of its own, so that the others stay the same.
void Disturb([[maybe_unused]] tf::GraphDef& graph) {
#if __has_include(<tfnative/ptr.hpp>)
  static std::mt19937 own;
  static std::vector<tfnative::Ptr<const tf::NodeDef>> held(4);
  if (graph.node_size() == 0 || own() % 8 != 0) return;
  const auto index = static_cast<int>(own() % graph.node_size());
  const auto node = tfnative::Ptr<tf::GraphDef>(&graph).node(index);
  if (&*node != &graph.node(index)) std::abort();
  if (own() % 2 == 0) {
    for (const auto& [key, value] : node.attr()) {
      if (&*value != &graph.node(index).attr().at(key)) std::abort();
    }
  }
  held[own() % held.size()] = node;
#endif
}

}  // namespace

int main(int, char** arguments) {
  for (int round = 0; round < std::atoi(arguments[1]); ++round) {
    engine.seed(round);
    World world;
    for (int step = 0; step < 150; ++step) {
      tf::GraphDef &graph = world.graphs[Below(3)], &other = world.graphs[Below(3)];
      const int kind = graph.node_size() == 0 || other.node_size() == 0 ? 0 : Below(4);
      kind == 0   ? EditGraph(world, graph, other)
      : kind == 1 ? EditNode(world, graph, other)
                  : Read(world, graph);
      Disturb(graph);
      if (Below(10) != 0) continue;
      for (const tf::NodeDef* node : world.kept) std::cout << node->name() << ' ';
      for (const tf::AttrValue* value : world.kept_values) std::cout << Text(*value) << ' ';
      std::cout << graph.ByteSizeLong() << '\n';
    }
    for (const tf::GraphDef& graph : world.graphs) {
      for (const tf::NodeDef& node : graph.node()) std::cout << Text(node) << '\n';
    }
  }
}
