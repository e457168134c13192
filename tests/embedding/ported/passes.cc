// Graph passes in the style of TensorFlow's optimizer, written for its generated classes. The
// program reads a GraphDef from stdin, and writes to stdout what the nodes named by its arguments
// need. Each pass says on stderr how many changes it made.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/platform/protobuf.h"

namespace tf = tensorflow;

namespace {

using AttrMap = tf::protobuf::Map<std::string, tf::AttrValue>;
using NameSet = std::set<std::string, std::less<>>;

bool IsControl(std::string_view input) { return !input.empty() && input[0] == '^'; }

// "^a" and "a:1" both name the node "a".
std::string_view NodeName(std::string_view input) {
  if (IsControl(input)) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

void Redirect(std::string* input, const std::string& node) {
  input->replace(IsControl(*input) ? 1 : 0, NodeName(*input).size(), node);
}

// Its keys and values point into the graph.
class NodeMap {
 public:
  explicit NodeMap(tf::GraphDef* graph) {
    for (tf::NodeDef& node : *graph->mutable_node()) nodes_.emplace(node.name(), &node);
    for (tf::NodeDef& node : *graph->mutable_node()) {
      for (const std::string& input : node.input()) outputs_[GetNode(input)].push_back(&node);
    }
  }

  tf::NodeDef* GetNode(std::string_view input) const {
    const auto it = nodes_.find(NodeName(input));
    if (it == nodes_.end()) throw std::runtime_error("no node gives " + std::string(input));
    return it->second;
  }

  // A consumer is listed once for each of its edges.
  const std::vector<tf::NodeDef*>& GetOutputs(const tf::NodeDef& node) { return outputs_[&node]; }

 private:
  std::unordered_map<std::string_view, tf::NodeDef*> nodes_;
  std::unordered_map<const tf::NodeDef*, std::vector<tf::NodeDef*>> outputs_;
};

// Control inputs go last, and those that another input implies go away.
void TidyInputs(tf::NodeDef* node) {
  auto* inputs = node->mutable_input();
  const auto controls = std::stable_partition(inputs->begin(), inputs->end(),
                                              [](const auto& input) { return !IsControl(input); });
  std::sort(controls, inputs->end());
  NameSet seen;
  for (auto it = inputs->begin(); it != inputs->end();) {
    const bool is_new = seen.emplace(NodeName(*it)).second;
    it = IsControl(*it) && !is_new ? inputs->erase(it) : it + 1;
  }
}

int EraseNodes(const std::unordered_set<const tf::NodeDef*>& doomed, tf::GraphDef* graph) {
  int kept = 0;
  for (int i = 0; i < graph->node_size(); ++i) {
    if (doomed.count(&graph->node(i)) == 0) graph->mutable_node()->SwapElements(kept++, i);
  }
  const int erased = graph->node_size() - kept;
  graph->mutable_node()->DeleteSubrange(kept, erased);
  return erased;
}

int SortTopologically(tf::GraphDef* graph) {
  NodeMap node_map(graph);
  std::unordered_map<const tf::NodeDef*, int> waiting, rank;
  std::deque<const tf::NodeDef*> ready;
  for (const auto& node : graph->node()) {
    if ((waiting[&node] = node.input_size()) == 0) ready.push_back(&node);
  }
  int next = 0, moved = 0;
  for (; !ready.empty(); ready.pop_front()) {
    moved += ready.front() != &graph->node(next);
    rank[ready.front()] = next++;
    for (const tf::NodeDef* output : node_map.GetOutputs(*ready.front())) {
      if (--waiting[output] == 0) ready.push_back(output);
    }
  }
  if (next != graph->node_size()) throw std::runtime_error("the graph has a cycle");
  std::sort(graph->mutable_node()->pointer_begin(), graph->mutable_node()->pointer_end(),
            [&](const tf::NodeDef* a, const tf::NodeDef* b) { return rank.at(a) < rank.at(b); });
  return moved;
}

int PruneDeadNodes(const NameSet& fetches, tf::GraphDef* graph) {
  const NodeMap node_map(graph);
  std::unordered_set<const tf::NodeDef*> dead;
  for (const auto& node : graph->node()) dead.insert(&node);
  std::vector<std::string_view> wanted(fetches.begin(), fetches.end());
  while (!wanted.empty()) {
    const tf::NodeDef* node = node_map.GetNode(wanted.back());
    wanted.pop_back();
    if (dead.erase(node) > 0)
      wanted.insert(wanted.end(), node->input().begin(), node->input().end());
  }
  return EraseNodes(dead, graph);
}

int RemoveIdentities(const NameSet& fetches, tf::GraphDef* graph) {
  const NodeMap node_map(graph);
  const auto forwards = [&](const tf::NodeDef& node) {
    // The Identity after a Switch is what control inputs name a branch by.
    return node.op() == "Identity" && node.input_size() == 1 && fetches.count(node.name()) == 0 &&
           node_map.GetNode(node.input(0))->op() != "Switch";
  };
  std::unordered_set<const tf::NodeDef*> bypassed;
  for (auto& node : *graph->mutable_node()) {
    for (int i = 0; i < node.input_size(); ++i) {
      for (const tf::NodeDef* from; forwards(*(from = node_map.GetNode(node.input(i))));) {
        const std::string& source = from->input(0);
        node.set_input(i, IsControl(node.input(i)) ? "^" + std::string(NodeName(source)) : source);
        bypassed.insert(from);
      }
    }
    TidyInputs(&node);
  }
  return EraseNodes(bypassed, graph);
}

// The elements of a float constant, in either of the forms that a tensor has.
std::optional<std::vector<float>> FloatsOf(const tf::NodeDef& node) {
  if (node.op() != "Const" || node.input_size() > 0) return std::nullopt;
  const tf::TensorProto& tensor = node.attr().at("value").tensor();
  if (tensor.dtype() != tf::DT_FLOAT) return std::nullopt;
  size_t count = 1;
  for (const auto& dim : tensor.tensor_shape().dim()) count *= static_cast<size_t>(dim.size());
  std::vector<float> values(tensor.float_val().begin(), tensor.float_val().end());
  values.resize(count, values.empty() ? 0 : values.back());
  if (count > 0 && tensor.tensor_content().size() == count * sizeof(float)) {
    std::memcpy(values.data(), tensor.tensor_content().data(), count * sizeof(float));
  }
  return values;
}

void BecomeConstant(const tf::TensorShapeProto& shape, const std::vector<float>& values,
                    tf::NodeDef* node) {
  auto tensor = std::make_unique<tf::TensorProto>();
  tensor->set_dtype(tf::DT_FLOAT);
  *tensor->mutable_tensor_shape() = shape;
  if (values.size() <= 4) {
    tensor->mutable_float_val()->Add(values.begin(), values.end());
  } else {
    std::string* content = tensor->mutable_tensor_content();
    content->resize(values.size() * sizeof(float));
    std::memcpy(content->data(), values.data(), content->size());
  }
  node->mutable_experimental_debug_info()->mutable_original_node_names()->Swap(
      node->mutable_input());
  node->clear_input();
  node->set_op("Const");
  node->clear_attr();
  (*node->mutable_attr())["dtype"].set_type(tf::DT_FLOAT);
  (*node->mutable_attr())["value"].set_allocated_tensor(tensor.release());
}

// The graph must be in topological order, so that one visit folds a whole chain.
int FoldConstants(tf::GraphDef* graph) {
  const std::map<std::string, std::function<float(float, float)>> kernels = {
      {"AddV2", std::plus<>()}, {"Mul", std::multiplies<>()}, {"Sub", std::minus<>()}};
  const NodeMap node_map(graph);
  int folded = 0;
  for (auto& node : *graph->mutable_node()) {
    const auto kernel = kernels.find(node.op());
    if (kernel == kernels.end() || node.input_size() != 2) continue;
    const tf::NodeDef& first = *node_map.GetNode(node.input(0));
    const tf::NodeDef& second = *node_map.GetNode(node.input(1));
    auto values = FloatsOf(first);
    const auto others = FloatsOf(second);
    if (!values || !others) continue;
    if (second.attr().at("value").tensor().tensor_shape().dim_size() > 0) continue;
    for (float& value : *values) value = kernel->second(value, others->front());
    BecomeConstant(first.attr().at("value").tensor().tensor_shape(), *values, &node);
    ++folded;
  }
  return folded;
}

// What a node computes, as text that does not depend on the order of its attributes.
std::string Signature(const tf::NodeDef& node) {
  tf::NodeDef bare = node;
  bare.clear_name();
  bare.clear_experimental_debug_info();
  bare.mutable_attr()->erase("_output_shapes");
  if (bare.op() == "AddV2" || bare.op() == "Mul") {
    if (bare.input(1) < bare.input(0)) bare.mutable_input()->SwapElements(0, 1);
  }
  std::string text;
  tf::protobuf::TextFormat::PrintToString(bare, &text);
  return text;
}

// The graph must be in topological order.
int DedupeComputations(const NameSet& fetches, tf::GraphDef* graph) {
  const NameSet pure = {"AddV2", "Const", "Mul", "Rsqrt", "Sub", "Switch"};
  NodeMap node_map(graph);
  std::unordered_map<std::string, const tf::NodeDef*> first_with;
  NameSet duplicates;
  for (const tf::NodeDef& node : graph->node()) {
    if (pure.count(node.op()) == 0 || fetches.count(node.name()) > 0) continue;
    const auto [first, is_new] = first_with.emplace(Signature(node), &node);
    if (is_new) continue;
    for (tf::NodeDef* consumer : node_map.GetOutputs(node)) {
      for (std::string& input : *consumer->mutable_input()) {
        if (NodeName(input) == node.name()) Redirect(&input, first->second->name());
      }
      TidyInputs(consumer);
    }
    duplicates.insert(node.name());
  }
  auto* nodes = graph->mutable_node();
  const auto is_duplicate = [&](const auto& node) { return duplicates.count(node.name()) > 0; };
  nodes->erase(std::remove_if(nodes->begin(), nodes->end(), is_duplicate), nodes->end());
  return static_cast<int>(duplicates.size());
}

// Puts every node but the feeds and fetches under a scope.
int RenameScopes(const std::string& scope, const NameSet& fetches, tf::GraphDef* graph) {
  std::map<std::string, std::string, std::less<>> renamed;
  for (auto& node : *graph->mutable_node()) {
    if (node.op() == "Placeholder" || fetches.count(node.name()) > 0) continue;
    auto old_name = node.name();
    node.mutable_name()->insert(0, scope + "/");
    renamed.emplace(std::move(old_name), node.name());
  }
  const std::string_view colocated = "loc:@";
  for (auto& node : *graph->mutable_node()) {
    for (auto& input : *node.mutable_input()) {
      const auto it = renamed.find(NodeName(input));
      if (it != renamed.end()) Redirect(&input, it->second);
    }
    const auto groups = node.mutable_attr()->find("_class");
    if (groups == node.mutable_attr()->end()) continue;
    for (auto& group : *groups->second.mutable_list()->mutable_s()) {
      const auto it = renamed.find(std::string_view(group).substr(colocated.size()));
      if (it != renamed.end()) group.replace(colocated.size(), std::string::npos, it->second);
    }
  }
  return static_cast<int>(renamed.size());
}

void Instantiate(const AttrMap& given, AttrMap* attrs) {
  for (auto& [name, value] : *attrs) {
    if (value.value_case() == tf::AttrValue::kPlaceholder) value = given.at(value.placeholder());
  }
}

// Moves the body's nodes into the graph, and makes the call an IdentityN of the results. Each op in
// the body has one output.
void MoveBody(tf::FunctionDef function, tf::NodeDef* call, tf::GraphDef* graph) {
  const tf::OpDef& signature = function.signature();
  std::map<std::string_view, std::string> arguments;
  for (int i = 0; i < signature.input_arg_size(); ++i) {
    arguments[signature.input_arg(i).name()] = call->input(i);
  }
  const auto outside = [&](const std::string& input) {
    const auto argument = arguments.find(input);
    if (argument != arguments.end()) return argument->second;
    return (IsControl(input) ? "^" : "") + call->name() + "/" + std::string(NodeName(input));
  };
  std::vector<tf::NodeDef*> body(static_cast<size_t>(function.node_def_size()));
  function.mutable_node_def()->ExtractSubrange(0, function.node_def_size(), body.data());
  for (tf::NodeDef* node : body) {
    graph->mutable_node()->AddAllocated(node);
    node->set_name(call->name() + "/" + node->name());
    if (node->device().empty()) node->set_device(call->device());
    for (auto& input : *node->mutable_input()) input = outside(input);
    Instantiate(call->attr(), node->mutable_attr());
  }

  tf::NodeDef results;
  results.set_name(call->name());
  results.set_op("IdentityN");
  auto* types = (*results.mutable_attr())["T"].mutable_list();
  for (const auto& output : signature.output_arg()) {
    results.add_input(outside(function.ret().at(output.name())));
    const std::string& attr = output.type_attr();
    types->add_type(attr.empty() ? output.type() : call->attr().at(attr).type());
  }
  for (int i = signature.input_arg_size(); i < call->input_size(); ++i) {
    *results.add_input() = std::move(*call->mutable_input(i));
  }
  call->Swap(&results);
}

int InlineFunctions(tf::GraphDef* graph) {
  const std::unique_ptr<tf::FunctionDefLibrary> library(graph->release_library());
  if (library == nullptr) return 0;
  std::map<std::string_view, const tf::FunctionDef*> functions;
  for (const auto& function : library->function())
    functions[function.signature().name()] = &function;
  int inlined = 0;
  // The loop also reaches the nodes that it adds, which may be calls themselves.
  for (int i = 0; i < graph->node_size(); ++i) {
    const auto it = functions.find(graph->node(i).op());
    if (it == functions.end()) continue;
    MoveBody(*it->second, graph->mutable_node(i), graph);
    ++inlined;
  }
  // An attribute may still name any of the functions.
  graph->mutable_library()->mutable_function()->Swap(library->mutable_function());
  *graph->mutable_library()->mutable_gradient() = library->gradient();
  return inlined;
}

tf::GraphDef Optimize(const tf::GraphDef& original, const NameSet& fetches) {
  tf::GraphDef graph = original;
  const auto report = [](const char* pass, int changes) {
    std::cerr << pass << ' ' << changes << '\n';
  };
  report("inlined", InlineFunctions(&graph));
  report("bypassed", RemoveIdentities(fetches, &graph));
  report("sorted", SortTopologically(&graph));
  report("folded", FoldConstants(&graph));
  report("deduped", DedupeComputations(fetches, &graph));
  report("pruned", PruneDeadNodes(fetches, &graph));
  report("renamed", RenameScopes("optimized", fetches, &graph));
  report("removed", original.node_size() - graph.node_size());
  return graph;
}

}  // namespace

int main(int argc, char** argv) {
  tf::GraphDef graph;
  if (!graph.ParseFromIstream(&std::cin)) return 1;
  graph = Optimize(graph, NameSet(argv + 1, argv + argc));
  return graph.SerializeToOstream(&std::cout) ? 0 : 1;
}
