// Checks of a whole message that name the path of the first field to fail them. With `open_anys`,
// they also read the messages packed in it.
#pragma once

#include "values/walk.h"

namespace tfn {

// Fails on unknown fields, which neither text nor JSON can hold.
void RequireKnownFields(const Type& type, const proto::Message& message, bool open_anys);
// Fails on a string that the wire parser would refuse.
void RequireValidStrings(const Type& type, const proto::Message& message, bool open_anys);

}  // namespace tfn
