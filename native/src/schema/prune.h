// Reducing a file to what gives its messages and services their meaning.
#pragma once

#include "schema/proto_file.h"

namespace tfn {

// Drops comments, custom options and what declares those.
void Prune(proto::FileDescriptorProto& file);
// Drops its extensions, and its types' ranges for them.
void DropExtensions(proto::FileDescriptorProto& file);
// Google's files that declare nothing but options.
bool DeclaresOnlyOptions(absl::string_view file_name);

}  // namespace tfn
