// A library that is linked to TensorFlow, and not to tfnative.
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/framework/tensor.pb.h"

// Fills the proto with 0, 1, 2 and so on, and returns the address of its bytes.
extern "C" const char* fill(tensorflow::TensorProto* proto, int rows, int columns) {
  tensorflow::Tensor tensor(tensorflow::DT_FLOAT, tensorflow::TensorShape({rows, columns}));
  auto values = tensor.flat<float>();
  for (int i = 0; i < values.size(); ++i) values(i) = static_cast<float>(i);
  tensor.AsProtoTensorContent(proto);
  return proto->tensor_content().data();
}

// The last element as TensorFlow decodes it, or -1 if it refuses the proto.
extern "C" float last_value(const tensorflow::TensorProto* proto) {
  tensorflow::Tensor tensor;
  if (!tensor.FromProto(*proto) || tensor.NumElements() == 0) return -1;
  return tensor.flat<float>()(tensor.NumElements() - 1);
}
