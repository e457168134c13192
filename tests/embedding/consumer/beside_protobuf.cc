// The bundled build in a program that has another libprotobuf, and the same messages in it.
#include <cstring>
#include <tfnative/tfnative.hpp>

#include "check.h"
#include "tensorflow/core/framework/node_def.pb.h"

int main() {
  tensorflow::NodeDef theirs;
  theirs.set_name("add");
  const auto ours = tfnative::Message::Parse("tensorflow.NodeDef", theirs.SerializeAsString());
  EXPECT(ours.Get<std::string>("name") == "add");

  const int32_t type = tfnative::TypeId("tensorflow.NodeDef");
  EXPECT(tfn_uses_host_protobuf() == 0);
  EXPECT(tfn_borrow(type, &theirs, 0, nullptr, nullptr) == TFN_BAD_TYPE);
  EXPECT(tfn_adopt(type, &theirs) == TFN_BAD_TYPE);
  EXPECT(std::strstr(tfn_error_message(), "TFNATIVE_HOST_PROTOBUF") != nullptr);
  tfn_status status = TFN_OK;
  try {
    const tfnative::Lent<tensorflow::NodeDef> lent(ours.get());
  } catch (const tfnative::Error& error) {
    status = error.status();
  }
  EXPECT(status == TFN_BAD_TYPE);
}
