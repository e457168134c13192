#include "columns/table.h"

#include <algorithm>
#include <new>
#include <numeric>

#include "base/platform.h"

namespace tfn::columns {
namespace {

void Resize(Memory& memory, size_t size) {
  char* const old = memory.release();
  char* const moved = static_cast<char*>(std::realloc(old, size));
  memory.reset(moved != nullptr ? moved : old);
  if (moved == nullptr) throw std::bad_alloc();
}

void ZeroRows(const Column& column, size_t first, size_t last) {
  if (column.width > 0)
    std::memset(column.values.data() + first * column.width, 0, (last - first) * column.width);
  if (column.is_nullable) std::memset(column.present.data() + first, 0, last - first);
}

size_t BytesOfTable(const Table& table) {
  size_t size = 0;
  for (const Column* column : table.columns) {
    size += table.count * (column->width + (column->is_nullable ? 1 : 0)) + column->text_size +
            BytesOfTable(column->items);
  }
  return size;
}

}  // namespace

void Buffer::Grow(size_t size) {
  // realloc may copy a buffer of up to kRemapped, so those grow in few steps. Room that is never
  // written takes no page.
  constexpr size_t kLeast = 64, kRemapped = 32 << 20, kMostAhead = 128 << 10;
  constexpr size_t kLeastPopulated = 16 << 10;
  if (size > capacity_) {
    const size_t larger = std::max(std::min(8 * capacity_, kRemapped), capacity_ + capacity_ / 2);
    const size_t capacity = std::max({size, larger, kLeast});
    Resize(memory_, capacity);
    capacity_ = capacity;
    platform::AdviseHugePages(data(), capacity);
  }
  const size_t ahead = std::min(ready_ / 2 + kLeast, kMostAhead);
  const size_t ready = std::min(capacity_, std::max(size, ready_ + ahead));
  // One call for many pages costs less than a fault for each.
  if (ready - ready_ >= kLeastPopulated)
    platform::Advise(data() + ready_, ready - ready_, platform::kPopulate);
  ready_ = ready;
}

Memory Buffer::Take(size_t size) {
  Resize(memory_, std::max<size_t>(size, 1));
  capacity_ = ready_ = 0;
  return std::move(memory_);
}

void Table::Prepare(size_t needed) {
  // Rows are zeroed only a little ahead, so that they are still cached when they are written.
  constexpr size_t kLeastAhead = 8, kMostAhead = 1024;
  const size_t last = std::max(needed, ready + std::clamp(ready, kLeastAhead, kMostAhead));
  for (Column* column : columns) {
    column->values.Reserve(last * column->width);
    if (column->is_nullable) column->present.Reserve(last);
    if (needs_zeros) ZeroRows(*column, ready, last);
  }
  ready = last;
}

void Table::Truncate(size_t first) {
  if (first == count) return;
  for (Column* column : columns) {
    if (column->has_lengths()) {
      const int64_t* lengths = column->values.data<int64_t>();
      const size_t held = std::accumulate(lengths + first, lengths + count, int64_t{0});
      if (column->form == Form::kText) {
        column->text_size -= held;
      } else {
        column->items.Truncate(column->items.count - held);
      }
    }
    ZeroRows(*column, first, count);
  }
  count = first;
}

void Column::MakeOffsets(size_t rows) {
  values.Reserve((rows + 1) * sizeof(int64_t));
  int64_t offset = 0;
  for (size_t row = 0; row < rows; ++row) offset += std::exchange(length(row), offset);
  length(rows) = offset;
}

size_t Columns::Bytes() const { return BytesOfTable(rows); }

void Columns::Clear() {
  rows.count = rows.ready = 0;
  for (Column& column : all) column.items.count = column.items.ready = column.text_size = 0;
  std::fill(choices.begin(), choices.end(), Choice());
}

}  // namespace tfn::columns
