// What the functions of objects.h share.
#pragma once

#include "ownership/facade.h"

namespace tfn {

inline Facade& Behind(tfn_facade* facade) { return static_cast<Facade&>(*facade); }
inline FieldFacade& Behind(tfn_field* field) { return *static_cast<FieldFacade*>(field); }
// No address in a process has its top bit set, so none looks like a status.
template <class Pointer>
tfn_result AddressOf(Pointer address) {
  return reinterpret_cast<intptr_t>(address);
}

// As FacadeOf, for use outside any call. It takes no lock for a light facade that is there.
inline Facade& ChildFacade(Facade& parent, const Field& field, const proto::Message& child) {
  Facade* light = parent.FindLight(&child);
  return light != nullptr ? *light : *WithLock([&] { return &FacadeOf(parent, field, child); });
}

void RequireStringLayout(int32_t layout);

}  // namespace tfn
