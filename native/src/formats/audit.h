// Checks of a whole message, for what text or JSON would lose or could not read back.
#pragma once

#include "values/walk.h"

namespace tfn {

// Each of these fails with the path of the first field at fault.

// On unknown fields, which neither text nor JSON can hold. With `open_anys`, it also reads the
// messages that are packed in this one.
void RequireKnownFields(const Type& type, const proto::Message& message, bool open_anys);
// On a string that the wire parser would refuse.
void RequireValidStrings(const Type& type, const proto::Message& message);
// On a missing required field, unless `read_flags` has TFN_PRIVATE_LENIENT.
void RequireWholeInput(const Type& type, const proto::Message& message, uint32_t read_flags);

// Whether text holds every bit of the message: it has no unknown field, and no NaN but the usual.
bool TextIsExact(const Type& type, const proto::Message& message);

}  // namespace tfn
