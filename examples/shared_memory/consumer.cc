// Counts the values of each frame that Python puts in shared memory, and answers in the same slot.
// Usage: consumer NAME SIZE. A line on standard input says that a frame is there.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <string>
#include <system_error>
#include <tfnative/tfnative.hpp>

namespace {

std::shared_ptr<void> MapSharedMemory(const std::string& name, size_t size) {
  const int file = shm_open(name.c_str(), O_RDWR, 0);
  if (file < 0) throw std::system_error(errno, std::generic_category(), name);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int failure = errno;
  close(file);
  if (data == MAP_FAILED) throw std::system_error(failure, std::generic_category(), name);
  return {data, [size](void* mapped) { munmap(mapped, size); }};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: consumer NAME SIZE");
  tfnative::CheckAbi();
  const size_t size = std::stoul(argv[2]);
  const std::shared_ptr<void> memory = MapSharedMemory(std::string("/") + argv[1], size);
  const auto slot = tfnative::Message::ParseWritable("tensorflow.RunCallableResponse", memory.get(),
                                                     size, memory);
  const tfnative::Tensor frame = slot.Child("fetch", 0).GetTensor(TFN_NEVER_COPY);
  const tfnative::Tensor histogram = slot.MutableChild("fetch", 1).GetTensor(TFN_WRITABLE);
  if (histogram.size() != 256) throw std::invalid_argument("the histogram needs 256 counts");

  for (std::string line; std::getline(std::cin, line);) {
    int64_t* counts = histogram.mutable_data<int64_t>();
    std::fill_n(counts, histogram.size(), 0);
    std::for_each_n(frame.data<uint8_t>(), frame.size(), [&](uint8_t value) { ++counts[value]; });
    std::cout << tfn_read_counter(TFN_COPIED_BYTES) << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "consumer: " << error.what() << "\n";
  return 1;
}
