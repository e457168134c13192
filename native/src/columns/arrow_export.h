// Handing columns over through Arrow's C data interface.
#pragma once

#include "columns/table.h"

namespace tfn::columns {

// The interface fixes these two layouts. Whoever moves from one sets its `release` to null.

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

template <class Part>
void Release(Part& part) {
  if (part.release != nullptr) part.release(&part);
}

// Each overwrites a target that has been released. If one fails, the target must be released again.

void ExportSchema(const Column& root, ArrowSchema& target);
// It takes the columns' memory, so they must then be cleared, also after a failure.
void ExportRows(Column& column, size_t count, ArrowArray& target);

}  // namespace tfn::columns
