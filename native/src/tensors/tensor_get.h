// Views of a TensorProto's own storage.
#pragma once

#include "ownership/view.h"

namespace tfn {

// A writable view that pins tensor_content, whose bytes must be the tensor's to change.
Ref<View> ViewInPlace(Node& tensor);

}  // namespace tfn
