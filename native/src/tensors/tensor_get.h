// Views of a TensorProto's own storage.
#pragma once

#include "ownership/view.h"

namespace tfn {

// A writable view that pins tensor_content, whose bytes must be the tensor's to change.
Ref<View> ViewInPlace(Node& tensor);
void RequireOneCopyRule(uint32_t flags);
// What tfn_tensor_get does with a TensorProto's node, which TFN_WRITABLE needs to be Writable().
Ref<View> ViewElements(Node& node, uint32_t flags, int64_t max_bytes, int32_t max_rank,
                       tfn_tensor& tensor);

}  // namespace tfn
