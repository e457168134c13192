// Usage: threads threads|processes COUNT WORKERS. Each builds its share of COUNT messages.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <tfnative/tfnative.hpp>
#include <thread>
#include <vector>

namespace {

// Prints the size of all that it built.
void Build(int count) {
  size_t bytes = 0;
  for (int i = 0; i < count; ++i) {
    auto stats = tfnative::Message::New("tensorflow.StepStats");
    auto device = stats.AddChild("dev_stats");
    for (int64_t index = 0; index < 20; ++index) {
      auto node = device.AddChild("node_stats");
      node.Set("node_name", "dense/MatMul");
      node.Set("all_start_micros", index);
    }
    bytes += stats.Serialize().size();
  }
  dprintf(STDOUT_FILENO, "%zu\n", bytes);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const int workers = std::stoi(arguments[3]);
  const int share = std::stoi(arguments[2]) / workers;
  std::vector<std::thread> threads;
  for (int i = 0; i < workers; ++i) {
    if (std::string(arguments[1]) == "threads") {
      threads.emplace_back(Build, share);
    } else if (fork() == 0) {
      std::thread(Build, share).join();  // on a thread too, so that malloc does the same work
      return 0;
    }
  }
  for (std::thread& thread : threads) thread.join();
  while (wait(nullptr) > 0) {
  }
}
