// A stage with no bug, and others with one planted in each. Each gives the sum of a tensor.
#include <numeric>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>
#include <vector>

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

extern "C" float forgets_to_move(tfn_handle handle) {
  auto tensor = tf::RunCallableResponse::Share(handle).mutable_fetch(0);
  std::vector<float> ones(100, 1);
  tensor->SetTensor({100}, ones);  // move
  return sound(handle);
}

extern "C" float overruns(tfn_handle handle) {
  auto tensor = tf::RunCallableResponse::Share(handle).add_fetch();
  const auto values = tensor->AllocateTensor<float>({64});    // overrun's span
  for (size_t i = 0; i <= values.size(); ++i) values[i] = 1;  // overrun
  return sound(handle);
}

// The span ends with its block, and a copy of the message shares the payload from then on.
extern "C" float writes_late(tfn_handle handle) {
  auto tensor = tf::RunCallableResponse::Share(handle).mutable_fetch(0);
  float* first = nullptr;
  {
    const auto values = tensor->AsMutableSpan<float>();  // ended span
    first = values.data();
  }
  *first = 1;  // late write
  return sound(handle);
}

extern "C" float casts_const_away(tfn_handle handle) {
  const auto response = tf::RunCallableResponse::Share(handle);
  const auto values = response.fetch(0).AsSpan<float>();  // const span
  const_cast<float&>(values[0]) = 1;                      // const write
  return Sum(values.data(), values.size());
}

extern "C" float releases_twice(tfn_handle handle) {
  const tfn_handle ours = tfn_share(handle, 0);
  const float sum = sound(ours);
  tfn_release(ours);  // first release
  tfn_release(ours);  // second release
  return sum;
}

extern "C" float releases_the_callers(tfn_handle handle) {
  const float sum = sound(handle);
  tfn_release(handle);  // not ours
  return sum;
}
