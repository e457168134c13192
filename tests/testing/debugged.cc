// Messages in each state, for gdb to print. Stop() is where it looks.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <tfnative/typed/tensorflow/core/framework/graph.hpp>
#include <thread>

namespace tf = tfnative::tf;

std::atomic<int64_t> ticks{0};

void Stop(const tf::NodeDef& argument, tfn_handle number) { (void)argument, (void)number; }

int main() {
  std::atomic<bool> is_ticking{true};
  std::thread ticker([&] {
    for (; is_ticking; usleep(100)) ++ticks;
  });
  auto node = tf::NodeDef::FromText(R"(name: "a\033[2J" attr { key: "n" value { i: 1 } })");
  const tf::NodeDef& reference = node;
  const tf::NodeDef* pointer = &reference;
  const tf::NodeDef unset;
  const tf::NodeDef value = reference;
  const auto untyped = tfnative::Message::FromText("tensorflow.VersionDef", "producer: 7");
  const tfnative::Message null;
  const tfnative::Arena arena;
  auto graph = tf::GraphDef::New();
  const auto stale = graph.add_node();
  const tf::NodeDef& ended = *stale;
  graph.clear_node();
  const tfn_handle released = tfn_arena_new();
  tfn_release(released);
  auto large = tf::TensorProto::New();
  large.AllocateTensor<float>({1'000'000});
  for (int i = 0; i < 5000; ++i) graph.add_node()->set_name("one of many");
  const int64_t live = tfn_live_objects();
  Stop(*pointer, untyped.get());
  node.set_name(std::string(1000, 'b'));  // gdb stops in this call's malloc
  std::free(std::malloc(64 << 20));       // and in this one's mmap, with the allocator locked
  // gdb can lose the exit status of a process that ends while another of its threads runs.
  is_ticking = false;
  ticker.join();
  std::printf("the program ends with %d more objects\n",
              static_cast<int>(tfn_live_objects() - live));
}
