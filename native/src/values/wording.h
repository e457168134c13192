// How errors show a user's text, and a place in a message.
#pragma once

#include <string>

#include "values/walk.h"

namespace tfn {

// A short, escaped piece of the text, in quotes.
std::string Quoted(absl::string_view text);
// As `node[3]` or `attr["T"]`.
void AppendStep(std::string* path, const Place& place);

}  // namespace tfn
