// A C++ stage for Python to call: it reads a response's last tensor and appends a scaled one.
#include <string>
#include <tfnative/tfnative.hpp>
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
  const auto response = tfnative::Message::Share(handle, "tensorflow.RunCallableResponse");
  const tfnative::Tensor input = response.Child("fetch", response.Size("fetch") - 1).GetTensor();

  std::vector<float> output(input.data<float>(), input.data<float>() + input.size());
  for (float& value : output) value *= factor;
  *addresses = {response.address(), input.data<float>(), output.data()};
  response.AddChild("fetch").SetTensor(input.dims(), std::move(output));
  return nullptr;
} catch (const std::exception& error) {
  thread_local std::string failure;
  failure = error.what();
  return failure.c_str();
}
