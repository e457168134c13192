// Parses and frees one message many times: by tfnative's C ABI, or as a bare DynamicMessage.
#include <cstddef>
#include <cstdint>

#ifdef OURS
#include <tfnative/tfnative.h>

extern "C" long parse(int32_t type, const char* data, size_t size, long count) {
  long parsed = 0;
  const tfn_source source{data, size, nullptr, nullptr, 0, 0};
  while (count-- > 0) parsed += tfn_release(tfn_parse(type, 0, &source, 0)) == TFN_OK;
  return parsed;
}
#else
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>

#include <memory>

namespace proto = google::protobuf;

static const proto::Message* prototype;

extern "C" void load(const char* data, size_t size) {
  proto::FileDescriptorSet files;
  if (!files.ParseFromString({data, size})) return;
  const auto* file = (new proto::DescriptorPool)->BuildFile(files.file(0));
  prototype = (new proto::DynamicMessageFactory)->GetPrototype(file->message_type(0));
}

extern "C" long parse(int32_t, const char* data, size_t size, long count) {
  long parsed = 0;
  while (count-- > 0)
    parsed +=
        std::unique_ptr<proto::Message>(prototype->New())->ParsePartialFromString({data, size});
  return parsed;
}
#endif
