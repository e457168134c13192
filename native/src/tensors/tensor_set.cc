// Filling a TensorProto.
#include <cstring>
#include <vector>

#include "base/accounting.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "tensors/tensor_layout.h"
#include "values/payload.h"

namespace tfn {
namespace {

std::vector<std::string> SplitStrings(const Layout& layout, absl::string_view bytes) {
  const auto require = [&](bool holds) {
    if (!holds)
      Fail(TFN_BAD_TENSOR, "the offsets do not describe the strings of ", layout.Describe());
  };
  require(layout.count <= INT32_MAX &&
          bytes.size() / sizeof(int64_t) > static_cast<size_t>(layout.count));
  std::vector<uint64_t> offsets(layout.count + 1);
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(offsets.data()), offsets.size() * sizeof(int64_t)));
  std::vector<std::string> strings;
  strings.reserve(layout.count);
  for (int64_t i = 0; i < layout.count; ++i) {
    require(offsets[i] <= offsets[i + 1] && offsets[i + 1] <= bytes.size());
    strings.emplace_back(bytes.substr(offsets[i], offsets[i + 1] - offsets[i]));
  }
  CountCopy(bytes.size());
  return strings;
}

absl::Cord ContentFrom(const Layout& layout, Source& source) {
  if (source.view() == 0) {
    layout.RequireContent(source.bytes());
    return source.Payload(source.bytes());
  }
  bool was_filled = false;
  absl::Cord filled = WithLock([&] {
    const View& view = ViewOf(source.view());
    was_filled = view.span().writable != 0;
    return view.payload();
  });
  layout.RequireContent(filled.Flatten());
  if (was_filled) CountCopy(filled.size());
  return filled;
}

void WriteLayout(proto::Message& tensor, const Layout& layout) {
  const Type& type = TensorType();
  const Field& shape_field = type.field(kTensorShape);
  const Field& dim_field = shape_field.child->field(2);
  const Field& size_field = dim_field.child->field(1);
  type.reflection->SetEnumValue(&tensor, type.field(kDtype).descriptor, layout.number);
  proto::Message& shape = MutableChild(tensor, {shape_field, {}});
  shape.Clear();
  for (const int64_t size : layout.dims) {
    proto::Message* dim = dim_field.reflection->AddMessage(&shape, dim_field.descriptor);
    size_field.reflection->SetInt64(dim, size_field.descriptor, size);
  }
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_tensor_set(tfn_handle message, int32_t dtype, const int64_t* dims, int32_t rank,
                          const tfn_source* source) {
  Source input(source);
  return Guarded([&] {
    RequireRank(rank, TFN_MAX_RANK);
    if (rank > 0) Required(dims, "dims");
    const Layout layout(dtype, absl::MakeConstSpan(dims, rank));
    // The slow part, copying, needs no lock.
    const absl::Cord content = layout.is_string() ? absl::Cord() : ContentFrom(layout, input);
    auto strings =
        layout.is_string() ? SplitStrings(layout, input.bytes()) : std::vector<std::string>();
    return WithLock([&] {
      Node& node = Writable(message);
      const Type& type = TensorType();
      RequireType(node, type, "set_numpy()");
      RequireDepth(node.Depth() + (rank > 0 ? 2 : 1), type.field(kTensorShape).label);
      Edit edit("set_numpy()");
      EndTensorValues(edit, node).Clears(node, type.field(kTensorShape)).Commit();
      ClearTensorValues(*node.message);
      GrowOrAbandon(node, [&] {
        WriteLayout(*node.message, layout);
        type.reflection->SetString(node.message, type.field(kTensorContent).descriptor, content);
        for (std::string& string : strings) {
          type.reflection->AddString(node.message, type.field(kStringVal).descriptor,
                                     std::move(string));
        }
      });
      return TFN_OK;
    });
  });
}
