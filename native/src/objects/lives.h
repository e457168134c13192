// What the functions of objects.h share.
#pragma once

#include "ownership/facade.h"

namespace tfn {

inline Facade& Behind(tfn_facade* facade) { return *static_cast<Facade*>(facade); }
inline FieldFacade& Behind(tfn_field* field) { return *static_cast<FieldFacade*>(field); }
// No address in a process has its top bit set, so none looks like a status.
inline tfn_result AddressOf(const void* address) { return reinterpret_cast<intptr_t>(address); }

void RequireStringLayout(int32_t layout);

}  // namespace tfn
