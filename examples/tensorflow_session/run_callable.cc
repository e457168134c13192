// Runs a graph with TensorFlow's C API, on a RunCallableRequest's own bytes, and writes the
// RunCallableResponse from TensorFlow's own buffers.
// Usage: run_callable GRAPH.pb CALLABLE_OPTIONS.pb REQUEST.pb > RESPONSE.pb
#include <tensorflow/c/c_api.h>
#include <unistd.h>

#include <iostream>
#include <memory>
#include <string>
#include <tfnative/testing.hpp>
#include <tfnative/typed/tensorflow/core/protobuf/master.hpp>
#include <vector>

namespace {

namespace tf = tfnative::tf;

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

class Status {
 public:
  TF_Status* get() const { return status_.get(); }
  void Check() const {
    if (TF_GetCode(get()) != TF_OK) throw std::runtime_error(TF_Message(get()));
  }

 private:
  Owned<TF_Status> status_{TF_NewStatus(), TF_DeleteStatus};
};

// TensorFlow holds the elements until it has done with them. It needs them aligned to 64 bytes.
Owned<TF_Tensor> Lend(const tf::TensorProto& proto) {
  if (proto.dtype() == tf::DT_STRING) throw std::invalid_argument("only numbers can be fed");
  auto* elements = new tfnative::Tensor(proto.GetTensor(TFN_ALIGNED_64));
  const auto release = [](void*, size_t, void* held) {
    delete static_cast<tfnative::Tensor*>(held);
  };
  const std::vector<int64_t> dims = elements->dims();  // `release` may run at once
  return {TF_NewTensor(static_cast<TF_DataType>(elements->dtype()), dims.data(),
                       static_cast<int>(dims.size()), const_cast<char*>(elements->bytes().data()),
                       elements->bytes().size(), release, elements),
          TF_DeleteTensor};
}

// The response holds TensorFlow's buffer from here on.
void AddFetch(const std::shared_ptr<TF_Tensor>& tensor, tf::RunCallableResponse& response) {
  std::vector<int64_t> shape;
  for (int axis = 0; axis < TF_NumDims(tensor.get()); ++axis)
    shape.push_back(TF_Dim(tensor.get(), axis));
  const void* data = TF_TensorData(tensor.get());
  response.add_fetch()->SetTensor(TF_TensorType(tensor.get()), shape, data,
                                  TF_TensorByteSize(tensor.get()), tensor);
}

class Callable {
 public:
  Callable(const tf::GraphDef& graph, const tf::CallableOptions& options) {
    const std::string bytes = graph.SerializeAsString();
    const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
    const Owned<TF_ImportGraphDefOptions> how(TF_NewImportGraphDefOptions(),
                                              TF_DeleteImportGraphDefOptions);
    TF_GraphImportGraphDef(graph_.get(), &buffer, how.get(), status_.get());
    status_.Check();
    for (const auto& name : options.feed()) feeds_.push_back(Find(name));
    for (const auto& name : options.fetch()) fetches_.push_back(Find(name));
    const Owned<TF_SessionOptions> defaults(TF_NewSessionOptions(), TF_DeleteSessionOptions);
    session_.reset(TF_NewSession(graph_.get(), defaults.get(), status_.get()));
    status_.Check();
  }

  void Run(const tf::RunCallableRequest& request, tf::RunCallableResponse& response) const {
    if (static_cast<size_t>(request.feed_size()) != feeds_.size())
      throw std::invalid_argument("the request needs " + std::to_string(feeds_.size()) + " feeds");
    std::vector<Owned<TF_Tensor>> lent;
    std::vector<TF_Tensor*> inputs, outputs(fetches_.size());
    for (const auto& feed : request.feed()) inputs.push_back(lent.emplace_back(Lend(feed)).get());
    TF_SessionRun(session_.get(), nullptr, feeds_.data(), inputs.data(), request.feed_size(),
                  fetches_.data(), outputs.data(), static_cast<int>(outputs.size()), nullptr, 0,
                  nullptr, status_.get());
    status_.Check();
    std::vector<std::shared_ptr<TF_Tensor>> results;
    for (TF_Tensor* output : outputs) results.emplace_back(output, TF_DeleteTensor);
    for (const auto& result : results) AddFetch(result, response);
  }

 private:
  // "name" or "name:index"
  TF_Output Find(const std::string& name) const {
    const size_t colon = name.find(':');
    TF_Operation* operation = TF_GraphOperationByName(graph_.get(), name.substr(0, colon).c_str());
    const int index = colon == std::string::npos ? 0 : std::stoi(name.substr(colon + 1));
    if (operation == nullptr || index < 0 || index >= TF_OperationNumOutputs(operation))
      throw std::invalid_argument("the graph has no tensor " + name);
    return {operation, index};
  }

  Status status_;
  Owned<TF_Graph> graph_{TF_NewGraph(), TF_DeleteGraph};
  Owned<TF_Session> session_{nullptr,
                             [](TF_Session* old) { TF_DeleteSession(old, Status().get()); }};
  std::vector<TF_Output> feeds_, fetches_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4)
    throw std::invalid_argument("usage: run_callable GRAPH.pb CALLABLE_OPTIONS.pb REQUEST.pb");
  tfnative::CheckAbi();
  const Callable callable(tf::GraphDef::LoadMapped(argv[1]), tf::CallableOptions::Load(argv[2]));

  // A feed that is not aligned still gets its answer, after a copy that this names.
  const tfnative::testing::NoCopy guard([](const std::string& text) { std::cerr << text << "\n"; });
  auto response = tf::RunCallableResponse::New();
  callable.Run(tf::RunCallableRequest::Load(argv[3]), response);
  response.SerializeChunks(64).WriteTo(STDOUT_FILENO);
} catch (const std::exception& error) {
  std::cerr << "run_callable: " << error.what() << "\n";
  return 1;
}
