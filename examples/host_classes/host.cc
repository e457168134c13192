// A host that works on its own generated classes, and shares the very objects with Python.
#include <tfnative/tfnative.hpp>
#include <vector>

#include "tensorflow/core/protobuf/master.pb.h"

using tensorflow::RunCallableResponse;

// Knows nothing of tfnative. Returns the address of the new tensor's bytes.
extern "C" const char* add_ones(RunCallableResponse* response, int count) {
  const std::vector<float> ones(count, 1);
  tensorflow::TensorProto* tensor = response->add_fetch();
  tensor->set_dtype(tensorflow::DT_FLOAT);
  tensor->mutable_tensor_shape()->add_dim()->set_size(count);
  tensor->set_tensor_content(ones.data(), ones.size() * sizeof(float));
  return tensor->tensor_content().data();
}

extern "C" RunCallableResponse* new_response() { return new RunCallableResponse; }
extern "C" void delete_response(RunCallableResponse* response) { delete response; }

// Lends a message on the host's arena to a stage. Returns how many tensors it has afterwards.
extern "C" int serve(void (*stage)(tfn_handle response, const char* first_bytes)) {
  google::protobuf::Arena arena;
  auto* response = google::protobuf::Arena::Create<RunCallableResponse>(&arena);
  const char* first_bytes = add_ones(response, 1000);
  {
    const tfnative::Loan loan(response);
    stage(loan.message().get(), first_bytes);
  }
  return response->fetch_size();
}
