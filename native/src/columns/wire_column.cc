// One column from wire bytes: the path is decoded, and its picks are then applied.
#include "columns/decode.h"
#include "columns/plan.h"
#include "ownership/handle.h"
#include "ownership/view.h"

namespace tfn::columns {
namespace {

class Gatherer {
 public:
  explicit Gatherer(const ColumnStep& last) : values_(last) {}

  // Takes what the path gives in some rows of a message's column.
  void Collect(const Column& message, ColumnPath path, size_t first, size_t last) {
    const ColumnStep& step = path.front();
    const Column& column = *message.children.front();
    if (step.field.cardinality == TFN_SINGULAR) return Add(message, column, path, first, last);
    const Column& items = *column.children.back();
    const auto* offsets = column.values.data<int64_t>();
    if (step.pick != TFN_PICK_ONE) return Add(message, items, path, offsets[first], offsets[last]);
    for (size_t row = first; row < last; ++row) {
      const int64_t count = offsets[row + 1] - offsets[row];
      const size_t item = column.form == Form::kList ? offsets[row] + step.IndexAmong(count)
                          : count > 0                ? offsets[row]
                                                     : column.items.count - 1;
      Add(message, items, path, item, item + 1);
    }
  }

  std::string Finish() && { return std::move(values_).Finish(); }

 private:
  void Add(const Column& holder, const Column& column, ColumnPath path, size_t first, size_t last) {
    if (column.form == Form::kStruct) return Collect(column, path.subspan(1), first, last);
    if (!column.is_nullable) return AddValues(column, first, last);
    std::string scratch;
    const tfn_value unset = ReadValue(*holder.type->prototype, {*column.field, {}}, scratch);
    for (size_t row = first; row < last; ++row)
      column.present.data()[row] != 0 ? AddValues(column, row, row + 1) : values_.Add(unset);
  }

  void AddValues(const Column& column, size_t first, size_t last) {
    if (first == last) return;
    if (column.form == Form::kSpan) {
      values_.AddTexts({column.values.data<absl::string_view>() + first, last - first});
    } else {
      values_.AddBytes(column.values.data() + first * column.width, (last - first) * column.width);
    }
  }

  ColumnValues values_;
};

// A map of which one key is wanted gets a last, empty row, which stands for a missing key.
void MakeAllOffsets(Table& table) {
  for (Column* column : table.columns) {
    if (!column->has_lengths()) continue;
    column->MakeOffsets(table.count);
    if (column->only_key != nullptr) column->items.AddRows(1);
    MakeAllOffsets(column->items);
  }
}

std::optional<std::string> WireColumn(const Type& type, ColumnPath path, absl::string_view bytes) {
  int depth = 0;
  for (const ColumnStep& step : path) depth += step.field.levels();
  if (path.back().ends_in_messages() || depth >= kMaxDepth) return std::nullopt;
  Columns columns;
  PlanForPath(type, path, columns);
  if (!Decoder(columns, true).TryAppend(bytes)) return std::nullopt;
  MakeAllOffsets(columns.rows);
  Gatherer gatherer(path.back());
  gatherer.Collect(columns.root(), path, 0, 1);
  return std::move(gatherer).Finish();
}

}  // namespace
}  // namespace tfn::columns

using namespace tfn;

tfn_handle tfn_private_wire_column(int32_t type, const char* data, size_t size,
                                   const tfn_private_step* steps, size_t count) {
  return Guarded([&]() -> tfn_handle {
    const Type& found = TypeById(type);
    const absl::string_view bytes(size > 0 ? &Required(data, "data") : "", size);
    std::optional<std::string> values =
        columns::WireColumn(found, CheckedColumnPath(found, {steps, count}), bytes);
    if (!values) return 0;
    return WithLock([&] { return NewHandle(*MakeRef<View>(Adopt(std::move(*values)), false)); });
  });
}
