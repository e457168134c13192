// A warm loop over one tensor, on TensorFlow's generated class, or with OURS on tfnative's.
#include <cstdint>
#include <cstring>
#include <vector>

#ifdef OURS
#include <tfnative/typed/tensorflow/core/framework/tensor.hpp>
#else
#include "tensorflow/core/framework/tensor.pb.h"
#endif

// Gives a sum of the first elements, and of the last serialized bytes.
extern "C" int64_t refill(int rounds, int columns) {
  std::vector<float> values(2 * columns, 1.1F);
  std::vector<char> buffer(values.size() * sizeof(float) + 100);
#ifdef OURS
  auto tensor = tfnative::tf::TensorProto::New();
#else
  tensorflow::TensorProto tensor;
#endif
  int64_t total = 0;
  for (int round = 0; round < rounds; ++round) {
    values[0] = static_cast<float>(round);
#ifdef OURS
    tensor.SetTensor({2, columns}, values.data(), values.size());
    const float first = tensor.AsSpan<float>()[0];
#else
    tensor.set_dtype(tensorflow::DT_FLOAT);
    auto* shape = tensor.mutable_tensor_shape();
    shape->Clear();
    for (const int size : {2, columns}) shape->add_dim()->set_size(size);
    tensor.mutable_tensor_content()->assign(reinterpret_cast<const char*>(values.data()),
                                            values.size() * sizeof(float));
    float first = 0;
    std::memcpy(&first, tensor.tensor_content().data(), sizeof first);
#endif
    if (!tensor.SerializeToArray(buffer.data(), static_cast<int>(buffer.size()))) return -1;
    total += static_cast<int64_t>(first) + buffer[values.size() * sizeof(float)];
  }
  return total;
}
