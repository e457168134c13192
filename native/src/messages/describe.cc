// libprotobuf's own account of a .proto file, from which Python makes its descriptors.
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/util/json_util.h>

#include "ownership/handle.h"
#include "ownership/view.h"
#include "pointers.h"

using namespace tfn;

tfn_result tfn_private_describe_file(const char* name) {
  return Locked([&] {
    const proto::FileDescriptor* file =
        proto::DescriptorPool::generated_pool()->FindFileByName(&Required(name, "name"));
    if (file == nullptr) Fail(TFN_BAD_KEY, "the schema has no file named ", name);
    proto::FileDescriptorProto description;
    file->CopyTo(&description);
    file->CopyJsonNameTo(&description);
    proto::util::JsonPrintOptions options;
    options.always_print_enums_as_ints = true;
    std::string json;
    const auto status = proto::util::MessageToJsonString(description, &json, options);
    if (!status.ok()) Fail(TFN_INTERNAL, "cannot describe ", name, ": ", status.ToString());
    return NewHandle(*MakeRef<View>(Adopt(std::move(json)), false));
  });
}
