#include <algorithm>
#include <limits>
#include <numeric>
#include <tfnative/pybind11.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>

namespace tf = tfnative::tf;

// Changes the caller's own message.
void Scale(tf::RunCallableResponse& response, float factor) {
  for (auto& tensor : *response.mutable_fetch()) {
    for (float& value : tensor.AsMutableSpan<float>()) value *= factor;
  }
}

// A const parameter also takes a const message, or a _pb2 one.
float Largest(const tf::TensorProto& tensor) {
  float largest = -std::numeric_limits<float>::infinity();
  for (const float value : tensor.AsSpan<float>()) largest = std::max(largest, value);
  return largest;
}

tf::TensorProto Ramp(int64_t size) {
  tf::TensorProto tensor;
  const auto values = tensor.AllocateTensor<float>({size});
  std::iota(values.begin(), values.end(), 0);
  return tensor;
}

PYBIND11_MODULE(_native, module) {
  module.def("scale", Scale, pybind11::call_guard<pybind11::gil_scoped_release>());
  module.def("largest", Largest);
  module.def("ramp", Ramp);
}
