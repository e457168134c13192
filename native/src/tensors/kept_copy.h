// For TFN_KEEP: a copy of a tensor's elements that lasts until the tensor changes or goes.
#pragma once

#include "ownership/view.h"

namespace tfn {

// A view of the copy, if the tensor has one and surely has not changed since.
Ref<View> ViewKeptCopy(const Node& tensor);
// A read-only view with the same bytes as `elements`, which stay when it is released.
Ref<View> KeepElements(Node& tensor, const Ref<View>& elements);

}  // namespace tfn
