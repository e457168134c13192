// What code for TensorFlow's generated classes does. test_ported.py compiles this file for those
// and for ours, and compares what each idiom prints. The word that opens an idiom says what it does
// on ours: an IDIOM prints the same, a REFUSED one does not compile, and THROWS is tfnative::Error.
//
// With no argument, the program runs each idiom in a process of its own. With a name, it runs that
// one in this process, for a debugger.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/platform/protobuf.h"
#include "tensorflow/core/protobuf/config.pb.h"
#include "tensorflow/core/protobuf/meta_graph.pb.h"

namespace tf = tensorflow;

#if __has_include(<tfnative/tfnative.hpp>)
using TfnativeError = tfnative::Error;
#else
struct TfnativeError : std::exception {};
#endif

std::vector<std::pair<std::string, void (*)()>> idioms;

#define IDIOM(name)                                                            \
  void idiom_##name();                                                         \
  const bool listed_##name = (idioms.emplace_back(#name, idiom_##name), true); \
  void idiom_##name()
#define REFUSED IDIOM
#define THROWS IDIOM

// Too long to lie inside a std::string, so a view of a copy that has gone reads freed memory.
const std::string kLong = "model/encoder/layer_11/attention/output/dense";

template <class... Values>
void Show(const Values&... values) {
  ((std::cout << values << ' '), ...) << std::endl;
}

template <class Range>
std::string Join(const Range& range) {
  std::ostringstream text;
  for (const auto& value : range) text << value << ',';
  return "[" + text.str() + "]";
}

template <class Range>
std::string Names(const Range& nodes) {
  std::vector<std::string> names;
  for (const auto& node : nodes) names.push_back(node.name());
  return Join(names);
}

// Sorted, because a map promises no order.
template <class Map>
std::string Keys(const Map& map) {
  std::set<typename Map::key_type> keys;
  for (const auto& entry : map) keys.insert(entry.first);
  return Join(keys);
}

template <class Message>
std::string Wire(const Message& message) {
  std::ostringstream text;
  for (char byte : message.SerializeAsString()) {
    text << std::hex << std::setw(2) << std::setfill('0') << (byte & 255);
  }
  return "<" + text.str() + ">";
}

tf::NodeDef Node(const std::string& name) {
  tf::NodeDef node;
  node.set_name(name);
  node.set_op("Op_" + name);
  node.add_input(kLong + ":0");
  node.add_input(kLong + ":1");
  (*node.mutable_attr())["N"].set_i(2);
  return node;
}

// A node for each letter.
tf::GraphDef Graph(const std::string& letters) {
  tf::GraphDef graph;
  for (char letter : letters) *graph.add_node() = Node(std::string(1, letter));
  return graph;
}

// An input for each letter.
tf::NodeDef Inputs(const std::string& letters) {
  tf::NodeDef node;
  for (char letter : letters) node.add_input(std::string(1, letter));
  return node;
}

// An attribute for each letter, which holds its place.
tf::NodeDef Attrs(const std::string& letters) {
  tf::NodeDef node;
  int place = 0;
  for (char letter : letters) (*node.mutable_attr())[std::string(1, letter)].set_i(++place);
  return node;
}

tf::TensorProto Floats(const std::vector<float>& values) {
  tf::TensorProto tensor;
  for (float value : values) tensor.add_float_val(value);
  return tensor;
}

// Large enough for copies to share it, where they can.
tf::TensorProto Content(char filler) {
  tf::TensorProto tensor;
  tensor.set_tensor_content(std::string(100000, filler));
  return tensor;
}

bool ByName(const tf::NodeDef& left, const tf::NodeDef& right) {
  return left.name() < right.name();
}

// ---- Copies, moves and swaps

IDIOM(a_copy_is_deep) {
  const tf::GraphDef graph = Graph("abc");
  tf::GraphDef copy = graph;
  copy.mutable_node(0)->set_name("x");
  copy.mutable_node()->RemoveLast();
  Show(Names(graph.node()), Names(copy.node()));
}

IDIOM(auto_copies_and_auto_reference_does_not) {
  tf::GraphDef graph = Graph("abc");
  auto copy = graph.node(0);
  auto other_copy = *graph.mutable_node(1);
  auto& same = *graph.mutable_node(2);
  copy.set_name("x");
  other_copy.set_name("y");
  same.set_name("z");
  Show(Names(graph.node()), copy.name(), other_copy.name());
}

IDIOM(a_loop_by_value_copies) {
  tf::GraphDef graph = Graph("ab");
  for (auto node : *graph.mutable_node()) node.set_name("lost");
  for (auto&& node : *graph.mutable_node()) node.set_name(node.name() + "!");
  Show(Names(graph.node()));
}

IDIOM(parameters_and_captures_by_value) {
  tf::NodeDef node = Node("a");
  const auto renamed = [](tf::NodeDef given) { return given.set_name("b"), given; };
  const std::function<std::string()> captured = [node] { return node.name(); };
  Show(renamed(node).name(), node.name());
  node.set_name("c");
  Show(captured());
}

IDIOM(a_pointer_from_before_a_copy_writes_only_the_original) {
  tf::GraphDef graph = Graph("a");
  tf::AttrValue* count = &(*graph.mutable_node(0)->mutable_attr())["N"];
  std::string* name = graph.mutable_node(0)->mutable_name();
  const tf::GraphDef copy = graph;
  count->set_i(7);
  *name = "x";
  Show(Wire(graph), Wire(copy));
}

IDIOM(a_move_takes_the_children_along) {
  tf::GraphDef graph = Graph("ab");
  tf::NodeDef* first = graph.mutable_node(0);
  tf::GraphDef moved = std::move(graph);
  first->set_name("x");
  Show(Names(moved.node()), first == &moved.node(0), graph.node_size());
}

IDIOM(a_moved_from_message_is_used_again) {
  std::vector<tf::NodeDef> nodes;
  tf::NodeDef node;
  for (const char* name : {"a", "b", "c"}) {
    node.add_input(name);
    nodes.push_back(std::move(node));
    node.Clear();
  }
  for (const auto& kept : nodes) Show(Join(kept.input()));
}

IDIOM(moving_out_of_a_field_leaves_the_element) {
  tf::GraphDef graph = Graph("ab");
  tf::NodeDef* slot = graph.mutable_node(0);
  tf::NodeDef taken = std::move(*slot);
  slot->Clear();
  slot->set_name("x");
  taken.set_op("Taken");
  Show(Names(graph.node()), graph.node(0).op(), taken.name());
}

IDIOM(moving_into_a_field_keeps_its_address) {
  tf::GraphDef graph = Graph("ab");
  const tf::NodeDef& first = graph.node(0);
  tf::NodeDef node = Node("x");
  tf::AttrValue* count = &node.mutable_attr()->at("N");
  *graph.mutable_node(0) = std::move(node);
  count->set_i(9);
  Show(first.name(), &first == &graph.node(0), first.attr().at("N").i());
}

IDIOM(a_moved_from_child_is_still_present) {
  tf::GraphDef graph;
  graph.mutable_versions()->set_producer(3);
  const tf::VersionDef versions = std::move(*graph.mutable_versions());
  Show(graph.has_versions(), versions.producer(), Wire(graph));
}

IDIOM(assigning_to_itself) {
  tf::GraphDef graph = Graph("ab");
  tf::GraphDef& same = graph;
  graph = same;
  graph.CopyFrom(same);
  graph.Swap(&same);
  graph = std::move(same);
  *graph.mutable_node(0) = graph.node(0);
  *graph.mutable_node() = graph.node();
  Show(Wire(graph));
}

IDIOM(assigning_a_sibling) {
  tf::GraphDef graph = Graph("ab");
  *graph.mutable_node(0) = graph.node(1);
  *graph.add_node() = graph.node(0);
  graph.mutable_node(1)->set_name("x");
  Show(Names(graph.node()));
}

IDIOM(swap_takes_the_children_along) {
  tf::GraphDef left = Graph("ab"), right = Graph("c");
  tf::NodeDef* first = left.mutable_node(0);
  left.Swap(&right);
  first->set_name("x");
  Show(Names(left.node()), Names(right.node()), first == &right.node(0));
}

IDIOM(swap_leaves_field_pointers_with_their_message) {
  tf::NodeDef left = Inputs("ab"), right = Attrs("k");
  auto* inputs = left.mutable_input();
  const auto& attrs = left.attr();
  left.Swap(&right);
  inputs->Add("x");
  Show(Join(left.input()), Join(right.input()), Keys(attrs));
}

IDIOM(swapping_an_element_with_a_local) {
  tf::GraphDef graph = Graph("ab");
  tf::NodeDef local = Node("x");
  tf::NodeDef* first = graph.mutable_node(0);
  first->Swap(&local);
  graph.add_node()->Swap(&local);
  Show(Names(graph.node()), first->name(), Wire(local));
}

IDIOM(std_swap_and_its_unqualified_form) {
  tf::GraphDef left = Graph("ab"), right = Graph("cd");
  const tf::NodeDef& first = left.node(0);
  std::swap(*left.mutable_node(0), *right.mutable_node(1));
  using std::swap;
  swap(*left.mutable_node(1), *right.mutable_node(0));
  Show(Names(left.node()), Names(right.node()), first.name());
}

IDIOM(exchange_and_braces_reset) {
  tf::GraphDef graph = Graph("ab");
  const tf::NodeDef old = std::exchange(*graph.mutable_node(0), {});
  *graph.mutable_node(1) = {};
  Show(old.name(), Wire(graph));
  graph = tf::GraphDef();
  Show(graph.node_size());
}

IDIOM(hoisting_a_child_through_a_temporary) {
  tf::FullTypeDef type;
  type.add_args()->add_args()->set_s("leaf");
  tf::FullTypeDef child;
  child.Swap(type.mutable_args(0));
  type = std::move(child);
  Show(Wire(type));
  *type.add_args() = tf::FullTypeDef(type.args(0));
  Show(Wire(type));
}

IDIOM(merge_keeps_pointers_and_appends) {
  tf::GraphDef graph = Graph("a"), other = Graph("b");
  tf::VersionDef* versions = graph.mutable_versions();
  const std::string& name = graph.node(0).name();
  versions->set_producer(1);
  other.mutable_versions()->set_min_consumer(2);
  graph.MergeFrom(other);
  other.mutable_node(0)->set_name("x");
  Show(Names(graph.node()), name, versions->producer(), versions->min_consumer());
}

IDIOM(a_child_of_a_temporary_is_copied) {
  const tf::NodeDef node = Graph("ab").node(1);
  const tf::GraphDef& extended = Graph("cd");
  Show(node.name(), node.input(1), Names(extended.node()));
}

IDIOM(type_traits) {
  using T = tf::NodeDef;
  Show(std::is_nothrow_move_constructible_v<T>, std::is_move_assignable_v<T>,
       std::is_copy_assignable_v<T>, std::is_constructible_v<bool, T>);
  Show(std::is_same_v<decltype(T().name()), const std::string&>,
       std::is_same_v<decltype(T().input_size()), int>,
       std::is_same_v<decltype(tf::GraphDef().add_node()), T*>,
       std::is_same_v<decltype(tf::AttrValue().i()), int64_t>);
}

// ---- Containers of messages

IDIOM(a_vector_fills_with_separate_copies) {
  std::vector<tf::NodeDef> nodes(2, Node("a"));
  nodes.resize(4);
  nodes[0].set_name("x");
  nodes[2].set_name("y");
  Show(Names(nodes));
}

IDIOM(a_vector_grows_inserts_and_erases) {
  std::vector<tf::GraphDef> graphs = {Graph("a")};
  const tf::NodeDef* first = &graphs[0].node(0);
  for (int i = 0; i < 40; ++i) graphs.push_back(Graph("b"));
  graphs.insert(graphs.begin(), Graph("c"));
  graphs.erase(graphs.begin() + 2, graphs.end() - 1);
  Show(first->name(), first == &graphs[1].node(0), graphs.size(), Names(graphs[0].node()));
}

IDIOM(a_vector_from_a_field_and_back) {
  tf::GraphDef graph = Graph("cab");
  std::vector<tf::NodeDef> nodes(graph.node().begin(), graph.node().end());
  graph.clear_node();
  std::sort(nodes.begin(), nodes.end(), ByName);
  for (auto& node : nodes) *graph.add_node() = std::move(node);
  Show(Names(graph.node()));
}

IDIOM(move_iterators_empty_a_field) {
  std::deque<tf::NodeDef> nodes;
  {
    tf::GraphDef graph = Graph("abc");
    nodes.assign(std::make_move_iterator(graph.mutable_node()->begin()),
                 std::make_move_iterator(graph.mutable_node()->end()));
    Show(graph.node_size());
  }
  Show(Names(nodes), nodes[2].input(0));
}

IDIOM(standard_maps_of_messages) {
  std::unordered_map<std::string, tf::NodeDef> nodes;
  nodes["a"].add_input("x");
  nodes["b"] = nodes["a"];
  nodes["b"].add_input("y");
  const std::map<std::string, tf::NodeDef> sorted(nodes.begin(), nodes.end());
  nodes["a"].Clear();
  for (const auto& [name, node] : sorted) Show(name, Join(node.input()));
}

IDIOM(optional_variant_and_tuple) {
  std::optional<tf::NodeDef> maybe = Node("a");
  std::variant<int, tf::NodeDef> either = *maybe;
  auto tuple = std::make_tuple(1, *maybe);
  maybe->set_name("b");
  tf::GraphDef graph = Graph("c");
  std::tie(std::ignore, *graph.mutable_node(0)) = tuple;
  Show(maybe->name(), std::get<1>(either).name(), Names(graph.node()));
}

IDIOM(members_of_a_struct) {
  struct Item {
    tf::GraphDef graph;
    std::array<tf::NodeDef, 2> ends;
  };
  Item item{Graph("a"), {}};
  Item copy = item;
  copy.graph.add_node();
  copy.ends[1].set_name("x");
  Show(item.graph.node_size(), Names(item.ends), Names(copy.ends));
}

IDIOM(a_priority_queue_of_messages) {
  std::priority_queue<tf::NodeDef, std::vector<tf::NodeDef>, decltype(&ByName)> queue(ByName);
  const tf::GraphDef graph = Graph("bdac");
  for (const auto& node : graph.node()) queue.push(node);
  for (; !queue.empty(); queue.pop()) Show(queue.top().name(), queue.top().op());
}

IDIOM(a_shared_pointer_aliases_a_child) {
  auto graph = std::make_shared<tf::GraphDef>(Graph("ab"));
  const std::shared_ptr<const tf::NodeDef> node(graph, &graph->node(1));
  graph.reset();
  Show(node->name(), node->input(0));
}

// ---- References and pointers to children

IDIOM(addresses_from_a_loop_stay_valid) {
  const tf::GraphDef graph = Graph("abc");
  std::map<std::string, const tf::NodeDef*> index;
  for (const auto& node : graph.node()) index[node.name()] = &node;
  for (const auto& [name, node] : index) Show(name, node->op());
}

IDIOM(every_way_to_a_child_gives_one_address) {
  tf::GraphDef graph = Graph("a");
  const tf::NodeDef* added = graph.add_node();
  Show(added == &graph.node(1), added == graph.mutable_node(1), added == &graph.node()[1],
       added == &graph.node().Get(1), added == &*graph.node().rbegin(),
       added == graph.mutable_node()->Mutable(1), added == &graph.node(0));
  Show(&graph.node() == graph.mutable_node(), &added->attr() == &graph.node(1).attr());
}

IDIOM(pointers_survive_growth) {
  tf::GraphDef graph;
  auto* first = graph.add_node();
  std::string* input = first->add_input();
  for (int i = 0; i < 1000; ++i) graph.add_node(), first->add_input("x");
  first->set_name("first");
  *input = kLong;
  Show(graph.node(0).name(), graph.node(0).input(0), first == &graph.node(0));
}

IDIOM(a_const_reference_sees_later_changes) {
  tf::GraphDef graph = Graph("a");
  const tf::NodeDef& node = graph.node(0);
  Show(node.name(), node.input_size());
  graph.mutable_node(0)->set_name("x");
  graph.mutable_node(0)->add_input("y");
  Show(node.name(), node.input_size());
}

IDIOM(a_reference_to_an_empty_field_sees_it_fill) {
  tf::NodeDef node;
  const auto& inputs = node.input();
  const auto& attrs = node.attr();
  node.add_input("a");
  (*node.mutable_attr())["k"].set_b(true);
  Show(Join(inputs), Keys(attrs));
}

IDIOM(a_reference_to_an_absent_child_stays_the_default) {
  tf::GraphDef graph;
  const tf::VersionDef& before = graph.versions();
  Show(graph.has_versions());
  graph.mutable_versions()->set_producer(5);
  Show(before.producer(), graph.versions().producer());
}

IDIOM(an_absent_child_outlives_its_parent) {
  const tf::VersionDef* versions = nullptr;
  {
    const tf::GraphDef graph;
    versions = &graph.versions();
  }
  Show(versions->producer(), versions->bad_consumers_size());
}

IDIOM(reading_creates_nothing_and_mutable_does) {
  tf::AttrValue value;
  Show(value.tensor().tensor_shape().dim_size(), value.list().i().size(), value.func().name());
  Show(Wire(value));
  value.mutable_tensor()->mutable_tensor_shape();
  Show(Wire(value));
}

IDIOM(default_instances) {
  const tf::GraphDef graph;
  Show(&graph.versions() == &tf::VersionDef::default_instance());
  tf::NodeDef copy = tf::NodeDef::default_instance();
  copy.set_name("x");
  const tf::NodeDef& chosen = graph.node_size() > 0 ? copy : tf::NodeDef::default_instance();
  Show(Wire(chosen), chosen.attr().size(), Wire(copy));
}

IDIOM(const_cast_writes_through) {
  tf::GraphDef graph;
  graph.ParseFromString(Graph("ab").SerializeAsString());
  for (const auto& node : graph.node()) const_cast<tf::NodeDef&>(node).clear_input();
  const_cast<tf::AttrValue&>(graph.node(1).attr().at("N")).set_i(5);
  Show(Wire(graph));
}

IDIOM(const_cast_writes_through_a_string) {
  tf::NodeDef node = Node("a");
  const_cast<std::string&>(node.name()) += "x";
  const_cast<std::string&>(node.input(0)) = "y";
  Show(Wire(node));
}

IDIOM(pointers_are_keys) {
  tf::GraphDef graph = Graph("abc");
  std::unordered_map<const tf::NodeDef*, int> visits;
  for (const auto& node : graph.node()) ++visits[&node];
  for (auto& node : *graph.mutable_node()) ++visits[&node];
  ++visits[graph.mutable_node(1)];
  Show(visits.size(), visits[&graph.node(0)], visits[&graph.node(1)]);
}

IDIOM(reference_wrappers_sort_without_moving) {
  const tf::GraphDef graph = Graph("cab");
  std::vector<std::reference_wrapper<const tf::NodeDef>> nodes(graph.node().begin(),
                                                               graph.node().end());
  std::sort(nodes.begin(), nodes.end(), ByName);
  Show(nodes[0].get().name(), nodes[2].get().name(), Names(graph.node()));
}

IDIOM(pointers_to_member_functions) {
  tf::GraphDef graph = Graph("ab");
  const std::string& (tf::NodeDef::*getter)() const = &tf::NodeDef::op;
  std::for_each(graph.mutable_node()->begin(), graph.mutable_node()->end(),
                std::mem_fn(&tf::NodeDef::clear_name));
  Show((graph.node(1).*getter)(), Names(graph.node()));
}

IDIOM(a_deep_walk_keeps_its_stack) {
  tf::FullTypeDef root;
  std::vector<tf::FullTypeDef*> path = {&root};
  for (int depth = 0; depth < 60; ++depth) path.push_back(path.back()->add_args());
  for (size_t depth = 0; depth < path.size(); ++depth) path[depth]->set_i(static_cast<int>(depth));
  Show(Wire(root));
}

// ---- Strings

IDIOM(views_and_c_strings_outlive_the_expression) {
  const tf::GraphDef graph = Graph("ab");
  const std::string_view view = graph.node(0).input(0);
  const char* text = graph.node(1).input(1).c_str();
  const std::string* op = &graph.node(1).op();
  for (int i = 0; i < 100; ++i) Graph("xy").node(1).input(0);
  Show(view, text, *op);
}

IDIOM(views_are_keys) {
  tf::GraphDef graph;
  for (int i = 0; i < 300; ++i) graph.add_node()->set_name(kLong + std::to_string(i));
  std::unordered_map<std::string_view, int> index;
  for (int i = 0; i < graph.node_size(); ++i) index[graph.node(i).name()] = i;
  for (auto& node : *graph.mutable_node()) node.set_device("/cpu:0"), node.add_input("x");
  graph.SerializeAsString();
  Show(index.size(), index.at(kLong + "7"), index.at(kLong + "299"));
}

IDIOM(iterators_from_two_calls_are_one_range) {
  const tf::NodeDef node = Node(kLong);
  Show(std::count(node.name().begin(), node.name().end(), '/'),
       std::string(node.input(0).rbegin(), node.input(0).rend()), &node.name() == &node.name());
}

IDIOM(a_string_reference_sees_set_and_clear) {
  tf::NodeDef node = Node("a");
  const std::string& name = node.name();
  const auto copy = node.name();
  node.set_name(kLong);
  Show(name, copy);
  node.clear_name();
  Show(name.size());
}

IDIOM(a_string_reference_sees_its_message_change) {
  tf::NodeDef node = Node("a");
  const std::string& name = node.name();
  node.MergeFrom(Node("b"));
  Show(name);
  const tf::NodeDef other = Node("c");
  node = other;
  Show(name);
  node.ParseFromString(Node("d").SerializeAsString());
  Show(name);
  node.Clear();
  Show(name.size());
}

IDIOM(a_reference_to_an_unset_string_stays_empty) {
  tf::NodeDef node;
  const std::string& device = node.device();
  node.set_device("/cpu:0");
  Show(device.size(), node.device());
}

IDIOM(a_mutable_string_is_edited_in_place) {
  tf::NodeDef node = Node("a");
  std::string* name = node.mutable_name();
  name->append("/b").insert(0, "^");
  Show(node.name(), node.ByteSizeLong());
  (*name)[1] = 'z';
  name->pop_back();
  Show(Wire(node), name == &node.name());
  node.set_name("set");
  Show(*name);
}

IDIOM(a_late_write_to_a_string_reaches_the_root) {
  tf::GraphDef graph = Graph("a");
  std::string* device = graph.mutable_node(0)->mutable_device();
  Show(Wire(graph));
  *device = "/gpu:0";
  Show(graph.ByteSizeLong(), Wire(graph));
  device->clear();
  Show(Wire(graph));
}

IDIOM(strings_are_out_parameters) {
  tf::NodeDef node;
  std::istringstream lines("first\nsecond\n");
  std::getline(lines, *node.mutable_name());
  lines >> *node.add_input();
  Inputs("x").SerializeToString(node.mutable_device());
  Show(Wire(node));
}

IDIOM(strings_swap_and_move) {
  tf::NodeDef node = Node(kLong);
  node.mutable_name()->swap(*node.mutable_input(1));
  std::string taken = std::move(*node.mutable_op());
  node.set_device(std::move(taken));
  Show(Wire(node));
}

IDIOM(a_string_is_set_from_itself) {
  tf::NodeDef node = Node(kLong);
  node.set_name(node.name());
  node.set_name(node.name().substr(6));
  node.set_input(0, node.input(1));
  for (int i = 0; i < 20; ++i) node.add_input(node.input(0));
  Show(node.name(), node.input(0), node.input(21));
}

IDIOM(setters_take_every_kind_of_text) {
  tf::NodeDef node;
  char buffer[16] = "buffer";
  node.set_name(buffer);
  node.set_op(std::string_view("viewed", 4));
  node.set_device(std::string("a\0b", 3));
  node.add_input("cut\0here");
  buffer[0] = 'X';
  Show(Wire(node));
}

IDIOM(setters_take_a_pointer_and_a_size) {
  tf::TensorProto tensor;
  const int32_t numbers[] = {1, 0, 256};
  tensor.set_tensor_content(reinterpret_cast<const char*>(numbers), sizeof numbers);
  tensor.add_string_val("a\0bcd", 3);
  tensor.add_string_val(static_cast<const void*>(numbers), 4);
  tensor.set_string_val(0, "xyz", 2);
  Show(Wire(tensor));
}

IDIOM(a_repeated_string_reference_follows_its_element) {
  tf::NodeDef node = Inputs("abc");
  const std::string& last = node.input(2);
  node.set_input(2, "x");
  node.mutable_input()->SwapElements(0, 2);
  node.mutable_input()->DeleteSubrange(1, 1);
  Show(last, &last == &node.input(0), Join(node.input()));
}

IDIOM(a_string_follows_a_swap_of_messages) {
  tf::NodeDef left = Node(kLong), right = Node("b");
  const std::string& name = left.name();
  std::string* input = left.mutable_input(0);
  left.Swap(&right);
  *input = "x";
  Show(name, &name == &right.name(), left.input(0), right.input(0));
}

IDIOM(a_view_outlives_a_copy_and_its_changes) {
  tf::NodeDef node = Node(kLong);
  auto copy = std::make_unique<tf::NodeDef>(node);
  const std::string_view view = copy->name();
  node.set_name("x");
  node = tf::NodeDef();
  copy->set_op("Other");
  Show(view);
}

THROWS(a_string_holds_bytes_that_are_not_utf8) {
  tf::NodeDef node;
  node.set_name("caf\xe9");
  const tf::NodeDef copy = node;
  Show(copy.name().size(), copy.name() == node.name());
}

IDIOM(strings_are_released_and_adopted) {
  tf::NodeDef node = Node(kLong);
  const std::unique_ptr<std::string> name(node.release_name());
  auto* device = new std::string("/cpu");
  node.set_allocated_device(device);
  device->append(":0");
  node.set_allocated_op(nullptr);
  Show(*name, Wire(node));
}

IDIOM(a_string_reference_follows_a_release_and_an_adoption) {
  tf::NodeDef node = Node(kLong), other = Node("b");
  const std::string& name = node.name();
  std::string* released = node.release_name();
  node.set_name("new");
  Show(name, &name == released, node.name());
  other.set_allocated_device(released);
  other.mutable_device()->append("!");
  Show(name, &name == &other.device(), Wire(node));
  node.mutable_input()->AddAllocated(other.release_device());
  Show(name, &name == &node.input(2), other.device().empty(), Wire(node));
}

IDIOM(a_string_of_a_oneof_changes_hands) {
  tf::AttrValue value, other;
  value.set_placeholder(kLong);
  other.mutable_shape()->add_dim();
  const std::string& text = value.placeholder();
  Show(value.release_s() == nullptr, value.value_case());
  other.set_allocated_s(value.release_placeholder());
  Show(text, &text == &other.s(), value.value_case(), Wire(other));
  other.set_allocated_s(new std::string("again"));
  Show(Wire(other));
  other.set_allocated_placeholder(nullptr);
  Show(other.value_case());
}

IDIOM(releasing_an_unset_string_gives_null) {
  tf::NodeDef node;
  const auto show = [&] { Show(std::unique_ptr<std::string>(node.release_name()) == nullptr); };
  show();
  node.set_name("");
  show();
  show();
  node.mutable_name();
  show();
  node.set_name(kLong);
  node.clear_name();
  show();
}

IDIOM(strings_change_hands_on_an_arena) {
  std::unique_ptr<std::string> released;
  {
    tf::protobuf::Arena arena;
    auto* node = tf::protobuf::Arena::Create<tf::NodeDef>(&arena);
    auto *name = new std::string(kLong), *input = new std::string(kLong);
    node->set_allocated_name(name);
    node->mutable_input()->AddAllocated(input);
    name->append("!");
    Show(name == &node->name(), input == &node->input(0), Wire(*node));
    released.reset(node->release_name());
    Show(released.get() == name, Wire(*node));
  }
  Show(*released);
}

THROWS(an_adopted_string_is_not_utf8) {
  tf::NodeDef node;
  node.set_allocated_name(new std::string("\xff"));
  Show(node.name().size());
}

// ---- Algorithms on repeated messages and strings

IDIOM(sort_moves_values_and_not_addresses) {
  tf::GraphDef graph = Graph("qwertyuiopasdfghjklzxcvbnm");
  const tf::NodeDef* first = &graph.node(0);
  std::sort(graph.mutable_node()->begin(), graph.mutable_node()->end(), ByName);
  Show(Names(graph.node()), first->name(), graph.node(25).op(), graph.node(3).input_size());
}

IDIOM(sorting_pointers_moves_addresses) {
  tf::GraphDef graph = Graph("cab");
  const tf::NodeDef* first = &graph.node(0);
  std::sort(graph.mutable_node()->pointer_begin(), graph.mutable_node()->pointer_end(),
            [](const tf::NodeDef* a, const tf::NodeDef* b) { return a->name() < b->name(); });
  Show(Names(graph.node()), first->name(), first == &graph.node(2), Wire(graph));
}

IDIOM(references_outlast_the_assignment_of_a_field) {
  tf::GraphDef graph = Graph("ab");
  const std::string &name = graph.node(0).name(), &input = graph.node(1).input(0);
  *graph.mutable_node(1)->mutable_input() = Inputs("xy").input();
  Show(input);
  *graph.mutable_node() = Graph("cd").node();
  Show(name, input);
}

IDIOM(stable_sort) {
  tf::GraphDef graph = Graph("babcabcabcbacbacbbca");
  int place = 0;
  for (auto& node : *graph.mutable_node()) node.set_device(std::to_string(place++));
  std::stable_sort(graph.mutable_node()->begin(), graph.mutable_node()->end(), ByName);
  for (const auto& node : graph.node()) Show(node.name(), node.device());
}

IDIOM(erase_and_remove_if) {
  tf::GraphDef graph = Graph("xaxbxxc");
  auto* nodes = graph.mutable_node();
  const auto is_dead = [](const tf::NodeDef& node) { return node.name() == "x"; };
  nodes->erase(std::remove_if(nodes->begin(), nodes->end(), is_dead), nodes->end());
  Show(Wire(graph));
}

IDIOM(unique_messages) {
  tf::GraphDef graph = Graph("aabbbca");
  auto& nodes = *graph.mutable_node();
  const auto same = [](const auto& a, const auto& b) { return a.name() == b.name(); };
  nodes.erase(std::unique(nodes.begin(), nodes.end(), same), nodes.end());
  Show(Names(nodes), nodes[2].op());
}

IDIOM(rotate_reverse_and_partition) {
  tf::GraphDef graph = Graph("abcdef");
  auto& nodes = *graph.mutable_node();
  std::rotate(nodes.begin(), nodes.end() - 1, nodes.end());
  Show(Names(nodes));
  std::reverse(nodes.begin() + 1, nodes.end());
  Show(Names(nodes));
  std::stable_partition(nodes.begin(), nodes.end(), [](auto& node) { return node.name() < "c"; });
  Show(Wire(graph));
}

IDIOM(sort_and_unique_strings) {
  tf::NodeDef node = Inputs("zcabcaqwertyuiopasdfgh");
  auto* inputs = node.mutable_input();
  std::sort(inputs->begin() + 1, inputs->end());
  inputs->erase(std::unique(inputs->begin(), inputs->end()), inputs->end());
  Show(Wire(node));
}

IDIOM(strings_change_in_a_loop) {
  tf::NodeDef node = Inputs("aba");
  for (std::string& input : *node.mutable_input()) input = "^" + input;
  for (auto input : *node.mutable_input()) input.clear();
  std::replace(node.mutable_input()->begin(), node.mutable_input()->end(), std::string("^a"),
               kLong);
  Show(Join(node.input()));
}

IDIOM(erase_in_a_loop) {
  tf::GraphDef graph = Graph("xaxxb");
  const tf::NodeDef* last = &graph.node(4);
  auto* nodes = graph.mutable_node();
  for (auto it = nodes->begin(); it != nodes->end();) {
    it = it->name() == "x" ? nodes->erase(it) : it + 1;
  }
  Show(Names(*nodes), last == &graph.node(1));
}

IDIOM(swap_to_the_end_and_delete) {
  tf::GraphDef graph = Graph("abcde");
  tf::NodeDef* last = graph.mutable_node(4);
  graph.mutable_node()->SwapElements(1, 4);
  graph.mutable_node()->DeleteSubrange(3, 2);
  last->set_name("x");
  Show(Names(graph.node()));
}

IDIOM(an_element_added_after_a_removal_is_empty) {
  tf::GraphDef graph = Graph("ab");
  Show(graph.node(1).input(0), graph.node(0).attr().at("N").i());
  graph.mutable_node()->RemoveLast();
  Show(Wire(*graph.add_node()));
  graph.clear_node();
  const tf::NodeDef* node = graph.add_node();
  Show(node->name().size(), node->input_size(), node->attr().count("N"));
}

IDIOM(an_iterator_sees_swapped_elements) {
  tf::GraphDef graph = Graph("abc");
  const auto it = graph.node().begin();
  const tf::NodeDef& before = *it;
  graph.mutable_node()->SwapElements(0, 2);
  Show(it->name(), before.name());
}

THROWS(an_iterator_follows_a_swap_of_fields) {
  tf::GraphDef left = Graph("ab"), right = Graph("xy");
  const auto it = left.node().begin();
  left.mutable_node()->Swap(right.mutable_node());
  Show(it->name());
}

THROWS(an_iterator_follows_a_swap_of_messages) {
  tf::NodeDef left = Inputs("ab"), right = Inputs("xy");
  const auto it = right.mutable_input()->begin();
  std::swap(left, right);
  Show(it[1]);
}

THROWS(an_iterator_follows_a_swap_of_children) {
  tf::GraphDef graph = Graph("ba");
  graph.mutable_node(0)->set_input(0, "of b");
  const auto it = graph.node(0).input().begin();
  std::sort(graph.mutable_node()->begin(), graph.mutable_node()->end(), ByName);
  Show(*it);
}

THROWS(an_iterator_follows_a_swap_with_a_changed_child) {
  tf::GraphDef graph = Graph("a");
  tf::NodeDef other = Inputs("xy");
  (*graph.mutable_node(0)->mutable_attr())["T"].set_i(1);
  const auto it = other.input().rbegin();
  graph.mutable_node(0)->Swap(&other);
  Show(*it);
}

THROWS(an_iterator_outlives_a_moved_message) {
  std::vector<tf::NodeDef> nodes = {Inputs("ab")};
  const auto it = nodes[0].input().begin();
  for (int i = 0; i < 9; ++i) nodes.push_back(Inputs("xy"));
  Show(nodes.back().input(0), *it);
}

THROWS(an_iterator_follows_a_moved_field) {
  tf::GraphDef graph = Graph("ab");
  const auto it = graph.mutable_node()->pointer_begin();
  const auto nodes = std::move(*graph.mutable_node());
  *graph.add_node() = Node("x");
  Show((*it)->name());
}

THROWS(an_iterator_is_compared_after_a_swap) {
  tf::GraphDef left = Graph("ab"), right = Graph("xy");
  const auto it = left.node().begin();
  left.Swap(&right);
  Show(it == left.node().begin(), it == right.node().begin());
}

IDIOM(iterators_of_different_fields_differ) {
  const tf::GraphDef left = Graph("ab"), right = Graph("ab");
  const tf::protobuf::RepeatedPtrField<tf::NodeDef>::const_iterator none{};
  Show(left.node().begin() == right.node().begin(), left.node().end() != right.node().end(),
       left.node().begin() == none, none == decltype(none){});
}

IDIOM(iterators_outlast_the_swaps_of_others) {
  tf::GraphDef graph = Graph("ab"), other = Graph("x");
  const auto input = graph.node(0).input().begin();
  graph.Swap(&other);
  other.mutable_node()->SwapElements(0, 1);
  const auto node = other.node().begin();
  other.mutable_node(0)->Swap(graph.mutable_node(0));
  other.mutable_node()->Swap(other.mutable_node());
  Show(input[1], node->name());
}

IDIOM(a_released_string_is_the_element_itself) {
  tf::NodeDef node = Inputs("abcd");
  const std::string &second = node.input(1), &last = node.input(3);
  const std::unique_ptr<std::string> released(node.mutable_input()->ReleaseLast());
  std::string* extracted = nullptr;
  node.mutable_input()->ExtractSubrange(1, 1, &extracted);
  Show(second, last, &second == extracted, &last == released.get(), Join(node.input()));
  delete extracted;
}

IDIOM(references_outlast_assign) {
  tf::NodeDef node = Inputs("abc");
  const std::string& second = node.input(1);
  const std::vector<std::string> inputs = {"x", "y"};
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  tf::TensorProto tensor = Floats(std::vector<float>(100, 1));
  const float* data = tensor.float_val().data();
  const std::vector<float> values(100, 2);
  tensor.mutable_float_val()->Assign(values.begin(), values.end());
  Show(second, Join(node.input()), data[99], tensor.float_val_size());
}

IDIOM(a_field_is_assigned_more_or_fewer_elements) {
  tf::GraphDef graph = Graph("ab");
  *graph.mutable_node() = Graph("cdef").node();
  Show(Wire(graph));
  *graph.mutable_node() = Graph("g").node();
  Show(Wire(graph));
  *graph.mutable_node() = Graph("hij").node();
  *graph.mutable_node(0)->mutable_input() = Inputs("").input();
  Show(Wire(graph));
}

IDIOM(iterators_are_random_access) {
  tf::GraphDef graph = Graph("abdf");
  const auto& nodes = graph.node();
  const auto found = std::lower_bound(nodes.begin(), nodes.end(), Node("c"), ByName);
  tf::protobuf::RepeatedPtrField<tf::NodeDef>::const_iterator first;
  first = graph.mutable_node()->begin();
  Show(found - first, found[-1].name(), first < found, (2 + first)->name(),
       std::prev(nodes.cend())->name(), graph.mutable_node()->end() == nodes.end());
}

IDIOM(reverse_iterators) {
  tf::GraphDef graph = Graph("abc");
  int place = 0;
  for (auto it = graph.mutable_node()->rbegin(); it != graph.mutable_node()->rend(); ++it) {
    it->set_name(it->name() + std::to_string(place++));
  }
  Show(Names(std::vector<tf::NodeDef>(graph.node().rbegin(), graph.node().rend())));
}

IDIOM(appending_while_looping_by_index) {
  tf::GraphDef graph = Graph("ab");
  for (int i = 0; i < graph.node_size(); ++i) {
    const tf::NodeDef& node = graph.node(i);
    if (node.name().size() < 4) graph.add_node()->set_name(node.name() + "'");
    Show(node.name());
  }
}

IDIOM(back_inserters) {
  const tf::GraphDef graph = Graph("ab");
  tf::GraphDef copy;
  tf::TensorProto tensor;
  const float values[] = {1, 2};
  std::copy(graph.node().begin(), graph.node().end(),
            tf::protobuf::RepeatedPtrFieldBackInserter(copy.mutable_node()));
  std::copy(values, values + 2,
            tf::protobuf::RepeatedFieldBackInserter(tensor.mutable_float_val()));
  std::fill_n(tf::protobuf::RepeatedFieldBackInserter(tensor.mutable_string_val()), 2, kLong);
  Show(Names(copy.node()), Wire(tensor));
}

IDIOM(ranges_are_added_and_assigned) {
  tf::GraphDef graph = Graph("a");
  const std::list<tf::NodeDef> more = {Node("b"), Node("c")};
  graph.mutable_node()->Add(more.begin(), more.end());
  graph.mutable_node()->Add(Node("d"));
  const std::set<std::string> inputs = {"y", "x"};
  graph.mutable_node(0)->mutable_input()->Assign(inputs.begin(), inputs.end());
  *graph.mutable_node(1)->mutable_input() = {inputs.rbegin(), inputs.rend()};
  Show(Wire(graph), Names(more));
}

IDIOM(auto_copies_a_repeated_field) {
  tf::GraphDef graph = Graph("ab");
  auto nodes = graph.node();
  const auto inputs = graph.node(0).input();
  nodes.Mutable(1)->set_name("x");
  graph.mutable_node(0)->clear_input();
  Show(Names(graph.node()));
  graph.Clear();
  Show(Names(nodes), Join(inputs));
}

IDIOM(a_free_standing_field_is_swapped_in) {
  tf::GraphDef graph = Graph("ab");
  tf::NodeDef* old = graph.mutable_node(0);
  tf::NodeDef* added = nullptr;
  {
    tf::protobuf::RepeatedPtrField<tf::NodeDef> nodes;
    added = nodes.Add();
    graph.mutable_node()->Swap(&nodes);
    old->set_name("old");
    Show(Names(nodes));
  }
  added->set_name("new");
  Show(Names(graph.node()), added == &graph.node(0));
}

IDIOM(fields_of_different_types_swap) {
  tf::GraphDef graph = Graph("ab");
  tf::FunctionDef function;
  const tf::NodeDef* first = &graph.node(0);
  function.mutable_node_def()->Swap(graph.mutable_node());
  tf::NodeDef node = Inputs("xy");
  tf::TensorProto tensor;
  const std::string* input = &node.input(1);
  tensor.mutable_string_val()->Swap(node.mutable_input());
  Show(Wire(function), Wire(graph), first == &function.node_def(0));
  Show(Wire(tensor), Wire(node), input == &tensor.string_val(1));
}

IDIOM(a_field_is_moved) {
  tf::GraphDef graph = Graph("ab"), other;
  tf::NodeDef* first = graph.mutable_node(0);
  auto nodes = std::move(*graph.mutable_node());
  Show(graph.node_size(), Names(nodes));
  *other.mutable_node() = std::move(nodes);
  first->set_name("x");
  Show(Names(other.node()));
}

IDIOM(fields_merge_and_copy) {
  tf::GraphDef graph = Graph("a");
  tf::FunctionDef function;
  function.mutable_node_def()->CopyFrom(graph.node());
  function.mutable_node_def(0)->set_name("b");
  graph.mutable_node()->MergeFrom(function.node_def());
  function.mutable_node_def()->Clear();
  Show(Names(graph.node()), function.node_def().empty());
}

IDIOM(a_template_deduces_the_element) {
  const auto last = [](const auto& field) {
    typename std::decay_t<decltype(field)>::value_type copy = field[field.size() - 1];
    return copy;
  };
  const tf::GraphDef graph = Graph("ab");
  const tf::protobuf::RepeatedPtrField<std::string>& inputs = graph.node(0).input();
  Show(last(graph.node()).name(), last(inputs), last(Floats({1, 2}).float_val()));
}

IDIOM(sizes_are_signed_for_fields_and_unsigned_for_maps) {
  const tf::NodeDef node;
  Show(node.input().size() - 1, node.input_size() - 1, node.attr().size() - 1, node.attr_size() - 1,
       tf::TensorProto().float_val().size() - 1);
}

REFUSED(data_is_an_array_of_pointers) {
  tf::GraphDef graph = Graph("abc");
  const tf::NodeDef* const* nodes = graph.node().data();
  Show(nodes[2]->name(), nodes[1] == &graph.node(1));
  std::swap(graph.mutable_node()->mutable_data()[0], graph.mutable_node()->mutable_data()[2]);
  Show(Wire(graph));
}

// ---- Repeated numbers

IDIOM(data_outlives_the_expression) {
  tf::TensorProto tensor = Floats({1, 2, 3});
  const float* data = tensor.float_val().data();
  tensor.set_float_val(1, 9);
  tensor.add_int_val(4);
  Show(data[1], data[2], data == &tensor.float_val().Get(0), &tensor.float_val()[2] - data);
}

IDIOM(resize_and_write_through_mutable_data) {
  tf::TensorProto tensor;
  tensor.mutable_float_val()->Resize(3, 0.5F);
  float* data = tensor.mutable_float_val()->mutable_data();
  Show(Wire(tensor));
  const float values[] = {1, 2};
  std::memcpy(data, values, sizeof values);
  Show(Wire(tensor));
}

IDIOM(mutable_data_from_before_a_copy_writes_only_the_original) {
  tf::TensorProto tensor = Floats(std::vector<float>(50000, 1));
  float* data = tensor.mutable_float_val()->mutable_data();
  const tf::TensorProto copy = tensor;
  data[7] = 2;
  Show(tensor.float_val(7), copy.float_val(7));
}

IDIOM(data_from_before_a_copy_follows_the_original) {
  tf::TensorProto tensor;
  tensor.ParseFromString(Floats(std::vector<float>(50000, 1)).SerializeAsString());
  const float* data = tensor.float_val().data();
  const tf::TensorProto copy = tensor;
  tensor.set_float_val(7, 2);
  Show(data[7], copy.float_val(7));
}

IDIOM(varints_change_size_behind_a_pointer) {
  tf::AttrValue value;
  value.mutable_list()->add_i(1);
  int64_t* number = value.mutable_list()->mutable_i()->Mutable(0);
  Show(value.ByteSizeLong());
  *number = -1;
  Show(Wire(value));
}

IDIOM(reserve_keeps_the_array_in_place) {
  tf::TensorProto tensor;
  auto* values = tensor.mutable_int_val();
  values->Reserve(1000);
  values->Add(7);
  const int32_t* first = values->data();
  for (int i = 1; i < 1000; ++i) tensor.add_int_val(i);
  Show(first == values->data(), *first, values->size());
}

REFUSED(adding_what_is_already_reserved) {
  tf::TensorProto tensor;
  auto* values = tensor.mutable_int64_val();
  values->Reserve(4);
  Show(values->Capacity() >= 4, values->size());
  values->AddAlreadyReserved(7);
  std::fill_n(values->AddNAlreadyReserved(3), 3, 8);
  Show(Wire(tensor));
}

IDIOM(truncate_and_resize_keep_the_front) {
  tf::TensorProto tensor = Floats({1, 2, 3, 4, 5});
  auto* values = tensor.mutable_float_val();
  const float* data = values->data();
  values->Truncate(4);
  values->RemoveLast();
  values->Resize(2, 9);
  Show(data[1], data == values->data());
  values->Resize(4, 7);
  Show(Join(*values));
}

IDIOM(algorithms_on_numbers) {
  tf::TensorProto tensor;
  auto& values = *tensor.mutable_int_val();
  values.Resize(8, 0);
  std::iota(values.begin(), values.end(), -3);
  std::transform(values.begin(), values.end(), values.begin(), [](int n) { return n * n; });
  std::sort(values.rbegin(), values.rend());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.erase(values.begin() + 1);
  Show(Wire(tensor), std::accumulate(values.cbegin(), values.cend(), 0));
}

IDIOM(references_to_numbers) {
  tf::TensorProto tensor = Floats({1, 2, 3});
  auto& values = *tensor.mutable_float_val();
  for (float& value : values) value *= 2;
  for (auto value : values) Show(++value);
  auto copy = values[0];
  const float& same = tensor.float_val().Get(0);
  values[0] += 10;
  std::swap(values.at(1), values[2]);
  Show(copy, same, Join(values));
}

IDIOM(bools_are_an_array) {
  tf::TensorProto tensor;
  const std::vector<bool> flags = {true, false, false};
  tensor.mutable_bool_val()->Add(flags.begin(), flags.end());
  tensor.mutable_bool_val()->mutable_data()[2] = true;
  const bool* data = tensor.bool_val().data();
  Show(data[0], data[1], Wire(tensor));
}

IDIOM(ranges_of_other_numbers_convert) {
  tf::TensorProto tensor;
  const std::vector<double> doubles = {0.1, 2.5};
  const uint8_t bytes[] = {1, 255};
  std::istringstream text("4 5 6");
  tensor.mutable_float_val()->Add(doubles.begin(), doubles.end());
  tensor.mutable_int64_val()->Assign(bytes, bytes + 2);
  tensor.mutable_int_val()->Add(std::istream_iterator<int>(text), std::istream_iterator<int>());
  Show(Wire(tensor));
}

REFUSED(setters_convert_as_the_language_does) {
  tf::TensorProto tensor;
  const std::vector<int> three(3);
  volatile int64_t wide = (int64_t{1} << 32) + 5;
  volatile double fraction = 2.75;
  tensor.set_version_number(three.size());
  tensor.add_int_val(wide);
  tensor.add_int64_val(fraction);
  tensor.add_uint32_val(-1);
  tensor.add_bool_val(wide);
  Show(Wire(tensor));
}

IDIOM(special_floats_keep_their_bits) {
  tf::GPUOptions options;
  options.set_per_process_gpu_memory_fraction(-0.0);
  const tf::TensorProto tensor = Floats({-0.0F, NAN, INFINITY, 1e-45F});
  Show(Wire(options), Wire(tf::GPUOptions(options)), Wire(tf::TensorProto(tensor)));
}

IDIOM(a_number_is_added_from_its_own_field) {
  tf::TensorProto tensor = Floats({3});
  auto* values = tensor.mutable_float_val();
  for (int i = 0; i < 100; ++i) values->Add(values->Get(0));
  *values->Add() = 4;
  Show(std::accumulate(values->begin(), values->end(), 0.0F));
}

IDIOM(free_standing_numbers) {
  const std::vector<float> given = {1, 2};
  tf::protobuf::RepeatedField<float> values(given.begin(), given.end());
  tf::TensorProto tensor;
  *tensor.mutable_float_val() = values;
  values.Set(0, 9);
  auto copy = tensor.float_val();
  copy.Add(3);
  tensor.mutable_scomplex_val()->MergeFrom(copy);
  Show(Join(values), Wire(tensor));
}

IDIOM(swapped_numbers_keep_their_array) {
  tf::TensorProto tensor = Floats(std::vector<float>(100, 1));
  tf::AttrValue::ListValue list;
  float* data = tensor.mutable_float_val()->mutable_data();
  list.mutable_f()->Swap(tensor.mutable_float_val());
  data[0] = 2;
  Show(list.f(0), list.f_size(), tensor.float_val_size());
}

IDIOM(a_few_numbers_stay_with_their_message) {
  tf::TensorProto left = Floats({1}), right = Floats({2, 3});
  const float* data = left.float_val().data();
  left.Swap(&right);
  Show(*data, data == left.float_val().data());
  right = std::move(left);
  Show(*data, Join(right.float_val()));
  data = right.float_val().data();
  const tf::TensorProto moved = std::move(right);
  right.add_float_val(4);
  Show(*data, Join(moved.float_val()));
}

IDIOM(numbers_of_each_count_meet_a_swap) {
  for (int count = 1; count < 10; ++count) {
    tf::TensorProto left, right;
    for (tf::TensorProto* tensor : {&left, &right}) {
      tensor->mutable_bool_val()->Resize(count, tensor == &left);
      tensor->mutable_int_val()->Resize(count, tensor == &left);
      tensor->mutable_double_val()->Resize(count, tensor == &left);
    }
    const bool& flag = left.bool_val().Get(0);
    const int& number = left.int_val().Get(0);
    const double& real = left.double_val().Get(0);
    left.Swap(&right);
    Show(number, real);
    if (count < 4 || count > 8) Show(flag);  // versions of libprotobuf differ on the others
    left.mutable_int_val()->Swap(right.mutable_int_val());
    Show(number);
  }
}

IDIOM(numbers_are_extracted) {
  tf::TensorProto tensor = Floats({1, 2, 3, 4});
  float taken[2];
  tensor.mutable_float_val()->ExtractSubrange(1, 2, taken);
  tensor.mutable_float_val()->SwapElements(0, 1);
  Show(Join(taken), Join(tensor.float_val()));
}

// ---- Maps

IDIOM(brackets_insert_and_lookups_do_not) {
  tf::NodeDef node = Attrs("a");
  (*node.mutable_attr())["b"];
  Show(node.attr().count("c"), node.attr().contains("b"),
       node.mutable_attr()->find("d") == node.attr().end());
  Show(Keys(node.attr()), node.attr().at("b").value_case());
}

IDIOM(map_values_survive_growth_and_other_erasures) {
  tf::NodeDef node = Attrs("ab");
  auto& attrs = *node.mutable_attr();
  tf::AttrValue* value = &attrs["a"];
  const std::string& key = attrs.find("a")->first;
  for (int i = 0; i < 500; ++i) attrs[std::to_string(i)].set_i(i);
  attrs.erase("b");
  value->set_i(7);
  Show(key, node.attr().at("a").i(), value == &node.attr().find("a")->second);
}

IDIOM(a_found_value_outlives_its_iterator) {
  const tf::NodeDef node = Attrs("ab");
  const auto find = [&](const std::string& name) -> const tf::AttrValue* {
    const auto it = node.attr().find(name);
    return it == node.attr().end() ? nullptr : &it->second;
  };
  const tf::AttrValue *a = find("a"), *b = find("b");
  Show(a->i(), b->i(), find("c") == nullptr);
}

IDIOM(addresses_of_entries_are_sorted) {
  const tf::NodeDef node = Attrs("cab");
  std::vector<decltype(&*node.attr().begin())> entries;
  for (const auto& entry : node.attr()) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(), [](auto* a, auto* b) { return a->first < b->first; });
  for (const auto* entry : entries) Show(entry->first, entry->second.i());
}

IDIOM(views_of_keys_outlive_the_loop) {
  tf::NodeDef node;
  for (const char* end : {"b", "a"}) (*node.mutable_attr())[kLong + end].set_s(end);
  std::map<std::string_view, const tf::AttrValue*> sorted;
  for (const auto& [key, value] : node.attr()) sorted[key] = &value;
  for (const auto& [key, value] : sorted) Show(key, value->s());
}

IDIOM(entries_by_value_are_copies) {
  tf::NodeDef node = Attrs("a");
  for (auto entry : *node.mutable_attr()) entry.second.set_i(7);
  for (auto [key, value] : *node.mutable_attr()) value.set_i(8);
  Show(node.attr().at("a").i());
  const auto kept = *node.attr().begin();
  for (auto& [key, value] : *node.mutable_attr()) value.set_i(9);
  Show(node.attr().at("a").i());
  node.Clear();
  Show(kept.first, kept.second.i());
}

IDIOM(entries_bind_to_standard_pairs) {
  tf::NodeDef node = Attrs("a");
  for (std::pair<const std::string, tf::AttrValue>& entry : *node.mutable_attr()) {
    entry.second.set_i(5);
  }
  for (const std::pair<const std::string, tf::AttrValue>& entry : node.attr()) {
    Show(entry.second.i(), &entry.second == &node.attr().at("a"));
  }
}

IDIOM(a_map_goes_to_a_standard_map_and_back) {
  tf::NodeDef node = Attrs("ba");
  std::map<std::string, tf::AttrValue> sorted(node.attr().begin(), node.attr().end());
  sorted["a"].set_i(7);
  sorted["c"].set_i(8);
  node.mutable_attr()->insert(sorted.begin(), sorted.end());
  Show(Keys(node.attr()), node.attr().at("a").i(), node.attr().at("c").i());
}

IDIOM(erasing_entries_in_a_loop) {
  tf::NodeDef node = Attrs("abcdefgh");
  auto* attrs = node.mutable_attr();
  for (auto it = attrs->begin(); it != attrs->end();) {
    it = it->second.i() % 2 == 0 ? attrs->erase(it) : std::next(it);
  }
  Show(Keys(*attrs));
  for (auto it = attrs->begin(); it != attrs->end();) {
    it->first < "d" ? void(attrs->erase(it++)) : void(++it);
  }
  Show(Keys(*attrs));
}

IDIOM(erasing_by_an_entry_s_own_key) {
  tf::NodeDef node = Attrs("abc");
  auto* attrs = node.mutable_attr();
  Show(attrs->erase(attrs->find("b")->first));
  Show(attrs->erase("b"));
  attrs->erase(attrs->begin(), attrs->end());
  Show(attrs->empty());
  Show((*attrs)["a"].i());
}

IDIOM(insert_keeps_what_is_there) {
  tf::NodeDef node = Attrs("a");
  tf::AttrValue value;
  value.set_i(7);
  const auto old = node.mutable_attr()->insert({"a", value});
  Show(old.second, old.first->second.i());
  const auto added = node.mutable_attr()->insert({"b", value});
  added.first->second.set_i(8);
  Show(added.second, node.attr().at("b").i(), value.i());
}

IDIOM(emplace_and_try_emplace) {
  tf::NodeDef node = Attrs("a");
  tf::AttrValue value;
  value.set_s(kLong);
  Show(node.mutable_attr()->try_emplace("a", std::move(value)).second);
  Show(value.s());
  node.mutable_attr()->emplace("b", std::move(value));
  node.mutable_attr()->try_emplace("c").first->second.set_b(true);
  Show(node.attr().at("a").i(), node.attr().at("b").s(), node.attr().at("c").b());
}

IDIOM(a_map_s_own_value_type_is_inserted) {
  using AttrMap = tf::protobuf::Map<std::string, tf::AttrValue>;
  tf::NodeDef node;
  const tf::NodeDef other = Attrs("a");
  node.mutable_attr()->insert(AttrMap::value_type("b", other.attr().at("a")));
  node.mutable_attr()->insert(*other.attr().begin());
  node.mutable_attr()->insert(std::make_pair(std::string("c"), tf::AttrValue()));
  Show(Keys(node.attr()), node.attr().at("b").i());
}

IDIOM(renaming_a_key) {
  tf::NodeDef node = Attrs("a");
  auto& attrs = *node.mutable_attr();
  attrs["b"] = attrs["a"];
  attrs["c"] = std::move(attrs["a"]);
  attrs["d"].Swap(&attrs["b"]);
  attrs.erase("a");
  Show(Keys(attrs), Wire(attrs["b"]), attrs["c"].i(), attrs["d"].i());
}

IDIOM(auto_copies_a_map) {
  tf::NodeDef node = Attrs("a");
  auto attrs = node.attr();
  auto also_a_copy = *node.mutable_attr();
  attrs["b"].set_i(2);
  also_a_copy["a"].set_i(9);
  Show(Keys(node.attr()), node.attr().at("a").i());
  tf::NameAttrList function;
  *function.mutable_attr() = attrs;
  attrs.clear();
  Show(Keys(function.attr()));
}

IDIOM(a_free_standing_map_is_swapped_in) {
  tf::NodeDef node = Attrs("a");
  tf::AttrValue* value = nullptr;
  {
    tf::protobuf::Map<std::string, tf::AttrValue> attrs;
    value = &attrs["b"];
    node.mutable_attr()->swap(attrs);
    Show(Keys(attrs));
  }
  value->set_i(7);
  Show(Wire(node));
}

IDIOM(a_map_iterator_keeps_its_entry_through_a_swap) {
  tf::NodeDef left = Attrs("ab"), right = Attrs("xyz");
  const auto it = left.mutable_attr()->find("b");
  left.mutable_attr()->swap(*right.mutable_attr());
  it->second.set_i(7);
  const tf::NodeDef moved = std::move(right);
  Show(it->first, it->second.i(), moved.attr().at("b").i(), it == moved.attr().find("b"));
}

THROWS(a_map_iterator_steps_after_a_swap) {
  tf::NodeDef left = Attrs("a"), right = Attrs("x");
  auto it = left.attr().begin();
  left.Swap(&right);
  Show(it->first);
  ++it;
}

THROWS(a_free_standing_map_of_any_types) {
  tf::protobuf::Map<int64_t, double> weights;
  weights[-3] += 0.5;
  weights[4] = weights[-3] * 3;
  const auto copy = weights;
  weights.clear();
  Show(Keys(copy), copy.at(4));
}

IDIOM(a_map_of_strings) {
  tf::FunctionDef function;
  auto& results = *function.mutable_ret();
  std::string& result = results["out"];
  const std::string& seen = function.ret().at("out");
  result = kLong;
  Show(function.ByteSizeLong());
  for (auto& entry : results) entry.second += ":0";
  const std::string_view view = function.ret().begin()->second;
  Show(seen, view, Wire(function));
}

IDIOM(a_map_of_numbers) {
  tf::ConfigProto config;
  auto& counts = *config.mutable_device_count();
  int32_t& count = counts["GPU"];
  auto before = counts["GPU"];
  ++counts["GPU"];
  Show(Wire(config));
  count += 300;
  for (auto& [device, number] : counts) number *= 2;
  Show(before, count, Wire(config));
}

IDIOM(maps_with_integer_keys) {
  tf::FunctionDef function;
  (*(*function.mutable_arg_attr())[0].mutable_attr())["_shape"].set_i(1);
  function.mutable_resource_arg_unique_id()->insert({{4000000000U, 1}, {2, 3}});
  Show(Keys(function.resource_arg_unique_id()), function.resource_arg_unique_id().at(2),
       Wire(function.arg_attr().at(0)), function.arg_attr().count(1));
}

IDIOM(keys_are_any_text) {
  tf::NodeDef node = Attrs("a");
  (*node.mutable_attr())[std::string("a\0b", 3)].set_i(2);
  (*node.mutable_attr())[""].set_i(3);
  const std::string_view key = std::string_view("abc").substr(0, 1);
  Show(node.attr_size(), node.attr().find(key)->second.i(), node.attr().at("").i());
}

IDIOM(map_iterators_pass_more_than_once) {
  const tf::NodeDef node = Attrs("abcde");
  const auto& attrs = node.attr();
  const auto most = std::max_element(attrs.begin(), attrs.end(),
                                     [](auto& a, auto& b) { return a.second.i() < b.second.i(); });
  const auto found = attrs.find("c");
  Show(most->first, std::distance(attrs.begin(), found) + std::distance(found, attrs.end()));
}

IDIOM(a_map_reference_sees_its_message_change) {
  tf::NodeDef node = Attrs("ab");
  const auto& attrs = node.attr();
  Show(Keys(attrs));
  node.MergeFrom(Attrs("ca"));
  Show(Keys(attrs), attrs.at("a").i());
  node.ParseFromString(Attrs("d").SerializeAsString());
  Show(Keys(attrs));
  node = Attrs("e");
  Show(Keys(attrs));
  node.clear_attr();
  Show(Keys(attrs));
}

// ---- Oneofs, presence and enums

IDIOM(a_oneof_holds_its_last_member) {
  tf::AttrValue value;
  value.set_i(0);
  Show(value.value_case() == tf::AttrValue::kI, value.has_i(), Wire(value));
  value.mutable_list()->add_i(1);
  value.clear_i();
  Show(value.has_list(), value.i());
  value.mutable_s();
  Show(value.list().i_size(), Wire(value));
  value.clear_value();
  Show(value.value_case() == tf::AttrValue::VALUE_NOT_SET, value.mutable_list()->i_size());
}

IDIOM(a_switch_on_a_oneof) {
  tf::AttrValue values[3];
  values[0].set_placeholder("T");
  values[1].mutable_shape()->add_dim()->set_size(-1);
  for (const auto& value : values) {
    switch (const tf::AttrValue::ValueCase which = value.value_case()) {
      case tf::AttrValue::kPlaceholder:
        Show(value.placeholder(), value.s().size());
        break;
      case tf::AttrValue::ValueCase::kShape:
        Show(value.shape().dim(0).size());
        break;
      default:
        Show(which);
    }
  }
}

IDIOM(a_child_moves_between_members_of_a_oneof) {
  tf::AttrValue value;
  value.mutable_tensor()->mutable_tensor_shape()->add_dim()->set_size(4);
  value.set_allocated_shape(value.mutable_tensor()->release_tensor_shape());
  const std::unique_ptr<tf::TensorProto> none(value.release_tensor());
  Show(none == nullptr, Wire(value));
}

IDIOM(optional_fields_keep_their_presence) {
  tf::GraphDebugInfo::FileLineCol place;
  place.set_line(0);
  place.mutable_func();
  auto copy = place;
  place.clear_line();
  Show(place.has_line(), copy.has_line(), copy.has_func(), copy.has_col(), Wire(copy));
}

IDIOM(a_cleared_child_comes_back_empty) {
  tf::GraphDef graph;
  graph.mutable_versions()->add_bad_consumers(1);
  graph.mutable_versions()->Clear();
  Show(graph.has_versions());
  graph.mutable_versions()->set_producer(2);
  graph.clear_versions();
  Show(graph.has_versions(), graph.versions().producer());
  Show(graph.mutable_versions()->producer());
}

IDIOM(enums_are_named_and_parsed) {
  tf::DataType type = tf::DT_INVALID;
  Show(tf::DataType_Parse("DT_HALF", &type));
  Show(tf::DataType_Parse("dt_float", &type));
  const char* name = tf::DataType_Name(type).c_str();
  Show(type, name, tf::DataType_Name(3), tf::DataType_IsValid(99), tf::DataType_MIN,
       tf::DataType_Name(static_cast<tf::DataType>(99)).size());
}

IDIOM(nested_enums) {
  tf::RunOptions options;
  options.set_trace_level(tf::RunOptions::FULL_TRACE);
  const tf::RunOptions::TraceLevel level = options.trace_level();
  Show(level == tf::RunOptions_TraceLevel_FULL_TRACE, level > tf::RunOptions::NO_TRACE,
       tf::RunOptions::TraceLevel_Name(level), tf::RunOptions::TraceLevel_ARRAYSIZE);
}

IDIOM(an_open_enum_keeps_an_unknown_number) {
  tf::TensorProto tensor, parsed;
  tensor.set_dtype(static_cast<tf::DataType>(99));
  parsed.ParseFromString(tensor.SerializeAsString());
  Show(parsed.dtype(), Wire(parsed));
}

IDIOM(repeated_enums_are_ints) {
  tf::AttrValue::ListValue list;
  list.add_type(tf::DT_FLOAT);
  tf::protobuf::RepeatedField<int>* types = list.mutable_type();
  types->Add(tf::DT_BOOL);
  for (int& type : *types) type += 100;
  const tf::DataType last = list.type(1);
  Show(tf::DataType_Name(last), Join(list.type()));
}

IDIOM(field_numbers_and_type_names) {
  Show(+tf::NodeDef::kAttrFieldNumber, tf::NodeDef().GetTypeName(),
       tf::AttrValue::ListValue().GetTypeName(), tf::NodeDef().IsInitialized());
}

// ---- Ownership

IDIOM(a_released_child_is_the_same_object) {
  auto graph = std::make_unique<tf::GraphDef>();
  tf::VersionDef* versions = graph->mutable_versions();
  versions->add_bad_consumers(3);
  tf::VersionDef* released = graph->release_versions();
  Show(released == versions, graph->has_versions());
  Show(graph->release_versions() == nullptr);
  graph.reset();
  Show(Wire(*versions));
  delete released;
}

IDIOM(an_adopted_child_is_the_same_object) {
  tf::MetaGraphDef model;
  auto* graph = new tf::GraphDef(Graph("a"));
  tf::NodeDef* node = graph->mutable_node(0);
  model.set_allocated_graph_def(graph);
  node->set_name("x");
  graph->add_node();
  Show(graph == &model.graph_def(), Names(model.graph_def().node()));
  model.set_allocated_graph_def(new tf::GraphDef);
  Show(Wire(model));
  model.set_allocated_graph_def(nullptr);
  Show(model.has_graph_def());
}

IDIOM(a_local_is_lent_to_a_message) {
  tf::GraphDef graph = Graph("a");
  {
    tf::MetaGraphDef model;
    model.set_allocated_graph_def(&graph);
    Show(Wire(model));
    Show(model.release_graph_def() == &graph);
  }
  Show(Names(graph.node()));
}

THROWS(a_child_is_lent_to_a_second_parent) {
  tf::MetaGraphDef owner, borrower;
  *owner.mutable_graph_def() = Graph("a");
  borrower.unsafe_arena_set_allocated_graph_def(owner.mutable_graph_def());
  Show(Wire(borrower) == Wire(owner));
  borrower.unsafe_arena_release_graph_def();
  Show(Wire(borrower), Names(owner.graph_def().node()));
}

IDIOM(a_parent_moves_into_its_released_child) {
  auto inner = std::make_unique<tf::NameAttrList>();
  inner->set_name("inner");
  tf::NameAttrList outer;
  (*outer.mutable_attr())["f"].set_allocated_func(inner.release());
  inner.reset(outer.mutable_attr()->at("f").release_func());
  *(*inner->mutable_attr())["g"].mutable_func() = std::move(outer);
  Show(Wire(*inner));
}

IDIOM(add_allocated_keeps_the_pointer) {
  tf::GraphDef graph = Graph("ab");
  graph.mutable_node()->RemoveLast();
  auto node = std::make_unique<tf::NodeDef>();
  tf::NodeDef* kept = node.get();
  graph.mutable_node()->AddAllocated(node.release());
  kept->set_name("x");
  graph.add_node();
  Show(Names(graph.node()), kept == &graph.node(1));
}

IDIOM(release_last_hands_nodes_to_another_graph) {
  tf::GraphDef to;
  const tf::NodeDef* first = nullptr;
  {
    tf::GraphDef from = Graph("abc");
    first = &from.node(0);
    delete from.mutable_node()->ReleaseLast();
    while (!from.node().empty())
      to.mutable_node()->AddAllocated(from.mutable_node()->ReleaseLast());
  }
  Show(Names(to.node()), first == &to.node(1), first->input(0));
}

IDIOM(extract_subrange_and_put_back) {
  tf::GraphDef graph = Graph("abcd");
  const tf::NodeDef* second = &graph.node(1);
  std::vector<tf::NodeDef*> taken(2);
  graph.mutable_node()->ExtractSubrange(1, 2, taken.data());
  Show(Names(graph.node()), taken[0] == second);
  graph.mutable_node()->AddAllocated(taken[0]);
  const std::unique_ptr<tf::NodeDef> owned(taken[1]);
  Show(Names(graph.node()), owned->name());
}

IDIOM(repeated_strings_change_hands) {
  tf::NodeDef node = Inputs("abc");
  const std::string* last = &node.input(2);
  const std::unique_ptr<std::string> released(node.mutable_input()->ReleaseLast());
  std::string* first = nullptr;
  node.mutable_input()->ExtractSubrange(0, 1, &first);
  node.mutable_input()->AddAllocated(first);
  *first += "!";
  Show(released.get() == last, *released, Join(node.input()));
}

THROWS(new_gives_an_empty_message_to_delete) {
  const tf::NodeDef prototype = Node("a");
  const std::unique_ptr<tf::NodeDef> made(prototype.New());
  made->set_op("Made");
  Show(Wire(*made), prototype.op());
}

THROWS(a_pointer_from_new_is_kept_by_its_message) {
  tf::MetaGraphDef model;
  tf::GraphDef* graph = model.graph_def().New();
  graph->add_node()->set_name("a");
  model.set_allocated_graph_def(graph);
  Show(Wire(model));
}

IDIOM(messages_on_an_arena) {
  tf::protobuf::Arena arena;
  auto* graph = tf::protobuf::Arena::Create<tf::GraphDef>(&arena);
  auto* versions = tf::protobuf::Arena::Create<tf::VersionDef>(&arena);
  graph->set_allocated_versions(versions);
  versions->set_producer(3);
  *graph->add_node() = Node("a");
  const std::unique_ptr<tf::NodeDef> on_the_heap(tf::protobuf::Arena::Create<tf::NodeDef>(nullptr));
  Show(Wire(*graph), Wire(*on_the_heap));
}

IDIOM(a_child_knows_its_arena) {
  tf::protobuf::Arena arena;
  auto* graph = tf::protobuf::Arena::Create<tf::GraphDef>(&arena);
  Show(graph->GetArena() == &arena, graph->add_node()->GetArena() == &arena,
       tf::GraphDef().GetArena() == nullptr);
}

IDIOM(what_leaves_an_arena_outlives_it) {
  std::unique_ptr<tf::VersionDef> released;
  tf::GraphDef swapped;
  {
    tf::protobuf::Arena arena;
    auto* graph = tf::protobuf::Arena::Create<tf::GraphDef>(&arena);
    graph->mutable_versions()->set_producer(3);
    graph->mutable_node()->AddAllocated(new tf::NodeDef(Node("a")));
    released.reset(graph->release_versions());
    swapped.Swap(graph);
  }
  Show(released->producer(), Wire(swapped));
}

IDIOM(strings_meet_a_swap_between_arenas) {
  tf::protobuf::Arena arena, second_arena;
  for (int way = 0; way < 4; ++way) {
    tf::NodeDef local;
    auto* left = way < 2 ? &local : tf::protobuf::Arena::Create<tf::NodeDef>(&second_arena);
    auto* right = tf::protobuf::Arena::Create<tf::NodeDef>(&arena);
    *left = Node(kLong + "a");
    *right = Node(kLong + "b");
    right->set_input(0, "x");
    const std::string &ours = left->name(), &theirs = right->name();
    const std::string &our_input = left->input(0), &their_input = right->input(0);
    way % 2 == 0 ? left->Swap(right) : right->Swap(left);
    Show(ours, theirs, our_input, their_input, &ours == &left->name(), &theirs == &right->name());
    Show(Wire(*left), Wire(*right));
  }
}

IDIOM(numbers_and_content_meet_a_swap_between_arenas) {
  tf::protobuf::Arena arena;
  tf::TensorProto left = Floats({1, 2, 3, 4});
  auto* right = tf::protobuf::Arena::Create<tf::TensorProto>(&arena);
  *right = Floats({5, 6, 7});
  left.set_tensor_content("left");
  right->set_tensor_content("right");
  const float *ours = left.float_val().data(), *theirs = right->float_val().data();
  const auto& content = left.tensor_content();
  Show(right->tensor_content());
  left.Swap(right);
  Show(ours[0], theirs[0], content, right->tensor_content());
}

THROWS(content_is_left_behind_by_a_swap_between_arenas) {
  tf::protobuf::Arena arena;
  tf::TensorProto left = Content('a');
  auto* right = tf::protobuf::Arena::Create<tf::TensorProto>(&arena);
  right->set_tensor_content("right");
  const auto& content = right->tensor_content();
  left.Swap(right);
  Show(right->tensor_content().size());
  Show(content);
}

THROWS(a_child_meets_a_swap_between_arenas) {
  tf::protobuf::Arena arena;
  tf::GraphDef left = Graph("a");
  auto* right = tf::protobuf::Arena::Create<tf::GraphDef>(&arena);
  *right = Graph("b");
  const tf::NodeDef& node = left.node(0);
  left.Swap(right);
  Show(node.name());
}

IDIOM(fields_are_swapped_and_moved_between_arenas) {
  tf::protobuf::Arena arena;
  tf::NodeDef left = Inputs("ab");
  auto* right = tf::protobuf::Arena::Create<tf::NodeDef>(&arena);
  *right = Inputs("xyz");
  const std::string &ours = left.input(0), &theirs = right->input(0);
  left.mutable_input()->Swap(right->mutable_input());
  Show(ours, theirs, Join(left.input()), Join(right->input()));
  *right->mutable_input() = std::move(*left.mutable_input());
  Show(ours, Join(left.input()), Join(right->input()));
  tf::GraphDef graph = Graph("ab");
  auto* other = tf::protobuf::Arena::Create<tf::GraphDef>(&arena);
  *other = Graph("xyz");
  graph.mutable_node()->Swap(other->mutable_node());
  Show(Wire(graph), Wire(*other));
}

IDIOM(releasing_from_an_arena_copies) {
  tf::protobuf::Arena arena;
  auto* graph = tf::protobuf::Arena::Create<tf::GraphDef>(&arena);
  tf::VersionDef* versions = graph->mutable_versions();
  versions->set_producer(3);
  const std::unique_ptr<tf::VersionDef> released(graph->release_versions());
  Show(released.get() == versions, released->producer());
}

IDIOM(a_heap_message_copies_what_it_adopts_from_an_arena) {
  tf::GraphDef graph;
  {
    tf::protobuf::Arena arena;
    auto* node = tf::protobuf::Arena::Create<tf::NodeDef>(&arena);
    node->set_name(kLong);
    graph.mutable_node()->AddAllocated(node);
    node->set_name("x");
  }
  Show(Names(graph.node()));
}

// ---- tensor_content

IDIOM(content_data_outlives_the_expression) {
  const tf::TensorProto tensor = Content('a');
  const char* data = tensor.tensor_content().data();
  const std::string_view view = tensor.tensor_content();
  const tf::TensorProto other = Content('b');
  Show(other.tensor_content()[0], data[99999], view.substr(5, 3), data == view.data());
}

IDIOM(content_is_resized_and_filled) {
  tf::TensorProto tensor;
  const float values[] = {1, 2};
  tensor.mutable_tensor_content()->resize(sizeof values);
  std::memcpy(tensor.mutable_tensor_content()->data(), values, sizeof values);
  Show(Wire(tensor), reinterpret_cast<const float*>(tensor.tensor_content().data())[1]);
}

REFUSED(content_is_written_after_it_was_serialized) {
  tf::AttrValue value;
  std::string* content = value.mutable_tensor()->mutable_tensor_content();
  content->assign("abc");
  Show(Wire(value));
  (*content)[0] = 'x';
  Show(Wire(value));
  content->append("de");
  Show(value.ByteSizeLong(), value.tensor().tensor_content());
}

IDIOM(content_of_a_copy_is_its_own) {
  tf::TensorProto tensor = Content('a');
  tf::TensorProto early = tensor;
  char* data = &(*tensor.mutable_tensor_content())[0];
  const tf::TensorProto late = tensor;
  data[0] = 'b';
  (*early.mutable_tensor_content())[1] = 'c';
  Show(tensor.tensor_content().substr(0, 2), early.tensor_content().substr(0, 2),
       late.tensor_content().substr(0, 2));
}

REFUSED(a_content_reference_sees_later_changes) {
  tf::TensorProto tensor = Content('a');
  const std::string& content = tensor.tensor_content();
  tensor.set_tensor_content("set");
  Show(content);
  tensor.mutable_tensor_content()->append("!");
  Show(content);
  tensor.MergeFrom(Content('b'));
  Show(content.size(), content[0]);
  tensor.clear_tensor_content();
  Show(content.size());
}

REFUSED(a_content_pointer_sees_later_changes) {
  tf::TensorProto tensor;
  std::string* content = tensor.mutable_tensor_content();
  *content = "old";
  tensor.set_tensor_content("set");
  content->append("!");
  Show(Wire(tensor));
  tensor.Clear();
  Show(Wire(tensor));
}

THROWS(a_reference_to_unset_content_stays_empty) {
  tf::TensorProto tensor;
  const auto& content = tensor.tensor_content();
  Show(content.size(), content);
  tensor.set_tensor_content("set");
  Show(tensor.tensor_content());
  Show(content.size());
}

IDIOM(a_reference_to_empty_content_that_was_used_sees_it_fill) {
  tf::TensorProto tensor;
  auto* written = tensor.mutable_tensor_content();
  const auto& content = tensor.tensor_content();
  written->append("abc");
  Show(content);
  tensor.clear_tensor_content();
  const auto& again = tensor.tensor_content();
  tensor.set_tensor_content("set");
  Show(content, again);
}

REFUSED(a_content_reference_follows_a_release) {
  tf::TensorProto tensor = Content('a');
  const auto& content = tensor.tensor_content();
  const std::unique_ptr<std::string> released(tensor.release_tensor_content());
  Show(content.size());
}

REFUSED(content_is_adopted) {
  tf::TensorProto tensor;
  auto content = std::make_unique<std::string>(kLong);
  char* data = content->data();
  tensor.set_allocated_tensor_content(content.release());
  data[0] = 'x';
  Show(tensor.tensor_content());
}

IDIOM(content_data_follows_a_move) {
  tf::TensorProto tensor = Content('a');
  char* data = tensor.mutable_tensor_content()->data();
  tf::AttrValue value;
  *value.mutable_tensor() = std::move(tensor);
  data[0] = 'b';
  Show(value.tensor().tensor_content().substr(0, 2), value.SerializeAsString().find('b'));
}

IDIOM(a_content_reference_follows_a_swap) {
  tf::TensorProto left = Content('a'), right = Content('b');
  const auto& first = left.tensor_content();
  auto* second = right.mutable_tensor_content();
  left.Swap(&right);
  second->append("!");
  Show(first[0], left.tensor_content().size(), &first == &right.tensor_content());
  tf::AttrValue::ListValue list;
  *list.add_tensor() = std::move(left);
  *list.add_tensor() = Content('c');
  std::swap(*list.mutable_tensor(0), *list.mutable_tensor(1));
  list.mutable_tensor(0)->mutable_tensor_shape()->add_dim();
  list.mutable_tensor(1)->Swap(list.mutable_tensor(0));
  Show(second->size(), second == &list.tensor(0).tensor_content());
}

IDIOM(a_content_pointer_outlives_a_moved_message) {
  std::vector<tf::TensorProto> tensors(1);
  auto* content = tensors[0].mutable_tensor_content();
  for (int i = 0; i < 9; ++i) tensors.push_back(Content('a'));
  content->assign("first");
  Show(Wire(tensors[0]));
}

IDIOM(content_is_swapped_in_and_moved_out) {
  tf::TensorProto tensor;
  std::string buffer(100000, 'a');
  tensor.mutable_tensor_content()->swap(buffer);
  Show(tensor.ByteSizeLong(), buffer.size());
  buffer = std::move(*tensor.mutable_tensor_content());
  Show(buffer.size());
}

IDIOM(content_outlives_the_buffer_that_it_was_parsed_from) {
  tf::TensorProto tensor;
  std::string wire = Content('a').SerializeAsString();
  tensor.ParseFromArray(wire.data(), static_cast<int>(wire.size()));
  wire.assign(wire.size(), 'x');
  Show(tensor.tensor_content()[500], tensor.tensor_content() == Content('a').tensor_content());
}

IDIOM(content_edits_reach_merges_and_releases) {
  tf::NodeDef node;
  tf::AttrValue& value = (*node.mutable_attr())["value"];
  value.mutable_tensor()->mutable_tensor_content()->assign("abc");
  tf::GraphDef graph;
  graph.add_node()->MergeFrom(node);
  const std::unique_ptr<tf::TensorProto> tensor(value.release_tensor());
  tensor->mutable_tensor_content()->append("d");
  Show(Wire(graph), Wire(*tensor), Wire(node));
}

// ---- Bytes, streams, text and Any

IDIOM(parsing_replaces_and_merging_adds) {
  tf::GraphDef graph = Graph("ab");
  graph.mutable_versions()->set_producer(1);
  const auto& nodes = graph.node();
  Show(nodes[0].name(), nodes[1].input(0));
  Show(graph.ParseFromString(Graph("c").SerializeAsString()));
  Show(Names(nodes), graph.has_versions(), graph.node(0).input_size());
  Show(graph.MergeFromString(Graph("d").SerializeAsString()));
  Show(Names(nodes));
}

IDIOM(references_outlast_a_parse_of_any_size) {
  tf::NodeDef node = Node(kLong);
  const std::string &name = node.name(), &input = node.input(0);
  for (const size_t size : {1, 100000}) {
    tf::NodeDef next = Inputs(std::to_string(size));
    next.set_name(std::string(size, 'n'));
    Show(node.ParseFromString(next.SerializeAsString()));
    Show(name.size(), input, node.input_size(), node.op(), node.attr_size());
  }
}

IDIOM(bytes_are_appended_to_a_string) {
  std::string bytes = "head";
  tf::NodeDef node = Node("a");
  Show(node.AppendToString(&bytes), tf::NodeDef().AppendToString(&bytes));
  *node.mutable_name() = kLong;
  node.AppendToString(&bytes);
  Show(bytes);
}

IDIOM(parsing_into_a_child) {
  tf::GraphDef graph = Graph("ab");
  tf::NodeDef* node = graph.mutable_node(1);
  node->ParseFromString(Inputs("x").SerializeAsString());
  node->set_name("parsed");
  graph.mutable_versions()->ParseFromString("");
  Show(Wire(graph));
}

IDIOM(bad_bytes_give_false) {
  tf::NodeDef node;
  const std::string wire = Node("a").SerializeAsString();
  Show(node.ParseFromString(wire.substr(0, wire.size() - 1)));
  Show(node.ParseFromString("\x0a\x01\xff"));
  Show(node.ParseFromString(wire));
  Show(Wire(node));
}

IDIOM(a_failed_parse_drops_the_old_value) {
  tf::NodeDef node = Node("a");
  Show(node.ParseFromString("\xff"));
  Show(Wire(node));
}

REFUSED(unknown_fields_travel_with_a_message) {
  tf::VersionDef versions;
  versions.ParseFromString("\x08\x01\xf8\x01\x07");
  tf::GraphDef graph;
  *graph.mutable_versions() = versions;
  tf::VersionDef moved = std::move(versions);
  Show(Wire(graph), Wire(moved));
  graph.DiscardUnknownFields();
  Show(Wire(graph));
}

IDIOM(serializing_into_strings_and_arrays) {
  const tf::NodeDef node = Inputs("ab");
  std::string out = "old";
  node.SerializeToString(&out);
  node.AppendToString(&out);
  std::vector<char> array(node.ByteSizeLong());
  Show(out.size(), node.SerializeToArray(array.data(), 2));
  Show(node.SerializeToArray(array.data(), static_cast<int>(array.size())));
  Show(std::string(array.begin(), array.end()) == node.SerializeAsString());
}

REFUSED(serializing_with_cached_sizes) {
  const tf::GraphDef graph = Graph("a");
  std::vector<uint8_t> out(graph.ByteSizeLong());
  Show(graph.GetCachedSize(), graph.SerializeWithCachedSizesToArray(out.data()) - out.data());
}

IDIOM(iostreams) {
  std::stringstream stream;
  stream << "header\n";
  Show(Graph("a").SerializeToOstream(&stream));
  Graph("b").SerializeToOstream(&stream);
  std::string header;
  std::getline(stream, header);
  tf::GraphDef graph = Graph("x");
  Show(graph.ParseFromIstream(&stream));
  Show(Names(graph.node()), stream.eof());
}

IDIOM(broken_streams_give_false) {
  std::stringstream stream;
  stream.setstate(std::ios::failbit);
  tf::GraphDef graph = Graph("a");
  Show(graph.SerializeToOstream(&stream));
  Show(graph.ParseFromIstream(&stream));
}

REFUSED(deterministic_bytes_through_a_coded_stream) {
  std::string out;
  {
    tf::protobuf::io::StringOutputStream stream(&out);
    tf::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    Attrs("cab").SerializeToCodedStream(&coded);
  }
  Show(out.find('a'), out.find('b'), out.find('c'));
}

IDIOM(text_is_printed) {
  tf::NodeDef node = Attrs("ba");
  node.set_name("caf\xc3\xa9 \"quoted\"\n");
  *(*node.mutable_attr())["value"].mutable_tensor() = Floats({0.1F, 1e20F});
  (*node.mutable_attr())["value"].mutable_tensor()->mutable_tensor_content()->assign("\0\xff", 2);
  std::string text = "old";
  Show(tf::protobuf::TextFormat::PrintToString(node, &text));
  Show(text);
}

REFUSED(text_replaces_or_merges) {
  tf::GraphDef graph = Graph("a");
  Show(tf::protobuf::TextFormat::ParseFromString("node { name: 'b' input: ['x', 'y'] }", &graph));
  Show(tf::protobuf::TextFormat::MergeFromString("name: 'c' input: 'z'", graph.mutable_node(0)));
  Show(Wire(graph));
}

IDIOM(bad_text_gives_false) {
  tf::NodeDef node;
  for (const char* text : {"nmae: 'a'", "name: 3", "name: 'a' name: 'b'", "attr {", ""}) {
    Show(tf::protobuf::TextFormat::ParseFromString(text, &node));
  }
}

// What comes before the fields is random there, so that nothing parses it.
IDIOM(debug_strings_hold_the_fields) {
  const tf::NodeDef node = Inputs("ab");
  Show(node.DebugString().find("input: \"a\"\ninput: \"b\"\n") != std::string::npos,
       node.ShortDebugString().find("input: \"a\" input: \"b\"") != std::string::npos);
}

IDIOM(any_packs_a_snapshot) {
  tf::MetaGraphDef::MetaInfoDef info;
  tf::NodeDef node = Inputs("a"), unpacked = Node("old");
  info.mutable_any_info()->PackFrom(node);
  node.set_name("later");
  Show(info.any_info().type_url(), info.any_info().Is<tf::NodeDef>(),
       info.any_info().Is<tf::GraphDef>(), info.any_info().UnpackTo(&unpacked));
  Show(Wire(unpacked));
}

IDIOM(any_of_another_type_gives_false) {
  tf::protobuf::Any any;
  tf::GraphDef graph = Graph("a");
  Show(any.UnpackTo(&graph));
  any.PackFrom(Inputs("b"));
  Show(any.UnpackTo(&graph));
  Show(Names(graph.node()));
}

IDIOM(any_takes_a_prefix_and_shows_its_value) {
  tf::CollectionDef collection;
  auto* any = collection.mutable_any_list()->add_value();
  const std::string& value = *any->mutable_value();
  any->PackFrom(Inputs("b"), "example.org/types");
  Show(any->type_url(), any->Is<tf::NodeDef>(), value == Inputs("b").SerializeAsString());
}

REFUSED(a_function_takes_any_message) {
  const auto copy = [](const tf::protobuf::Message& from, tf::protobuf::MessageLite* to) {
    return to->ParseFromString(from.SerializeAsString());
  };
  tf::GraphDef graph = Graph("a");
  Show(graph.node(0).name());
  Show(copy(Inputs("x"), graph.mutable_node(0)));
  Show(graph.node(0).name(), Join(graph.node(0).input()));
}

REFUSED(reflection_sets_a_field_by_name) {
  tf::NodeDef node;
  node.GetReflection()->SetString(&node, node.GetDescriptor()->FindFieldByName("op"), "Add");
  Show(node.op());
}

REFUSED(the_differencer_compares_values) {
  using tf::protobuf::util::MessageDifferencer;
  Show(MessageDifferencer::Equals(Graph("ab"), Graph("ab")),
       MessageDifferencer::Equals(Graph("ab"), Graph("ba")));
}

// ---- Threads

REFUSED(threads_read_one_const_message) {
  tf::GraphDef built = Graph(std::string(500, 'a')), parsed;
  for (auto& node : *built.mutable_node()) {
    (*node.mutable_attr())["value"].mutable_tensor()->set_tensor_content(std::string(1000, 'c'));
  }
  parsed.ParseFromString(built.SerializeAsString());
  const tf::GraphDef& graph = parsed;
  std::vector<const void*> seen[4];
  size_t totals[4] = {};
  std::vector<std::thread> threads;
  for (size_t i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      for (const auto& node : graph.node()) {
        const std::string& content = node.attr().at("value").tensor().tensor_content();
        seen[i].insert(seen[i].end(), {&node, &node.input(1), content.data()});
        for (const auto& [key, value] : node.attr()) totals[i] += key.size() + value.s().size();
        totals[i] += content.size() + tf::NodeDef(node).ByteSizeLong();
        totals[i] += node.experimental_type().args().empty();
      }
      totals[i] += graph.SerializeAsString().size();
    });
  }
  for (auto& thread : threads) thread.join();
  Show(Join(totals), std::count(seen, seen + 4, seen[0]));
}

IDIOM(threads_fill_separate_children) {
  tf::GraphDef graph;
  std::vector<tf::NodeDef*> nodes;
  for (int i = 0; i < 4; ++i) nodes.push_back(graph.add_node());
  std::vector<std::thread> threads;
  for (tf::NodeDef* node : nodes) {
    threads.emplace_back([node] {
      for (int i = 0; i < 3000; ++i) {
        node->add_input(kLong);
        (*node->mutable_attr())[std::to_string(i % 50)].mutable_list()->add_i(i);
        if (i % 7 == 0) node->mutable_attr()->erase("3");
      }
    });
  }
  for (auto& thread : threads) thread.join();
  Show(graph.ByteSizeLong(), graph.node(3).input_size());
}

IDIOM(a_message_outlives_the_thread_that_made_it) {
  tf::GraphDef graph;
  const std::string* input = nullptr;
  std::thread([&] {
    graph = Graph("ab");
    input = &graph.node(1).input(1);
  }).join();
  Show(*input, Names(graph.node()));
}

IDIOM(static_and_thread_local_messages) {
  static const tf::GraphDef kept = Graph("a");
  static const auto* const never_freed = new tf::NodeDef(Node("b"));
  thread_local tf::NodeDef scratch;
  scratch = kept.node(0);
  Show(scratch.name(), never_freed->name());
}

// ---- The runner

int Run(void (*idiom)()) {
  try {
    idiom();
    return 0;
  } catch (const TfnativeError& error) {
    std::cerr << error.what() << '\n';
    return 77;
  }
}

int main(int argc, char** argv) {
  for (const auto& [name, idiom] : idioms) {
    if (argc > 1) {
      if (name == argv[1]) return Run(idiom);
      continue;
    }
    std::cout << "@@ " << name << std::endl;
    std::cerr << "@@ " << name << std::endl;
    if (fork() == 0) return alarm(30), Run(idiom);
    int status = 0;
    wait(&status);
    std::cout << "@= " << (WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status))
              << std::endl;
  }
  return argc > 1 ? 2 : 0;
}
