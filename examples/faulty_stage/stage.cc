// A stage with three planted bugs, and one without any. Each gives the sum of the first tensor.
#include <numeric>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>

namespace tf = tfnative::tf;

namespace {

const float* remembered = nullptr;
size_t remembered_size = 0;

float Sum(const float* values, size_t size) { return std::accumulate(values, values + size, 0.0F); }

}  // namespace

extern "C" float sound(tfn_handle handle) {
  const auto values = tf::RunCallableResponse::Share(handle).fetch(0).AsSpan<float>();
  return Sum(values.data(), values.size());
}

extern "C" float leaks(tfn_handle handle) {
  const tfn_handle ours = tfn_share(handle, 0);  // leak
  return sound(ours);
}

extern "C" float copies(tfn_handle handle) {
  const auto response = tf::RunCallableResponse::Share(handle);
  const std::string bytes = response.fetch(0).tensor_content();  // copy
  return Sum(reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float));
}

// It keeps a pointer from its first call, but not the span that makes the pointer valid.
extern "C" float remembers(tfn_handle handle) {
  if (remembered == nullptr) {
    const auto values = tf::RunCallableResponse::Share(handle).fetch(0).AsSpan<float>();
    remembered = values.data();
    remembered_size = values.size();
  }
  float sum = 0;
  for (size_t i = 0; i < remembered_size; ++i) sum += remembered[i];  // read
  return sum;
}
