// The libFuzzer target for the wire scan. An input is one byte that picks a path, and then bytes.
#include <cstdint>
#include <string>
#include <vector>

#include "check.h"
#include "column.h"

namespace {

struct Path {
  const char* type;
  std::vector<tfn_private_step> steps;
};

tfn_private_step All(int32_t field) { return {field, TFN_PICK_ALL, 0, nullptr, 0}; }
tfn_private_step Keys(int32_t field) { return {field, TFN_PICK_KEYS, 0, nullptr, 0}; }
tfn_private_step At(int32_t field, int64_t index) {
  return {field, TFN_PICK_ONE, index, nullptr, 0};
}
tfn_private_step Key(int32_t field) { return {field, TFN_PICK_ONE, 0, "T", 1}; }

const Path kPaths[] = {
    {"tensorflow.NodeDef", {All(2)}},                          // op
    {"tensorflow.NodeDef", {At(3, -1)}},                       // input[-1]
    {"tensorflow.NodeDef", {Keys(5)}},                         // attr.key
    {"tensorflow.NodeDef", {Key(5), All(6)}},                  // attr[T].type
    {"tensorflow.NodeDef", {All(5), All(1), All(3)}},          // attr.list.i
    {"tensorflow.NodeDef", {All(5), All(1), All(4)}},          // attr.list.f
    {"tensorflow.NodeDef", {All(5), All(7), All(2), All(1)}},  // attr.shape.dim.size
    {"tensorflow.NodeDef", {All(5), All(8), All(4)}},          // attr.tensor.tensor_content
    {"tensorflow.TensorProto", {At(6, 1)}},                    // double_val[1]
    {"tensorflow.TensorProto", {All(11)}},                     // bool_val
    {"tensorflow.TensorProto", {All(16)}},                     // uint32_val
    {"tensorflow.DeviceStepStats", {All(3)}},                  // thread_names
    {"tensorflow.StructuredValue", {All(12)}},                 // int64_value
    {"tensorflow.GraphDebugInfo", {All(4), All(2)}},           // frames_by_id.line
};

std::string BytesOf(tfn_handle view) {
  tfn_span span;
  CHECK(tfn_view_span(view, &span) == TFN_OK);
  return {static_cast<const char*>(span.data), span.size};
}

void Compare(const Path& path, const char* data, size_t size) {
  const auto type = static_cast<int32_t>(tfn_type_find(path.type));
  const Held scanned(
      tfn_private_wire_column(type, data, size, path.steps.data(), path.steps.size()));
  const tfn_source source{data, size, nullptr, nullptr, 0, 0};
  const Held message(tfn_parse(type, 0, &source, 0));

  // A merge trusts the same scan, and so changes nothing unless the bytes parse.
  const Held target(tfn_new(type, 0));
  const bool merged = tfn_merge_bytes(target.handle, &source) == TFN_OK;
  CHECK(merged == (message.handle > 0));
  CHECK(merged ? tfn_equal(target.handle, message.handle) == 1 : tfn_byte_size(target.handle) == 0);

  if (scanned.handle == 0) return;
  CHECK(message.handle > 0);
  const Held parsed(tfn_private_column(message.handle, path.steps.data(), path.steps.size()));
  if (scanned.handle < 0) {
    CHECK(scanned.handle == TFN_BAD_INDEX && parsed.handle == TFN_BAD_INDEX);
  } else {
    CHECK(BytesOf(scanned.handle) == BytesOf(parsed.handle));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0)
    Compare(kPaths[data[0] % std::size(kPaths)], reinterpret_cast<const char*>(data) + 1, size - 1);
  CheckNothingIsLeft();
  return 0;
}
