// Examples as columns.
#include <unordered_map>

#include "records/example_wire.h"
#include "records/examples.h"

namespace tfn::records {
namespace {

// Where each group of items ends, and whether the record had it at all.
struct Grouping {
  std::vector<int64_t> splits;
  std::string present;

  void Start(size_t expected) {
    splits.reserve(expected + 1);
    splits.push_back(0);
  }
  void Add(int64_t length, bool is_present) {
    splits.push_back(splits.back() + length);
    present.push_back(is_present ? 1 : 0);
  }
  // Keeps the first groups, and returns the count of their items.
  size_t Keep(size_t count) {
    splits.resize(count + 1);
    present.resize(count);
    return splits.back();
  }
};

struct FeatureColumn {
  const tfn_private_feature* feature;
  ListValues values;
  Grouping lists;
  Grouping steps;
  std::string_view entry;  // in the current record; the last one with this name

  bool is_dense() const { return feature->length >= 0; }

  // Returns whether the entry fits.
  bool AppendRow() {
    const std::string_view taken = std::exchange(entry, {});
    if (feature->is_feature_list == 0) return Add(values.AppendEntry(taken));
    bool fits = true;
    int64_t count = 0;
    ForEachStep(taken, [&](std::string_view step) {
      fits = Add(values.AppendStep(step)) && fits;
      ++count;
    });
    steps.Add(count, !taken.empty());
    return fits;
  }

  bool Add(ListValues::List list) {
    lists.Add(list.length, list.kind != TFN_NO_LIST);
    if (list.kind == TFN_NO_LIST) return feature->required == 0;
    return list.kind == static_cast<uint32_t>(feature->kind) &&
           (!is_dense() || list.length == feature->length);
  }
};

// Finds columns by name. Records mostly list their features in one order, so it remembers what
// stood at each position, and seldom has to hash.
class ColumnIndex {
 public:
  void Add(FeatureColumn& column) {
    by_name_[{column.feature->name, column.feature->name_size}] = &column;
  }

  FeatureColumn* Find(std::string_view name, size_t position) {
    if (position < recent_.size() && recent_[position].first == name)
      return recent_[position].second;
    const auto found = by_name_.find(name);
    FeatureColumn* column = found == by_name_.end() ? nullptr : found->second;
    if (position < recent_.size()) {
      recent_[position] = {name, column};
    } else if (position < kRemembered) {
      recent_.emplace_back(name, column);
    }
    return column;
  }

 private:
  static constexpr size_t kRemembered = 4096;

  std::unordered_map<std::string_view, FeatureColumn*> by_name_;
  std::vector<std::pair<std::string_view, FeatureColumn*>> recent_;
};

// Lays columns out as tfn_private_decoded describes them.
class DecodedLayout {
 public:
  DecodedLayout(const char* data, bool joins_bytes) : data_(data), joins_bytes_(joins_bytes) {}

  std::string Of(std::vector<FeatureColumn>& columns, size_t rows) {
    const size_t table_size = columns.size() * sizeof(tfn_private_decoded);
    size_t most = table_size;
    for (FeatureColumn& column : columns) {
      column.lists.Keep(column.feature->is_feature_list != 0 ? column.steps.Keep(rows) : rows);
      most += MostSize(column);
    }
    bytes_.reserve(most);
    bytes_.resize(table_size);
    for (size_t i = 0; i < columns.size(); ++i) {
      const tfn_private_decoded decoded = Append(columns[i]);
      std::memcpy(&bytes_[i * sizeof decoded], &decoded, sizeof decoded);
    }
    Align();
    return std::move(bytes_);
  }

 private:
  static constexpr size_t kAlignment = 8;

  static std::string_view ValuesOf(const FeatureColumn& column) {
    return column.values.bytes(column.feature->kind, column.lists.splits.back());
  }

  bool Joins(const FeatureColumn& column) const {
    return joins_bytes_ && column.feature->kind == TFN_BYTES_LIST;
  }

  template <class Visit>
  void ForEachBytes(const FeatureColumn& column, Visit&& visit) const {
    for (auto rest = ValuesOf(column); !rest.empty(); rest.remove_prefix(sizeof(Slice))) {
      const auto slice = Load<Slice>(rest);
      visit(std::string_view(data_ + slice.start, slice.size));
    }
  }

  size_t MostSize(const FeatureColumn& column) const {
    const size_t groups = column.lists.splits.size() + column.steps.splits.size();
    size_t size = ValuesOf(column).size() + groups * (sizeof(int64_t) + 1) + 5 * kAlignment;
    if (Joins(column)) ForEachBytes(column, [&](std::string_view value) { size += value.size(); });
    return size;
  }

  int64_t Align() {
    bytes_.append(-bytes_.size() % kAlignment, '\0');
    return static_cast<int64_t>(bytes_.size());
  }

  Slice Append(std::string_view part) {
    const Slice slice = {Align(), static_cast<int64_t>(part.size())};
    bytes_.append(part);
    return slice;
  }

  tfn_private_decoded Append(const FeatureColumn& column) {
    tfn_private_decoded decoded{};
    if (Joins(column)) {
      std::vector<int64_t> splits = {0};
      splits.reserve(column.lists.splits.back() + 1);
      decoded.joined.start = Align();
      ForEachBytes(column, [&](std::string_view value) {
        bytes_.append(value);
        splits.push_back(splits.back() + static_cast<int64_t>(value.size()));
      });
      decoded.joined.size = splits.back();
      decoded.values = Append(BytesOf(splits));
    } else {
      decoded.values = Append(ValuesOf(column));
    }
    decoded.splits = Append(BytesOf(column.lists.splits));
    decoded.present = Append(column.lists.present);
    if (column.feature->is_feature_list != 0) {
      decoded.steps = Append(BytesOf(column.steps.splits));
      decoded.has_steps = Append(column.steps.present);
    }
    return decoded;
  }

  const char* data_;
  bool joins_bytes_;
  std::string bytes_;
};

class ExampleDecoder {
 public:
  ExampleDecoder(const tfn_private_run& run, const tfn_private_feature* features, size_t count,
                 uint32_t flags)
      : data_(run.data), flags_(flags) {
    columns_.reserve(count);
    for (const tfn_private_feature* feature = features; feature != features + count; ++feature) {
      columns_.push_back({feature, ListValues(data_), {}, {}, {}});
      FeatureColumn& column = columns_.back();
      column.lists.Start(run.count);
      if (feature->is_feature_list != 0) column.steps.Start(run.count);
      (feature->is_feature_list != 0 ? feature_lists_ : features_).Add(column);
    }
  }

  // Returns whether the record fits.
  bool Append(std::string_view example) {
    fits_ = true;
    size_t feature = 0;
    size_t feature_list = 0;
    const bool is_example = ForEachEntry(
        example, flags_,
        [&](std::string_view name, std::string_view entry) {
          TakeFeature(features_.Find(name, feature++), entry);
        },
        [&](std::string_view name, std::string_view entry) {
          TakeFeatureList(feature_lists_.Find(name, feature_list++), entry);
        });
    if (!is_example && !columns_.empty()) Reject("it has only fields that an Example lacks");
    for (FeatureColumn& column : columns_) fits_ = column.AppendRow() && fits_;
    return fits_;
  }

  std::string Finish(size_t rows) {
    return DecodedLayout(data_, (flags_ & TFN_JOIN_BYTES) != 0).Of(columns_, rows);
  }

 private:
  bool is_exhaustive() const { return (flags_ & TFN_EXHAUSTIVE) != 0; }

  bool HasList(std::string_view entry) const {
    return ListValues(data_).AppendEntry(entry).kind != TFN_NO_LIST;
  }

  void TakeFeature(FeatureColumn* column, std::string_view entry) {
    if (column == nullptr) {
      ForEachField(entry, 2, CheckUnreadFeature);
      if (is_exhaustive() && HasList(entry)) fits_ = false;
    } else if (column->entry.empty() || !column->is_dense() || HasList(entry)) {
      // In TensorFlow, an entry with no list does not hide a dense feature's earlier one.
      ForEachField(std::exchange(column->entry, entry), 2, CheckUnreadFeature);
    }
  }

  void TakeFeatureList(FeatureColumn* column, std::string_view entry) {
    if (column != nullptr) {
      ForEachStep(std::exchange(column->entry, entry), CheckUnreadFeature);
      return;
    }
    ForEachStep(entry, [&](std::string_view step) {
      CheckUnreadFeature(step);
      if (is_exhaustive() && ListValues(data_).AppendStep(step).kind != TFN_NO_LIST) fits_ = false;
    });
  }

  const char* data_;
  uint32_t flags_;
  std::vector<FeatureColumn> columns_;
  ColumnIndex features_;
  ColumnIndex feature_lists_;
  bool fits_ = true;
};

}  // namespace

std::string DecodeExamples(tfn_private_run& run, const tfn_private_feature* features,
                           size_t feature_count, uint32_t flags) {
  ExampleDecoder decoder(run, features, feature_count, flags);
  ForEachRecord(run, [&](std::string_view example) { return decoder.Append(example); });
  return decoder.Finish(run.done);
}

}  // namespace tfn::records
