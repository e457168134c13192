// Written for TensorFlow's own classes. It reads a GraphDef, scales one input by a new constant,
// drops the Identity nodes, and writes the result. The test ports it by three rules.
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "tensorflow/core/framework/graph.pb.h"

namespace tf = tensorflow;

void SetShape(tf::TensorShapeProto* shape, const std::vector<int64_t>& sizes) {
  for (int64_t size : sizes) shape->add_dim()->set_size(size);
}

bool IsFloatInput(const tf::NodeDef& node) {
  const auto found = node.attr().find("dtype");
  return node.op() == "Placeholder" && found != node.attr().end() &&
         found->second.value_case() == tf::AttrValue::kType && found->second.type() == tf::DT_FLOAT;
}

void AddScale(const tf::NodeDef& input, tf::GraphDef* graph) {
  tf::NodeDef* scale = graph->add_node();
  scale->set_name(input.name() + "/scale");
  scale->set_op("Const");
  (*scale->mutable_attr())["dtype"] = input.attr().at("dtype");
  tf::TensorProto* value = (*scale->mutable_attr())["value"].mutable_tensor();
  value->set_dtype(tf::DT_FLOAT);
  const std::vector<float> factors = {0.5F, 0.25F, 2};
  SetShape(value->mutable_tensor_shape(), {1, 3});
  value->mutable_float_val()->Add(factors.begin(), factors.end());

  tf::NodeDef* product = graph->add_node();
  *product->mutable_name() = input.name() + "/scaled";
  product->set_op("Mul");
  product->add_input(input.name());
  product->add_input(scale->name());
  (*product->mutable_attr())["T"].set_type(tf::DT_FLOAT);
  tf::AttrValue_ListValue* notes = (*product->mutable_attr())["_notes"].mutable_list();
  for (const auto& [key, attribute] : std::map<std::string, int>{{"rank", 2}, {"size", 3}}) {
    notes->add_s(key + ":" + tf::DataType_Name(value->dtype()));
    notes->add_i(attribute);
  }
}

void Rewrite(const tf::GraphDef& original, tf::GraphDef* result) {
  std::map<std::string, std::string> renamed;
  for (const tf::NodeDef& node : original.node()) {
    if (node.op() == "Identity" && node.input_size() == 1) {
      renamed[node.name()] = node.input(0);
    } else {
      *result->add_node() = node;
      if (IsFloatInput(node)) AddScale(node, result);
    }
  }
  for (auto& node : *result->mutable_node()) {
    node.clear_device();
    node.mutable_attr()->erase("_output_shapes");
    for (int i = 0; i < node.input_size(); ++i) {
      while (renamed.count(node.input(i)) > 0) node.set_input(i, renamed[node.input(i)]);
    }
  }
  result->mutable_node()->SwapElements(0, result->node_size() - 1);
  result->mutable_library()->MergeFrom(original.library());
  tf::GraphDef spare;
  spare.mutable_versions()->CopyFrom(original.versions());
  spare.mutable_versions()->add_bad_consumers(3);
  tf::VersionDef* versions = spare.release_versions();
  versions->set_min_consumer(versions->producer() - 1);
  result->set_allocated_versions(versions);
}

int main() {
  std::ostringstream input;
  input << std::cin.rdbuf();
  tf::GraphDef original;
  if (!original.ParseFromString(input.str())) return 1;
  tf::GraphDef result;
  Rewrite(original, &result);
  original.Swap(&result);
  std::cout << original.SerializeAsString();
}
