// A Ptr's accessors, for each kind of field.
#include <algorithm>
#include <list>
#include <map>
#include <numeric>
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/example/example.hpp>
#include <tfnative/typed/tensorflow/core/framework/api_def.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>
#include <tfnative/typed/tensorflow_serving/apis/prediction_service.hpp>

#include "check.h"

namespace {

using tfnative::Ptr;
using Names = std::vector<std::string>;

Names NamesIn(const tf::GraphDef& graph) {
  Names names;
  for (const tf::NodeDef& node : graph.node()) names.push_back(node.name());
  return names;
}

Ptr<tf::GraphDef> GraphOf(const Names& names) {
  auto graph = tf::GraphDef::New();
  for (const std::string& name : names) graph.add_node()->set_name(name);
  return graph;
}

[[maybe_unused]] void TakesMutable(tf::NodeDef*) {}
[[maybe_unused]] void TakesConst(const tf::NodeDef&) {}

void MistakesDoNotCompile() {
  EXPECT(COMPILES(Ptr<tf::NodeDef>, x.set_device("a")) &&
         !COMPILES(Ptr<tf::NodeDef>, x.set_devise("a")));
  EXPECT(!COMPILES(Ptr<tf::NodeDef>, x.set_device(3.5)) &&
         !COMPILES(Ptr<tf::NodeDef>, x.set_device(0)));
  EXPECT(!COMPILES(Ptr<tf::NodeDef>, x.set_device(nullptr)));
  EXPECT(COMPILES(Ptr<tf::AttrValue>, x.set_i(size_t{3})) &&
         !COMPILES(Ptr<tf::AttrValue>, x.set_i(3.5)));
  EXPECT(!COMPILES(Ptr<tf::AttrValue>, x.set_i("3")) &&
         !COMPILES(Ptr<tf::AttrValue>, x.set_b("no")));
  EXPECT(COMPILES(Ptr<tf::AttrValue>, x.set_f(3)) &&
         COMPILES(Ptr<tf::AttrValue>, x.set_type(tf::DT_HALF)));
  EXPECT(!COMPILES(Ptr<tf::AttrValue>, x.set_type(1)));
  EXPECT(!COMPILES(Ptr<tf::AttrValue>, x.set_type(tf::ApiDef::SKIP)));
  EXPECT(COMPILES(Ptr<tf::GraphDef>, x.mutable_node(0).set_op("a")));
  EXPECT(!COMPILES(Ptr<tf::GraphDef>, x.node(0).set_op("a")) &&
         !COMPILES(Ptr<tf::GraphDef>, x.node(0)->Clear()));
  EXPECT(!COMPILES(Ptr<tf::GraphDef>, x.node().begin()->set_op("a")));
  EXPECT(!COMPILES(Ptr<tf::NodeDef>, x.attr().at("T").set_i(1)) &&
         !COMPILES(Ptr<tf::NodeDef>, x.attr().clear()));
  EXPECT(!COMPILES(const Ptr<tf::GraphDef>, x.add_node()) &&
         COMPILES(const Ptr<tf::GraphDef>, x->Clear()));
  EXPECT(!COMPILES(Ptr<const tf::GraphDef>, (*x).Clear()));
  EXPECT(COMPILES(Ptr<tf::GraphDef>, TakesConst(x.node(0))) &&
         !COMPILES(Ptr<tf::GraphDef>, TakesMutable(x.node(0))));
  EXPECT(!COMPILES(Ptr<tf::GraphDef>, x.CopyFrom(x.node(0))) &&
         !COMPILES(Ptr<tf::GraphDef>, x.add_node().Swap(x.node(0))));
  EXPECT(!COMPILES(Ptr<tf::GraphDef>, x.set_allocated_versions(x.versions())));
  // It would only point a temporary elsewhere.
  EXPECT(!COMPILES(Ptr<tf::GraphDef>, x.add_node() = x.add_node()) &&
         COMPILES(Ptr<tf::GraphDef>, *x.add_node() = x.node(0)));
  static_assert(!std::is_assignable_v<Ptr<tf::NodeDef>&, tf::ConstNodeDef>);
}

void Scalars() {
  auto config = tf::ConfigProto::New();
  config.set_intra_op_parallelism_threads(4U);
  config->mutable_gpu_options()->set_per_process_gpu_memory_fraction(0.5);
  EXPECT(config.ShortDebugString() ==
         "intra_op_parallelism_threads: 4 gpu_options { per_process_gpu_memory_fraction: 0.5 }");
  EXPECT_THROWS(TFN_OVERFLOW, "intra_op_parallelism_threads: 4294967296",
                config.set_intra_op_parallelism_threads(int64_t{1} << 32));
  EXPECT_THROWS(TFN_OVERFLOW, "out of range", config.set_allow_soft_placement(2));
  EXPECT_THROWS(TFN_OVERFLOW, "-1 is out of range", tf::TensorProto::New().add_uint64_val(-1));
  EXPECT_THROWS(TFN_OVERFLOW, "does not fit", tf::AttrValue::New().set_f(1e300));
  EXPECT(config.intra_op_parallelism_threads() == 4 && config.has_gpu_options());
  config.clear_gpu_options();
  EXPECT(!config.has_gpu_options() && config.gpu_options().per_process_gpu_memory_fraction() == 0);
  static_assert(tf::NodeDef::kAttrFieldNumber == 5 && tf::DT_HALF == 19 && tf::DataType_MIN == 0);
}

void EnumsAndOneofs() {
  tf::DataType dtype = tf::DT_INVALID;
  EXPECT(tf::DataType_Parse("DT_INT64", &dtype) && dtype == tf::DT_INT64 &&
         !tf::DataType_Parse("x", &dtype));
  EXPECT(tf::DataType_Name(dtype) == "DT_INT64" && tf::DataType_Name(-5).empty() &&
         !tf::DataType_IsValid(99));
  EXPECT(tf::ApiDef::Visibility_Name(tf::ApiDef::HIDDEN) == "HIDDEN");
  static_assert(tf::ApiDef::Visibility_MAX == tf::ApiDef_Visibility_HIDDEN &&
                std::is_same_v<tf::ApiDef::Arg, tf::ApiDef_Arg>);
  auto value = tf::AttrValue::New();
  EXPECT(value.value_case() == tf::AttrValue::VALUE_NOT_SET);
  auto list = value.mutable_list();
  value.set_type(static_cast<tf::DataType>(77));
  EXPECT(value.value_case() == tf::AttrValue::kType && value.type() == 77 && !value.has_list());
  EXPECT_THROWS(TFN_STALE, "AttrValue.set_type() ended it", list.add_i(1));
  value.mutable_s();
  EXPECT(value.value_case() == tf::AttrValue::kS);
  value.clear_value();
  EXPECT(value.ByteSizeLong() == 0 && value.release_s() == nullptr);
}

void Strings() {
  auto node = tf::NodeDef::New();
  node.set_name("a\0b", 3);
  *node.mutable_op() = "Add";
  node.mutable_op()->append("V").push_back('2');
  *node.add_input() += std::string(1000, 'x');
  node.add_input(std::string_view("yz"));
  node.mutable_input(1)->assign("ww");
  node.set_device(*node.mutable_op());
  EXPECT(node.name() == std::string("a\0b", 3) && node.device() == "AddV2" &&
         node.input(1) == "ww");
  EXPECT(node.input(0) == std::string(1000, 'x') && node.mutable_input(0)->size() == 1000);
  EXPECT_THROWS(TFN_BAD_VALUE, "NodeDef.op: invalid UTF-8", node.mutable_op()->append("\xff"));
  EXPECT_THROWS(TFN_BAD_VALUE, "null", node.set_op(static_cast<const char*>(nullptr)));
  EXPECT_THROWS(TFN_BAD_INDEX, "index 2", node.mutable_input(2));
  auto op = node.release_op();
  EXPECT(*op == "AddV2" && node.op().empty());
  node.set_allocated_name(std::move(op));
  node.set_allocated_op(new std::string("Mul"));
  node.set_allocated_device(nullptr);
  EXPECT(node.name() == "AddV2" && node.op() == "Mul" && node.device().empty());
  auto value = tf::AttrValue::New();
  EXPECT(node.SerializeToString(value.mutable_s()) && value.s() == node.SerializeAsString());
}

void RepeatedNumbers() {
  auto list = tf::Int64List::New();
  const std::vector<int64_t> array = {5, 1};
  const std::list<int> others = {4, 2};
  list.mutable_value()->Add(array.begin(), array.end());
  list.mutable_value()->Add(others.begin(), others.end());
  list.mutable_value()->MergeFrom(list.value());
  list.mutable_value()->Truncate(5);
  for (auto& number : *list.mutable_value()) number *= 10;
  ++(*list.mutable_value())[4];
  auto values = list.mutable_value();
  std::sort(values.begin(), values.end());
  EXPECT(list.ShortDebugString() == "value: 10 value: 20 value: 40 value: 50 value: 51");
  EXPECT(std::accumulate(list.value().begin(), list.value().end(), int64_t{0}) == 171 &&
         *list.value().rbegin() == 51);
  const uint64_t too_large[] = {1, UINT64_MAX};
  EXPECT_THROWS(TFN_OVERFLOW, "Int64List.value", values.Add(too_large, too_large + 2));
  values.erase(values.begin() + 1, values.end() - 1);
  values.Resize(3, 7);
  EXPECT(list.ShortDebugString() == "value: 10 value: 51 value: 7");
  values.Clear();
  EXPECT_THROWS(TFN_BAD_INDEX, "-1", values.RemoveLast());

  auto floats = tf::FloatList::New();
  floats.mutable_value()->Resize(2, 1);
  const auto span = floats.mutable_value()->AsMutableSpan();
  span[1] = 3;
  EXPECT(floats.value(1) == 3 && floats.value().AsSpan()[1] == 3);
  EXPECT_THROWS(TFN_PINNED, "let the Span", floats.add_value(1));
}

void RepeatedMessages() {
  Names names;
  for (int i = 0; i < 40; ++i) names.push_back(std::to_string(i * 37 % 40));
  auto graph = GraphOf(names);
  auto nodes = graph.mutable_node();
  std::sort(nodes.begin(), nodes.end(),
            [](const tf::NodeDef& a, const tf::NodeDef& b) { return a.name() < b.name(); });
  auto node = tf::NodeDef::New();
  node.mutable_input()->Add(names.begin(), names.end());
  std::sort(node.mutable_input()->begin(), node.mutable_input()->end());
  std::sort(names.begin(), names.end());
  EXPECT(NamesIn(graph) == names && Names(node.input().begin(), node.input().end()) == names);

  nodes.erase(
      std::remove_if(nodes.begin(), nodes.end(),
                     [](const auto& one) { return one.name().size() > 1 || one.name() > "2"; }),
      nodes.end());
  for (auto& one : *graph.mutable_node()) one.set_name(one.name() + "!");
  for (auto one : graph.mutable_node()) one->mutable_name()->append("?");
  std::reverse(nodes.begin(), nodes.end());
  *graph.add_node() = graph.node(0);
  graph.mutable_node(0)->set_name("new");
  EXPECT(NamesIn(graph) == Names({"new", "1!?", "0!?", "2!?"}));
  auto other = GraphOf({"x"});
  nodes.Swap(other.mutable_node());
  EXPECT(NamesIn(graph) == Names({"x"}) && other.node_size() == 4);
  *graph.mutable_node() = other.node();
  EXPECT(graph.Equals(other) && graph != other);
}

void Maps() {
  auto node = tf::NodeDef::New();
  (*node.mutable_attr())["b"].set_i(2);
  (*node.mutable_attr())["a"] = node.attr().at("b");
  EXPECT(node.mutable_attr()->insert({"c", node.attr().at("a")}).second);
  EXPECT(!node.mutable_attr()->insert({"c", tf::AttrValue::New()}).second);
  for (auto& [key, value] : *node.mutable_attr()) value.set_i(value.i() * key[0]);
  std::string listed;
  for (const auto& [key, value] : node.attr()) listed += key + std::to_string(value.i());
  EXPECT(listed == "a194b196c198" && node.attr_size() == 3);
  auto found = node.attr().find("b");
  EXPECT(found != node.attr().end() && found->second.i() == 196 && (++found)->first == "c");
  EXPECT(node.attr().find("z") == node.attr().end() && node.attr().count("z") == 0);
  EXPECT_THROWS(TFN_BAD_KEY, "no key \"z\"", node.attr().at("z"));
  EXPECT_THROWS(TFN_BAD_KEY, "end", *node.attr().find("z"));
  auto attrs = node.mutable_attr();
  for (auto next = attrs.begin(); next != attrs.end();)
    next = next->first != "b" ? attrs.erase(next) : ++next;
  *attrs = node.attr();
  EXPECT(node.ShortDebugString() == "attr { key: \"b\" value { i: 196 } }");

  auto config = tf::ConfigProto::New();
  const std::map<std::string, int> counts = {{"CPU", 1}};
  config.mutable_device_count()->insert(counts.begin(), counts.end());
  (*config.mutable_device_count())["GPU"] += 2;
  EXPECT(config.device_count().at("CPU") == 1 && config.device_count().at("GPU") == 2);
  auto device = tf::DeviceStepStats::New();
  (*device.mutable_thread_names())[4000000000U] = "last";
  (*device.mutable_thread_names())[1] = "first";
  EXPECT(device.thread_names().begin()->second == "first");
  EXPECT_THROWS(TFN_OVERFLOW, "-1", (*device.mutable_thread_names())[-1]);
}

void Pointers() {
  auto graph = GraphOf({"a"});
  auto same = graph;
  auto copy = graph.Clone();
  same.add_node();
  EXPECT(graph == same && graph.node_size() == 2 && copy.node_size() == 1);
  graph.Swap(&copy);
  graph.Swap(copy);
  graph.MergeFrom(copy);
  EXPECT(graph.node_size() == 3);
  const auto first = graph.node(0);
  graph.clear_node();
  EXPECT_THROWS(TFN_STALE, "GraphDef.clear_node() ended it", first.name());
  EXPECT_THROWS(TFN_BAD_HANDLE, "null", Ptr<tf::GraphDef>().add_node());
  const auto unset = graph.versions();
  EXPECT_THROWS(TFN_READ_ONLY, "const", tf::VersionDef::Share(unset.get()).set_producer(1));
  EXPECT_THROWS(TFN_BAD_TYPE, "expected tensorflow.NodeDef", tf::NodeDef::Share(graph.get()));

  EXPECT(graph.release_versions() == nullptr);
  auto versions = graph.mutable_versions();
  EXPECT(graph.release_versions() == versions && !graph.has_versions());
  copy.set_allocated_versions(versions);
  versions->set_producer(9);
  EXPECT(copy.versions().producer() == 9);
  EXPECT_THROWS(TFN_BAD_OWNERSHIP, "release it first", graph.set_allocated_versions(versions));

  tfnative::Arena arena;
  auto held = tf::GraphDef::New(arena);
  held.CopyFrom(copy);
  auto beside = tf::GraphDef::New(&arena);
  beside.unsafe_arena_set_allocated_versions(held.unsafe_arena_release_versions());
  EXPECT(beside.versions().producer() == 9 && held.GetArena() && !graph.GetArena());
  EXPECT_THROWS(TFN_BAD_OWNERSHIP, "one arena", held.UnsafeArenaSwap(&graph));
  EXPECT(arena.SpaceUsed() > 0 && arena.Reset() > 0);
  EXPECT_THROWS(TFN_STALE, "Reset()", held.node_size());
}

void Bytes() {
  auto node = tf::NodeDef::Parse("\n\1a");
  std::string bytes = "x";
  EXPECT(node.AppendToString(&bytes) && bytes == "x\n\1a" &&
         !node.SerializeToArray(bytes.data(), 2));
  EXPECT(!node.ParseFromString("\n\5a") && node.name() == "a" && node.MergeFromString("\x12\1b") &&
         node.ByteSizeLong() == 6);
  EXPECT_THROWS(TFN_DECODE_FAILED, "truncated", tf::NodeDef::Parse("\n\5a"));
  auto any = tf::google::protobuf::Any::New();
  auto unpacked = tf::NodeDef::New();
  auto other = tf::serving::PredictRequest::New();
  EXPECT(any.PackFrom(node) && any.type_url() == "type.googleapis.com/tensorflow.NodeDef" &&
         any.Is<tf::NodeDef>());
  EXPECT(any.UnpackTo(&unpacked) && unpacked.Equals(node) && !any.UnpackTo(other));
}

}  // namespace

int main() {
  const tfnative::testing::NoLeaks guard;
  for (auto* check : {MistakesDoNotCompile, Scalars, EnumsAndOneofs, Strings, RepeatedNumbers,
                      RepeatedMessages, Maps, Pointers, Bytes})
    check();
  EXPECT(tfn_live_objects() == 0);
}
