// The RAII header.
#include <tfnative/tfnative.hpp>

#include "check.h"

namespace {

using tfnative::Message;

template <class Body>
tfn_status StatusOf(Body body) try {
  body();
  return TFN_OK;
} catch (const tfnative::Error& error) {
  return error.status();
}

void CheckFields() {
  const tfnative::Arena arena;
  const auto node = Message::New("tensorflow.NodeDef", arena.get());
  node.Set("name", "add");
  EXPECT(node.Serialize() == "\n\3add" && node.ToText() == "name: \"add\"\n");
  EXPECT(Message::Parse("tensorflow.NodeDef", "\n\3sub").Get<std::string>(1) == "sub");

  const std::string long_name(100, 'x');
  node.Add("input", long_name);
  node.Add("input", "b");
  node.Set("input", 1, "c");
  EXPECT(node.Size("input") == 2 && node.Get<std::string>("input", 0) == long_name);
  EXPECT(node.ViewOf("input", 1).bytes() == "c");

  const Message value = node.MutableChild("attr", "T");
  value.Set("type", "DT_INT32");
  EXPECT(node.Has("attr", "T") && node.Child("attr", "T").Get<int>("type") == 3);
  value.Set("f", 0.5);
  EXPECT(value.Get<float>("f") == 0.5F && !value.Has("type"));
  value.Set("b", true);
  EXPECT(value.Get<bool>("b"));
  value.Set("s", tfnative::Value::Bytes("\xff"));
  EXPECT(value.Clone().Get<std::string>("s") == "\xff");

  EXPECT(StatusOf([&] { node.Get<int>("name"); }) == TFN_BAD_TYPE);
  EXPECT(StatusOf([&] { node.Size("inputs"); }) == TFN_BAD_KEY);
  EXPECT(StatusOf([&] { node.Child("attr", "T").Clear(); }) == TFN_READ_ONLY);
  EXPECT(StatusOf([&] { Message::Share(node.get(), "tensorflow.OpDef"); }) == TFN_BAD_TYPE);
  EXPECT(StatusOf([&] { Message::Share(0); }) == TFN_BAD_HANDLE);
  node.ClearField("attr");
  EXPECT(StatusOf([&] { value.type_name(); }) == TFN_STALE);
}

void CheckTensors() {
  const auto proto = Message::New("tensorflow.TensorProto");
  std::vector<int64_t> values{1, 2, 3, 4, 5, 6};
  const int64_t* memory = values.data();
  proto.SetTensor({2, 3}, std::move(values));
  const tfnative::Tensor tensor = proto.GetTensor();
  EXPECT(proto.ToText().find("dtype: DT_INT64") == 0);
  EXPECT(tensor.data<int64_t>() == memory && tensor.size() == 6 && tensor.dims()[1] == 3);
  EXPECT(StatusOf([&] { tensor.data<double>(); }) == TFN_BAD_TYPE);
  EXPECT(StatusOf([&] { tensor.mutable_data<int64_t>(); }) == TFN_READ_ONLY);
  EXPECT(StatusOf([&] { proto.SetTensor({7}, std::vector<float>(6)); }) == TFN_BAD_TENSOR);

  proto.SetTensor(tfnative::DataTypeOf<uint8_t>(), {2}, "ab");
  const tfnative::Tensor letters = proto.GetTensor(TFN_WRITABLE);
  letters.mutable_data<uint8_t>()[0] = 'z';
  EXPECT(proto.Get<std::string>("tensor_content") == "zb" && tensor.data<int64_t>()[5] == 6);
}

void CheckLayingOut() {
  const char* type = "tensorflow.RunCallableResponse";
  const auto layout = Message::New(type);
  const int64_t copied = tfn_read_counter(TFN_COPIED_BYTES);
  {
    const tfnative::Tensor zeros = layout.AddChild("fetch").AllocateTensor<double>({10, 20});
    zeros.mutable_data<double>()[1] = 5;
  }
  const auto memory = std::make_shared<std::vector<char>>(layout.SerializedSize(64));
  char* start = memory->data();
  const size_t size = memory->size();
  EXPECT(size == 64 + 1600 && layout.SerializedSize() == layout.Serialize().size());
  EXPECT(StatusOf([&] { layout.SerializeInto(start, size - 1, 64); }) == TFN_ENCODE_FAILED);
  EXPECT(StatusOf([&] { layout.SerializeInto(start, size, 48); }) == TFN_BAD_VALUE);
  EXPECT(*start == 0 && tfn_read_counter(TFN_COPIED_BYTES) == copied);
  EXPECT(layout.SerializeInto(start, size, 64) == size);
  {
    const auto slot = Message::ParseWritable(type, start, size, memory);
    const tfnative::Tensor tensor = slot.MutableChild("fetch", 0).GetTensor(TFN_WRITABLE);
    EXPECT(tensor.bytes().data() == start + 64 && tensor.mutable_data<double>()[1] == 5);
    EXPECT(memory.use_count() == 2);
  }
  EXPECT(StatusOf([&] { Message::ParseWritable(type, start, 99, memory); }) == TFN_DECODE_FAILED);
  EXPECT(memory.use_count() == 1);
  const tfn_source unkept{start, size, nullptr, nullptr, 0, 0};
  EXPECT(tfn_parse_writable(tfnative::TypeId(type), 0, &unkept) == TFN_BAD_VALUE);
  const Message tensor = layout.AddChild("fetch");
  EXPECT(StatusOf([&] { tensor.AllocateTensor<float>({int64_t{1} << 62}); }) == TFN_BAD_TENSOR);
}

}  // namespace

int main() {
  tfnative::CheckAbi();
  CheckFields();
  CheckTensors();
  CheckLayingOut();
  EXPECT(tfn_live_objects() == 0 && tfn_read_counter(TFN_PAYLOADS) == 0);
}
