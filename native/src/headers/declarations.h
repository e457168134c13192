// The C++ text of one file's enums and classes.
#pragma once

#include "headers/names.h"

namespace tfn::headers {

// Gives a file's declarations, which go in its namespace. `loader` is the class that finds a loaded
// file's types, and is empty for a built-in one. It fails if two things would get one name.
string DeclarationsOf(const File& file, const string& loader);
// The line that tells a Python binding of an enum.
string BindingOf(const Definition& definition, const string& loader);

}  // namespace tfn::headers
