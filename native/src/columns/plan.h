// Laying out the columns for some paths through a type, and what each tag calls for.
#pragma once

#include "columns/table.h"
#include "values/column_path.h"

namespace tfn::columns {

// Plans a column for each path or, with no path, for every field. It knows the extensions that
// FindField does now.
void PlanForArrow(const Type& type, const std::vector<std::vector<ColumnStep>>& paths,
                  Columns& columns);
// Plans the columns for one path, which ends in scalars and must outlive the columns. Strings are
// spans, and no type is special. Only a value whose default may not be zero is nullable.
void PlanForPath(const Type& type, ColumnPath path, Columns& columns);

}  // namespace tfn::columns
