// libprotobuf says only that a parse failed. This reads the bytes again to say where and why.
#pragma once

#include <string>

#include "schema/schema.h"

namespace tfn {

// Follows CheckWire through the fields. A `field` is null if its type has no such number.
class WireObserver {
 public:
  virtual ~WireObserver() = default;
  // Gives how many bytes to pass over from the tag on, or 0 to read the field.
  virtual size_t Skips(const Descriptor* field, uint64_t tag, absl::string_view at_tag) = 0;
  // Returns whether to be told what is inside the field. `index` counts its earlier occurrences.
  virtual bool OnField(const proto::Descriptor* type, const Descriptor* field, uint64_t tag,
                       int index) = 0;
  // Returns whether the contents of a length-delimited field should be checked.
  virtual bool OnContents(const Descriptor& field, absl::string_view contents) = 0;
};

bool HasWireType(const Descriptor& field, uint64_t wire_type);
// Throws an Error at the first fault. `observer` may be null.
void CheckWire(const Type& type, absl::string_view bytes, WireObserver* observer);
// Gives the text of that error, for bytes that libprotobuf has refused.
std::string FindWireFault(const Type& type, absl::string_view bytes);

}  // namespace tfn
