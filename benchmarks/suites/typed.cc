// The same work on TensorFlow's generated classes, or with OURS on tfnative's.
#include <cstdint>
#include <string>

#ifdef OURS
#include <tfnative/typed/tensorflow/core/framework/step_stats.hpp>
namespace tf = tfnative::tf;
#define NEW(Class) Class::New()
#else
#include "tensorflow/core/framework/step_stats.pb.h"
namespace tf = tensorflow;
#define NEW(Class) Class()
#endif

// So that the compiler does every read and write.
#define FORGET(object) asm volatile("" : : "r"(&(object)) : "memory")

extern "C" int64_t build(int count) {
  const std::string name = "sequential/dense/MatMul";
  int64_t total = 0;
  for (int i = 0; i < count; ++i) {
    auto stats = NEW(tf::StepStats);
    auto device = stats.add_dev_stats();
    device->set_device("/device:CPU:0");
    for (int64_t index = 0; index < 20; ++index) {
      auto node = device->add_node_stats();
      node->set_node_name(name);
      node->set_all_start_micros(index);
      node->set_op_end_rel_micros(2 * index);
      node->set_all_end_rel_micros(3 * index);
    }
    FORGET(stats);
    total += i > 0 ? device->node_stats_size() : static_cast<int64_t>(stats.ByteSizeLong());
  }
  return total;
}

template <class Work>
int64_t Repeat(int count, Work work) {
  auto node = NEW(tf::NodeExecStats);
  node.set_all_start_micros(1);
  int64_t total = 0;
  for (int i = 0; i < count; ++i) {
    total += work(node, i);
    FORGET(node);
  }
  return total + node.all_start_micros();
}

extern "C" int64_t get(int count) {
  return Repeat(count, [](auto& node, int) { return node.all_start_micros(); });
}

extern "C" int64_t set(int count) {
  return Repeat(count, [](auto& node, int i) { return node.set_all_start_micros(i), 0; });
}

#ifdef OURS
extern "C" int64_t get_by_name(int count) {
  return Repeat(count, [named = tfnative::Message()](tf::NodeExecStats& node, int) mutable {
    if (!named) named = node.Untyped();
    return named.Get<int64_t>("all_start_micros");
  });
}

extern "C" int64_t set_by_name(int count) {
  return Repeat(count, [named = tfnative::Message()](tf::NodeExecStats& node, int i) mutable {
    if (!named) named = node.Untyped();
    return named.Set("all_start_micros", i), 0;
  });
}
#endif
