// Copies of a TensorProto's elements, by the rules of TensorFlow's C++ decoder.
#pragma once

#include <absl/strings/cord.h>

#include "tensors/tensor_layout.h"

namespace tfn {

// How far a tensor's last stored value is repeated to fill its shape.
struct FillLimit {
  int64_t max_bytes = 0;     // a tensor that would grow past this size is refused
  bool stored_only = false;  // give only the stored elements, or one zero, and repeat none
};

// Copies checked tensor_content, with the unused bits of sub-byte integers cleared.
absl::Cord DecodeContent(const Layout& layout, absl::string_view content);

// Decodes the dtype's *_val field: too few values repeat the last, and too many are cut.
absl::Cord DecodeValues(const Layout& layout, const proto::Message& tensor, FillLimit fill_limit);
// Decodes strings into the form that tfn_tensor describes.
absl::Cord DecodeStrings(const Layout& layout, const proto::Message& tensor, FillLimit fill_limit,
                         int64_t& stored);

}  // namespace tfn
