// A C++ stage for Python to call: it reads a response's last tensor and appends a scaled one.
#include <string>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>
#include <vector>

// Where this side found things, for Python to compare with its own addresses.
struct Addresses {
  uintptr_t response;
  const void* input;
  const void* output;
};

// Returns null, or why it failed.
extern "C" const char* append_scaled(tfn_handle handle, float factor, Addresses* addresses) try {
  tfnative::CheckAbi();
  auto response = tfnative::tf::RunCallableResponse::Share(handle);
  const auto input = response.fetch(response.fetch_size() - 1).AsSpan<float>();

  std::vector<float> output(input.begin(), input.end());
  for (float& value : output) value *= factor;
  *addresses = {response.Untyped().address(), input.data(), output.data()};
  response.add_fetch()->SetTensor(input.shape(), std::move(output));
  return nullptr;
} catch (const std::exception& error) {
  thread_local std::string failure;
  failure = error.what();
  return failure.c_str();
}
