// Columns as framed Examples. A message is written from its end, so each length is known when its
// turn comes. Another thread may change a column meanwhile, so each split is read once and checked.
#include <array>

#include "base/wire_writer.h"
#include "records/encode.h"
#include "records/framing.h"

namespace tfn::records {
namespace {

constexpr const char* kColumnChanged = "a column changed while it was being written";

class SizeCounter {
 public:
  size_t size() const { return size_; }
  void Put(std::string_view bytes) { size_ += bytes.size(); }
  void PutNumber(uint64_t value) { size_ += VarintWidth(value); }
  void PutShortHead(uint8_t /*tag*/, uint8_t /*length*/) { size_ += 2; }

 private:
  size_t size_ = 0;
};

class BackwardWriter {
 public:
  BackwardWriter(char* target, size_t size) : start_(target), end_(target + size), at_(end_) {}

  size_t size() const { return end_ - at_; }
  void Put(std::string_view bytes) { bytes.copy(Claim(bytes.size()), bytes.size()); }
  [[gnu::always_inline]] void PutNumber(uint64_t value) {
    const size_t width = VarintWidth(value);
    PutVarint(value, width, Claim(width));
  }
  [[gnu::always_inline]] void PutShortHead(uint8_t tag, uint8_t length) {
    const std::array<uint8_t, 2> head = {tag, length};
    std::memcpy(Claim(head.size()), head.data(), head.size());
  }

  [[gnu::always_inline]] char* Claim(size_t size) {
    if (size > static_cast<size_t>(at_ - start_)) Reject(kColumnChanged);
    return at_ -= size;
  }

 private:
  char* start_;
  char* end_;
  char* at_;
};

struct ItemRange {
  int64_t start;
  int64_t stop;
};

int64_t ReadOnce(const int64_t* number) { return __atomic_load_n(number, __ATOMIC_RELAXED); }

[[gnu::always_inline]] inline ItemRange Within(ItemRange range, int64_t count) {
  if (range.start < 0 || range.start > range.stop || range.stop > count) Reject(kColumnChanged);
  return range;
}

[[gnu::always_inline]] inline ItemRange ItemsOf(const tfn_private_groups& groups, int64_t index,
                                                int64_t items) {
  if (groups.splits == nullptr)
    return Within({index * groups.length, (index + 1) * groups.length}, items);
  return Within({ReadOnce(groups.splits + index), ReadOnce(groups.splits + index + 1)}, items);
}

bool IsPresent(const tfn_private_groups& groups, int64_t index) {
  return groups.present == nullptr || groups.present[index] != 0;
}

// Makes a field of what has been written since the sink had the size `mark`.
template <class Sink>
[[gnu::always_inline]] inline void PutFieldHead(Sink& sink, uint32_t number, size_t mark) {
  const size_t length = sink.size() - mark;
  const uint32_t tag = number << 3U | kDelimited;
  if (__builtin_expect(length < 128, 1)) return sink.PutShortHead(tag, length);
  sink.PutNumber(length);
  sink.PutNumber(tag);
}

template <class Sink>
[[gnu::always_inline]] inline void PutFeature(Sink& sink, const tfn_private_source_column& column,
                                              int64_t list) {
  if (column.kind == TFN_NO_LIST) return;
  const auto [start, stop] = ItemsOf(column.lists, list, column.value_count);
  const size_t mark = sink.size();
  if (column.kind == TFN_FLOAT_LIST) {
    sink.Put({column.values + start * sizeof(float), (stop - start) * sizeof(float)});
  } else if (const auto* numbers = reinterpret_cast<const int64_t*>(column.values);
             column.kind == TFN_INT64_LIST) {
    for (int64_t i = stop; i-- > start;) sink.PutNumber(ReadOnce(numbers + i));
  } else {
    for (int64_t i = stop; i-- > start;) {
      const ItemRange bytes =
          Within({ReadOnce(numbers + i), ReadOnce(numbers + i + 1)}, column.joined_size);
      const size_t value_mark = sink.size();
      sink.Put({column.joined + bytes.start, static_cast<size_t>(bytes.stop - bytes.start)});
      PutFieldHead(sink, 1, value_mark);
    }
  }
  if (column.kind != TFN_BYTES_LIST && stop > start) PutFieldHead(sink, 1, mark);
  PutFieldHead(sink, column.kind, mark);
}

template <class Sink>
[[gnu::always_inline]] inline void PutFeatureList(Sink& sink,
                                                  const tfn_private_source_column& column,
                                                  int64_t row) {
  const auto [start, stop] = ItemsOf(column.steps, row, column.lists.count);
  for (int64_t step = stop; step-- > start;) {
    const size_t mark = sink.size();
    if (IsPresent(column.lists, step)) PutFeature(sink, column, step);
    PutFieldHead(sink, 1, mark);
  }
}

// The features are the first field of either message, and the feature lists the second.
template <class Sink>
void PutEntries(Sink& outer, const tfn_private_table& table, int64_t row, bool feature_lists) {
  Sink sink = outer;  // a local stays in registers, as no written byte can alias it
  const size_t map_mark = sink.size();
  for (size_t i = table.column_count; i-- > 0;) {
    const tfn_private_source_column& column = table.columns[i];
    if ((column.is_feature_list != 0) != feature_lists) continue;
    if (!IsPresent(feature_lists ? column.steps : column.lists, row)) continue;
    const size_t mark = sink.size();
    if (feature_lists) {
      PutFeatureList(sink, column, row);
    } else {
      PutFeature(sink, column, row);
    }
    PutFieldHead(sink, 2, mark);
    const size_t name_mark = sink.size();
    sink.Put({column.name, column.name_size});
    PutFieldHead(sink, 1, name_mark);
    PutFieldHead(sink, 1, mark);
  }
  if (sink.size() > map_mark) PutFieldHead(sink, feature_lists ? 2 : 1, map_mark);
  outer = sink;
}

// Returns the message's size.
template <class Sink>
size_t PutExample(Sink& sink, const tfn_private_table& table, int64_t row) {
  const size_t mark = sink.size();
  PutEntries(sink, table, row, true);
  PutEntries(sink, table, row, false);
  if (sink.size() - mark > TFN_RECORD_MAX_SIZE) Reject("it is past the 2 GiB limit of a record");
  return sink.size() - mark;
}

template <class Body>
void NotingFailure(tfn_private_table& table, Body&& body) {
  table.failure = nullptr;
  try {
    body(table.failed_row);
  } catch (const Malformed& malformed) {
    table.failure = malformed.cause;
  }
}

}  // namespace

size_t EncodedSize(tfn_private_table& table) {
  SizeCounter counter;
  NotingFailure(table, [&](int64_t& row) {
    for (row = 0; row < table.rows; ++row) PutExample(counter, table, row);
  });
  return counter.size() + table.rows * (TFN_RECORD_HEADER_SIZE + TFN_RECORD_FOOTER_SIZE);
}

void EncodeExamples(tfn_private_table& table, char* target, size_t size) {
  BackwardWriter writer(target, size);
  NotingFailure(table, [&](int64_t& row) {
    for (row = table.rows; row > 0;) {
      --row;
      writer.Claim(TFN_RECORD_FOOTER_SIZE);
      const size_t length = PutExample(writer, table, row);
      PutFrame(writer.Claim(TFN_RECORD_HEADER_SIZE), length);
    }
    if (writer.size() != size) Reject(kColumnChanged);
  });
}

}  // namespace tfn::records
