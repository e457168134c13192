// Views of a TensorProto's own storage.
#pragma once

#include "ownership/view.h"
#include "tensors/tensor_decode.h"

namespace tfn {

// A writable view that pins tensor_content, whose bytes must be the tensor's to change.
Ref<View> ViewInPlace(Node& tensor);
// What tfn_tensor_get does with a TensorProto's node, which TFN_WRITABLE needs to be Writable().
Ref<View> ViewElements(Node& node, uint32_t flags, FillLimit fill_limit, int32_t max_rank,
                       tfn_tensor& tensor);

}  // namespace tfn
