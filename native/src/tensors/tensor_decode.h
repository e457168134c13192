// Copies of a TensorProto's elements, by the rules of TensorFlow's C++ decoder.
#pragma once

#include <absl/strings/cord.h>

#include "tensors/tensor_layout.h"

namespace tfn {

// From checked tensor_content, with the unused bits of sub-byte integers cleared.
absl::Cord DecodeContent(const Layout& layout, absl::string_view content);
// As `max_bytes`: nothing is expanded, and the result has only the stored elements, or one zero.
constexpr int64_t kStoredOnly = INT64_MIN;

// From the dtype's *_val field: too few values repeat the last, and too many are cut.
absl::Cord DecodeValues(const Layout& layout, const proto::Message& tensor, int64_t max_bytes);
// In the form that tfn_tensor describes.
absl::Cord DecodeStrings(const Layout& layout, const proto::Message& tensor, int64_t max_bytes,
                         int64_t& stored);

}  // namespace tfn
