// Each allocation of each call on values is refused in turn. The call must throw and leave the
// graph as it was, or end it where the manual allows that, and the program must go on.
#include <algorithm>
#include <cstdlib>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>

#include "check.h"

namespace {

long allowed = -1;

void* Allocate(size_t size) noexcept {
  if (allowed == 0) return nullptr;
  if (allowed > 0) --allowed;
  return std::malloc(size);
}

constexpr const char* kLong = "a name that is too long to be stored inline";

tf::GraphDef Sample() {
  tf::GraphDef built, parsed;
  for (const char* name : {"c", kLong, "b"}) {
    tf::NodeDef* node = built.add_node();
    node->set_name(name);
    node->add_input(kLong);
    for (int i = 0; i < (*name == 'c' ? 10 : 2); ++i)
      (*node->mutable_attr())[kLong + std::to_string(i)].mutable_shape()->add_dim();
  }
  built.mutable_versions()->add_bad_consumers(1);
  parsed.ParseFromString(built.SerializeAsString());
  return parsed;
}

int Walk(const tf::GraphDef& graph) {
  int count = graph.versions().bad_consumers_size();
  for (const tf::NodeDef& node : graph.node()) {
    for (const auto& [key, value] : node.attr()) count += value.shape().dim_size();
  }
  return count;
}

enum Outcome { kUnchanged, kUsable, kMayEnd };

template <class Call>
void Sweep(Outcome outcome, const Call& call) {
  const tf::GraphDef expected = Sample();
  for (const bool is_walked : {false, true}) {
    for (long limit = 0;; ++limit) {
      tf::GraphDef graph = Sample(), other = Sample();
      if (is_walked) EXPECT(Walk(graph) == Walk(other));
      EXPECT(limit < 2000);
      allowed = limit;
      try {
        call(graph, other);
        allowed = -1;
        break;
      } catch (const tfnative::Error& error) {
        allowed = -1;
        // A move constructor cannot throw, so the next use of its result does.
        EXPECT(error.status() == TFN_NO_MEMORY ||
               (outcome != kUnchanged && error.status() == TFN_STALE));
      } catch (const std::bad_alloc&) {
        allowed = -1;
      }
      if (outcome == kMayEnd && tfn_ownership(graph.get()) == TFN_ENDED) continue;
      EXPECT(Walk(graph) >= 0 && Walk(other) >= 0);
      if (outcome == kUnchanged) EXPECT(graph.Equals(expected) && other.Equals(expected));
    }
  }
}

}  // namespace

void* operator new(size_t size, const std::nothrow_t&) noexcept { return Allocate(size); }
void* operator new(size_t size) {
  if (void* block = Allocate(size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
void operator delete(void* block, const std::nothrow_t&) noexcept { std::free(block); }

#define SWEEP(outcome, ...)                                                                        \
  Sweep(outcome, [&]([[maybe_unused]] tf::GraphDef& graph, [[maybe_unused]] tf::GraphDef& other) { \
    __VA_ARGS__;                                                                                   \
  })

int main() {
  tfnative::Arena arena;
  const auto by_name = [](const auto& a, const auto& b) { return a.name() < b.name(); };
  // What a type's first use builds cannot be refused.
  EXPECT(Walk(Sample()) == 15 && tf::protobuf::RepeatedPtrField<tf::NodeDef>().empty());
  SWEEP(kUnchanged, Walk(graph));
  SWEEP(kUnchanged, const tf::GraphDef copy = graph);
  SWEEP(kUnchanged, graph.node(1).attr().begin()->second.shape().ByteSizeLong());
  SWEEP(kUnchanged, graph.Swap(&other));
  SWEEP(kUnchanged, graph.mutable_node()->Swap(other.mutable_node()));
  SWEEP(kUnchanged,
        graph.mutable_node(0)->mutable_attr()->swap(*other.mutable_node(1)->mutable_attr()));
  SWEEP(kMayEnd, *graph.mutable_node() = other.node());
  SWEEP(kUnchanged, const auto attrs = graph.node(0).attr());
  SWEEP(kUnchanged, graph.mutable_node()->DeleteSubrange(1, 1));
  SWEEP(kUnchanged, graph.mutable_node()->SwapElements(0, 1));
  SWEEP(kUnchanged, delete graph.mutable_node()->ReleaseLast());
  SWEEP(kUnchanged, delete graph.release_versions());
  SWEEP(kUnchanged, graph.clear_node());
  SWEEP(kUnchanged, graph.mutable_node(0)->mutable_attr()->erase(std::string(kLong) + "1"));
  SWEEP(kUnchanged, graph.mutable_versions()->mutable_bad_consumers()->Resize(100, 1));
  SWEEP(kUnchanged, graph.mutable_node(0)->mutable_device());
  SWEEP(kUsable, (*graph.mutable_node(1)->mutable_attr())[kLong].set_i(1));
  SWEEP(kUsable, graph.add_node()->add_input()->assign(kLong));
  SWEEP(kUsable, std::unique_ptr<tf::NodeDef> last(other.mutable_node()->ReleaseLast());
        graph.mutable_node()->AddAllocated(last.get()); (void)last.release());
  SWEEP(kUsable, std::sort(graph.mutable_node()->begin(), graph.mutable_node()->end(), by_name));
  SWEEP(kUsable, tf::GraphDef moved = std::move(graph); graph = std::move(moved));
  SWEEP(kMayEnd, graph = other);
  SWEEP(kMayEnd, graph.ParseFromString(other.SerializeAsString()));
  SWEEP(kUnchanged, std::string bytes = kLong; graph.AppendToString(&bytes));
  SWEEP(kUnchanged, delete graph.mutable_node(0)->mutable_input()->ReleaseLast());
  SWEEP(kUnchanged, delete graph.mutable_node(0)->release_name());
  SWEEP(kUnchanged, graph.mutable_node(0)->set_allocated_name(new std::string(kLong)));
  SWEEP(kUnchanged, graph.mutable_node(0)->mutable_input()->AddAllocated(new std::string(kLong)));
}
