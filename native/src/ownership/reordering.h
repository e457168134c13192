// What C++ holds into a field whose contents move. The objects of payloads follow their bytes, as a
// generated class's strings do, and after a swap the field's iterators throw.
#pragma once

#include "ownership/facade.h"

namespace tfn {

// Call one as the last step that can fail before two messages, or two fields, exchange contents.
void NoteSwap(Facade& first, Facade& second);
void NoteSwap(Node& first, Node& second);
void NoteSwap(Node& first, const Field& ours, Node& second, const Field& theirs);

// Notes a swap that copies the contents. It cannot fail. As in generated code, references into
// `refilled` see its new contents. Those into `replaced` would keep the old, so its payloads throw.
void NoteCopyingSwap(const Node& refilled, const Node& replaced);
void NoteCopyingSwap(const Node& refilled, const Field& ours, const Node& replaced,
                     const Field& theirs);

// These are for the elements of one field, and cannot fail.
void NoteSwapped(const Node& node, const Field& field, int first, int second);
void NoteRotated(const Node& node, const Field& field, int first, int middle, int last);

}  // namespace tfn
