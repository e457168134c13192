// Values and references, where they meet a Ptr and where they are safer than the generated classes.
// What they share with those is in ../ported.
#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/config.hpp>
#include <thread>
#include <unordered_set>

#include "check.h"

namespace {

using tfnative::Ptr;

const std::string kLong = "a name that is too long to be stored inline";

Ptr<tf::GraphDef> Sample() {
  return tf::GraphDef::FromText(
      "node { name: 'a' attr { key: 'T' value { i: 1 } } }"
      "node { name: 'b' } node { name: 'c' } versions { producer: 1 }");
}

[[maybe_unused]] void ByValue(tf::NodeDef) {}
std::string NameOf(const tf::NodeDef& node) { return node.name(); }
void Rename(tf::NodeDef* node) { node->set_name("renamed"); }

// Each of these shared its message when a class's own name meant a pointer.
void SpellingsThatWouldLoseAChangeDoNotCompile() {
  static_assert(!std::is_constructible_v<tf::NodeDef, Ptr<tf::NodeDef>> &&
                !std::is_convertible_v<Ptr<tf::NodeDef>&, tf::NodeDef> &&
                !std::is_convertible_v<const Ptr<tf::NodeDef>&, tf::NodeDef> &&
                !std::is_assignable_v<tf::NodeDef&, Ptr<tf::NodeDef>> &&
                !std::is_assignable_v<tf::NodeDef&, Ptr<tf::NodeDef>&> &&
                !std::is_convertible_v<tf::NodeDef*, tf::NodeDef> &&
                !std::is_convertible_v<Ptr<const tf::NodeDef>, Ptr<tf::NodeDef>> &&
                !std::is_convertible_v<Ptr<const tf::NodeDef>&, tf::NodeDef*> &&
                !std::is_convertible_v<Ptr<const tf::NodeDef>&, tf::NodeDef&>);
  EXPECT(!COMPILES(tf::NodeDef, x->name()) && !COMPILES(tf::NodeDef, x == x) &&
         !COMPILES(tf::NodeDef, !x) && !COMPILES(tf::NodeDef, x.release()));
  EXPECT(!COMPILES(Ptr<tf::GraphDef>, ByValue(x.add_node())) &&
         COMPILES(Ptr<tf::GraphDef>, ByValue(x.node(0))));
  EXPECT(!COMPILES(Ptr<tf::NodeDef>, x + 1));
  EXPECT(!COMPILES(Ptr<tf::TensorProto>, x.tensor_content().c_str()));
  static_assert(!std::is_copy_constructible_v<
                std::decay_t<decltype(*std::declval<Ptr<tf::NodeDef>>().mutable_name())>>);
}

void PointersAndReferencesMeet() {
  auto graph = Sample();
  EXPECT(NameOf(graph.node(0)) == "a" && NameOf(graph.mutable_node(1)) == "b" &&
         NameOf(tf::NodeDef::FromText("name: 'x'")) == "x");
  Rename(graph.mutable_node(2));
  tf::GraphDef& same = *graph;
  EXPECT(same.node(2).name() == "renamed" && &same.node(0) == &*graph.node(0) &&
         graph.mutable_node(0) == same.mutable_node(0) && Ptr<tf::GraphDef>(&same) == graph);
  tf::GraphDef copy = *graph;
  tf::NodeDef saved = graph.node(0);
  auto& attrs = *graph.mutable_node(0)->mutable_attr();
  attrs["U"] = tf::AttrValue::FromText("i: 2");
  auto value = attrs["T"];
  value.set_i(9);
  EXPECT(graph.node(0).attr().at("T").i() == 1 && graph.node(0).attr_size() == 2 &&
         copy.node(0).attr_size() == 1 && saved.Equals(copy.node(0)));
  *graph = Sample();
  EXPECT(graph.node(2).name() == "c");

  const tf::GraphDef& outlived = Sample();
  EXPECT(NameOf(tf::NodeDef(saved)) == "a");
  EXPECT_THROWS(TFN_STALE, "gone with its last owner", outlived.node(1));
  EXPECT_THROWS(TFN_BAD_OWNERSHIP, "would dangle", Rename(tf::NodeDef::New()));

  Ptr<tf::NodeDef> outliving;
  {
    tf::GraphDef local = copy;
    outliving = local.mutable_node(1);
  }
  EXPECT(outliving.name() == "b");
  EXPECT(tfn_release(copy.get()) == TFN_BAD_OWNERSHIP && tfn_close(copy.get()) < 0);
}

void AConstHandleStaysConst() {
  auto graph = Sample();
  auto shared = tf::GraphDef::Share(Ptr<const tf::GraphDef>::Share(graph.get()).get());
  tf::GraphDef& reference = *shared;
  EXPECT(reference.node(0).attr().at("T").i() == 1);
  EXPECT_THROWS(TFN_READ_ONLY, "const", reference.mutable_node());
  EXPECT_THROWS(TFN_READ_ONLY, "const", const_cast<tf::NodeDef&>(reference.node(0)).Clear());
  const tf::GraphDef moved = std::move(reference);
  EXPECT(moved.Equals(graph) && tfn_flags(moved.get()) == TFN_CONST);
}

void PointersAreKeys() {
  auto graph = Sample();
  std::set<Ptr<tf::NodeDef>> ordered;
  std::unordered_set<Ptr<const tf::NodeDef>> hashed;
  for (const int index : {0, 1, 2, 1}) {
    ordered.insert(graph.mutable_node(index));
    hashed.insert(graph.node(index));
  }
  for (const auto& node : ordered) node->set_op("Set");
  const auto last = graph.mutable_node(2);
  graph.mutable_node()->RemoveLast();
  EXPECT(ordered.size() == 3 && ordered.erase(last) == 1 && hashed.erase(last) == 1 &&
         hashed.count(graph.node(0)) == 1 && graph.node(1).op() == "Set");
  EXPECT(graph.library() == Sample().library() && last != nullptr && !(last < last));
}

void StringsOfAPointerLast() {
  auto node = tf::NodeDef::New();
  node.set_name(kLong);
  node.add_input(kLong);
  const char* name = node.name().c_str();
  const std::string_view input = node.input(0);
  const std::vector<char> letters(node.name().begin(), node.name().end());
  const auto& snapshot = node.name();
  EXPECT(name == (*node).name().data() && input.data() == (*node).input(0).data() &&
         letters.size() == kLong.size());
  node.set_name(node.name().c_str() + 2);
  EXPECT(snapshot == kLong && node.name() == kLong.substr(2));
  auto tensor = tf::TensorProto::New();
  for (const std::string& content : {std::string("short"), std::string(9000, 'x')}) {
    tensor.set_tensor_content(content);
    const char* data = tensor.tensor_content().data();
    EXPECT(std::string(data, content.size()) == content);
  }
}

void EndedReferencesThrow() {
  tf::GraphDef graph = *Sample();
  const tf::NodeDef& first = graph.node(0);
  const auto& attrs = first.attr();
  const tf::AttrValue& value = attrs.at("T");
  tf::NodeDef* last = graph.mutable_node(2);
  graph.mutable_node()->RemoveLast();
  graph.add_node();
  EXPECT_THROWS(TFN_STALE, "ended it", last->set_name("x"));
  graph.clear_node();
  for (int round = 0; round < 50; ++round) graph.add_node()->add_input("x");
  EXPECT_THROWS(TFN_STALE, "GraphDef.clear_node() ended it", first.name());
  EXPECT_THROWS(TFN_STALE, "clear_node()", attrs.begin());
  EXPECT_THROWS(TFN_STALE, "clear_node()", value.i());
  EXPECT_THROWS(TFN_BAD_INDEX, "index 50", graph.node(50));
  EXPECT_THROWS(TFN_BAD_INDEX, "index -1", graph.node(0).input(-1));
  EXPECT_THROWS(TFN_BAD_KEY, "no key \"z\"", graph.node(0).attr().at("z"));
  const tf::NodeDef from_ended = std::move(*last);
  EXPECT_THROWS(TFN_STALE, "moved from", from_ended.name());

  auto closed = Sample();
  const tf::AttrValue& deep = (*closed).node(0).attr().at("T");
  tfn_close(closed.get());
  EXPECT_THROWS(TFN_STALE, "tfn_close() ended it", deep.i());
}

void WritesThroughAddressesAreSeen() {
  tf::AttrValue value;
  auto* numbers = value.mutable_list()->mutable_i();
  numbers->Add(1);
  std::string* text = value.mutable_list()->add_s();
  const size_t before = value.SerializeAsString().size();
  numbers->mutable_data()[0] = -1;
  const tfnative::View view = (*value.mutable_list()).Untyped().ViewOf("s", 0);
  *text = kLong;
  EXPECT(value.SerializeAsString().size() == before + 9 + kLong.size() && view.bytes().empty());
  numbers->Add(numbers->begin(), numbers->end());
  numbers->Assign(numbers->begin() + 1, numbers->end());
  EXPECT(numbers->size() == 1 && numbers->Get(0) == -1);

  tf::GraphDef graph;
  graph.add_node()->mutable_name()->push_back('\xff');
  EXPECT_THROWS(TFN_ENCODE_FAILED, "NodeDef.name: invalid UTF-8", graph.SerializeAsString());
  tf::protobuf::RepeatedPtrField<std::string> bytes;
  bytes.Add("\xff");
  EXPECT_THROWS(TFN_BAD_VALUE, "NodeDef.input", bytes.Swap(graph.mutable_node(0)->mutable_input()));
}

void PayloadsAreSharedUntilWritten() {
  tf::TensorProto tensor;
  tensor.SetTensor({1000}, std::vector<float>(1000, 1));
  tf::TensorProto copy;
  {
    const tfnative::testing::NoCopy guard;
    copy = tensor;
    const tf::TensorProto moved = tf::TensorProto(copy);
    EXPECT(moved.tensor_content().data() == tensor.tensor_content().data() &&
           moved.tensor_content().size() == 4000);
  }
  char* bytes = copy.mutable_tensor_content()->data();
  const tf::TensorProto later = copy;
  std::memset(bytes, 0, 4000);
  EXPECT(copy.AsSpan<float>()[9] == 0 && later.AsSpan<float>()[9] == 1 &&
         tensor.AsSpan<float>()[9] == 1);

  const auto span = tensor.AsMutableSpan<float>();
  const tf::TensorProto taken = std::move(tensor);
  EXPECT(taken.AsSpan<float>()[9] == span[9]);
}

void MovesKeepTheLimitOnDepth() {
  const auto deepest = [](tf::AttrValue* value, int steps) {
    while (steps-- > 0) value = &(*value->mutable_func()->mutable_attr())["k"];
    return value;
  };
  tf::AttrValue first, second;
  tf::AttrValue* bottom = deepest(&first, 30);
  deepest(&second, 30);
  EXPECT_THROWS(TFN_BAD_VALUE, "100", *bottom = std::move(second));
  EXPECT_THROWS(
      TFN_BAD_VALUE, "100",
      bottom->mutable_func()->mutable_attr()->swap(*second.mutable_func()->mutable_attr()));
  EXPECT_THROWS(TFN_BAD_OWNERSHIP, "contains", first.Swap(bottom));
  first = std::move(*deepest(&first, 29));
  EXPECT(first.func().attr().at("k").func().attr().empty());
}

void AMoveTakesChildrenAndLeavesContainersAndHandles() {
  tf::GraphDef first = *Sample(), second;
  const auto& nodes = first.node();
  const tf::NodeDef* node = &nodes[0];
  second = std::move(first);
  EXPECT(nodes.empty() && &second.node(0) == node);
  const tfn_handle handle = second.get();
  tf::GraphDef third = std::move(second);
  std::swap(first, third);
  EXPECT(&nodes[0] == node && second.get() == handle && tfn_byte_size(handle) == 0);
}

void APointerMovesElements() {
  auto graph = Sample(), other = tf::GraphDef::New();
  auto first = graph.mutable_node(0);
  auto last = graph.mutable_node()->ReleaseLast();
  other.mutable_node()->AddAllocated(last);
  other.mutable_node()->AddAllocated(new tf::NodeDef);
  Ptr<tf::NodeDef> taken[2];
  graph.mutable_node()->ExtractSubrange(0, 2, taken);
  EXPECT(taken[0] == first && taken[1].name() == "b" && other.node(0) == last);
  EXPECT_THROWS(TFN_BAD_INDEX, "cannot remove", graph.mutable_node()->ExtractSubrange(0, 1, taken));
  graph.mutable_node()->Swap(other.mutable_node());
  EXPECT(graph.node(0) == last && other.node_size() == 0);

  tfnative::Arena arena;
  auto far = tf::GraphDef::New(arena);
  far.mutable_node()->Swap(graph.mutable_node());
  EXPECT_THROWS(TFN_STALE, "GraphDef.mutable_node()->Swap() ended it", last.name());
  auto floats = tf::TensorProto::New();
  floats.mutable_float_val()->Resize(3, 2);
  floats.mutable_float_val()->mutable_data()[1] = 5;
  std::stringstream stream;
  EXPECT(floats.SerializeToOstream(&stream) && floats.ParseFromIstream(&stream) &&
         floats.float_val().data()[1] == 5 && far.node(0).name() == "c");
}

void MapsGoInOrderAtAnySize() {
  for (const int size : {3, 40}) {
    tf::ConfigProto config;
    auto& counts = *config.mutable_device_count();
    std::map<std::string, int> expected;
    for (int i = 0; i < size; ++i)
      counts[std::to_string(i * 7 % size)] = expected[std::to_string(i * 7 % size)] = i;
    while (!expected.empty()) {
      EXPECT(std::equal(counts.begin(), counts.end(), expected.begin(), expected.end()));
      counts.erase(counts.begin());
      expected.erase(expected.begin());
    }
  }
}

// The generated classes read freed or changing memory in each of these.
void AMessageIsItsOwnInputOrOutput() {
  tf::AttrValue value, inner;
  inner.set_s(kLong);
  value.set_s(inner.SerializeAsString());
  EXPECT(value.ParseFromString(value.s()) && value.s() == kLong);
  EXPECT(value.AppendToString(value.mutable_s()) && value.s() == kLong + inner.SerializeAsString());
  tf::FullTypeDef type;
  type.add_args()->add_args()->set_s("inner");
  *type.mutable_args() = type.args(0).args();
  EXPECT(type.args_size() == 1 && type.args(0).s() == "inner");
  type.mutable_args(0)->add_args();
  *type.mutable_args(0)->mutable_args() = type.args();
  EXPECT(type.args(0).args(0).s() == "inner" && type.args(0).args(0).args(0).args().empty());
}

void ReferencesSeeASwapThroughPointers() {
  auto left = tf::TensorProto::FromText("tensor_content: 'left' string_val: ['a', 'b']");
  auto right = tf::TensorProto::New();
  const auto& content = (*left).tensor_content();
  const auto first = (*left).string_val().begin();
  right.Swap(left);
  EXPECT(content == "left" && &content == &(*right).tensor_content());
  EXPECT_THROWS(TFN_STALE, "has been swapped", (void)*first);
}

void ThreadsReadOneMessage() {
  tf::GraphDef graph;
  graph.ParseFromString(Sample().SerializeAsString());
  const tf::NodeDef unmade;
  std::vector<const void*> seen(4);
  std::vector<std::thread> threads;
  for (const void*& address : seen) {
    threads.emplace_back([&, slot = &address] {
      const tf::AttrValue& value = graph.node(0).attr().begin()->second;
      if (value.ByteSizeLong() == 2 && unmade.input().empty()) *slot = &value;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT(std::count(seen.begin(), seen.end(), &graph.node(0).attr().at("T")) == 4);
}

void ALeakedObjectIsReported() {
  std::string report;
  tf::NodeDef* leaked = nullptr;
  auto graph = Sample();
  {
    const tfnative::testing::NoLeaks guard([&](const std::string& text) { report = text; });
    EXPECT((*graph).node(0).attr().at("T").ByteSizeLong() == 2);
    leaked = (*graph).mutable_node()->ReleaseLast();
  }
  EXPECT(report.rfind("1 native object leaked:\n  NodeDef", 0) == 0);
  delete leaked;
}

}  // namespace

int main() {
  {
    const tfnative::testing::NoLeaks guard([](const std::string& report) {
      // One check releases a value's handle, to see it refused.
      EXPECT(report.find("leaked") == std::string::npos);
    });
    for (auto* check :
         {SpellingsThatWouldLoseAChangeDoNotCompile, PointersAndReferencesMeet,
          AConstHandleStaysConst, PointersAreKeys, StringsOfAPointerLast, EndedReferencesThrow,
          WritesThroughAddressesAreSeen, PayloadsAreSharedUntilWritten, MovesKeepTheLimitOnDepth,
          AMoveTakesChildrenAndLeavesContainersAndHandles, APointerMovesElements,
          MapsGoInOrderAtAnySize, AMessageIsItsOwnInputOrOutput, ReferencesSeeASwapThroughPointers,
          ThreadsReadOneMessage})
      check();
  }
  ALeakedObjectIsReported();
  EXPECT(tfn_live_objects() == 0);
}
