// What a host may do to a message, for checks.py to call.
#include <google/protobuf/text_format.h>

#include <cstring>
#include <tfnative/tfnative.hpp>

#include "tensorflow/core/framework/node_def.pb.h"
#include "tensorflow/core/protobuf/master.pb.h"

namespace proto = google::protobuf;
using tensorflow::NodeDef;
using tensorflow::RunCallableResponse;

namespace {

template <class Body>
int StatusOf(Body body) try {
  body();
  return TFN_OK;
} catch (const tfnative::Error& error) {
  return error.status();
}

}  // namespace

extern "C" {

proto::Arena* new_arena() { return new proto::Arena; }
void delete_arena(proto::Arena* arena) { delete arena; }
void delete_message(proto::Message* message) { delete message; }

RunCallableResponse* new_response(proto::Arena* arena, size_t size) {
  auto* response = proto::Arena::Create<RunCallableResponse>(arena);
  tensorflow::TensorProto* tensor = response->add_fetch();
  tensor->set_dtype(tensorflow::DT_UINT8);
  tensor->mutable_tensor_shape()->add_dim()->set_size(static_cast<int64_t>(size));
  tensor->set_tensor_content(std::string(size, 7));
  return response;
}

const char* content_of(const RunCallableResponse* response) {
  return response->fetch(0).tensor_content().data();
}

void overwrite_content(RunCallableResponse* response) {
  std::string* content = response->mutable_fetch(0)->mutable_tensor_content();
  std::memset(content->data(), 0xee, content->size());
}

// On an arena, this leaves a heap child that the arena owns.
void give_heap_metadata(RunCallableResponse* response) {
  auto* metadata = new tensorflow::RunMetadata;
  metadata->mutable_step_stats()->add_dev_stats()->set_device("cpu");
  response->set_allocated_metadata(metadata);
}

bool merge_text(proto::Message* message, const char* text) {
  return proto::TextFormat::MergeFromString(text, message);
}

// Reads through reflection's entries, which are a second copy of the map.
int64_t first_attr_by_reflection(const NodeDef* node) {
  const proto::Message& entry = node->GetReflection()->GetRepeatedMessage(
      *node, node->GetDescriptor()->FindFieldByName("attr"), 0);
  const proto::Message& value =
      entry.GetReflection()->GetMessage(entry, entry.GetDescriptor()->map_value());
  return static_cast<const tensorflow::AttrValue&>(value).i();
}

int rename_by_lent(tfn_handle node) {
  return StatusOf([&] { tfnative::Lent<NodeDef>(node)->set_name("from C++"); });
}

int name_size_by_const_lent(tfn_handle node) {
  return static_cast<int>(tfnative::Lent<const NodeDef>(node)->name().size());
}

int delete_by_disown(tfn_handle node) {
  return StatusOf([&] { tfnative::Disown<NodeDef>(node); });
}

tfn_handle adopted_node() { return tfnative::Adopt(std::make_unique<NodeDef>()).release(); }

std::weak_ptr<const RunCallableResponse> shared;

tfn_handle shared_response(size_t size) {
  const std::shared_ptr<const RunCallableResponse> response(new_response(nullptr, size));
  shared = response;
  return tfnative::Borrow(response).release();
}

const RunCallableResponse* shared_response_if_alive() { return shared.lock().get(); }
}
