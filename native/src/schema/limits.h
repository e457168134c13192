// What a small file could ask for, and libprotobuf or a class would need gigabytes or minutes for.
#pragma once

#include <list>

#include "schema/draft.h"

namespace tfn {

// These are checked before a file is parsed, before it is built, and before it gets its tables.
void RequireShallowText(const ProtoFile& file, absl::string_view text);
void RequireWithinLimits(const std::list<ProtoFile>& files);
// `work` is the sum over the schema's files so far.
void RequireAffordableEnums(const ProtoFile& file, const Declarations& declared, size_t& work);

}  // namespace tfn
