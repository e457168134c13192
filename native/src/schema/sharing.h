// Which of a draft's files are loaded already, so that the two schemas can share their classes.
#pragma once

#include "schema/draft.h"

namespace tfn {

// Sets the unit of each file that has one with the same contents and imports. It passes over a unit
// whose messages would then mean two things: one that has another extension with a number or a name
// of the draft's, or whose Any could name another type than the draft's.
void ChooseSharedUnits(SchemaDraft& draft);

}  // namespace tfn
