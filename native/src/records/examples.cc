#include "records/examples.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/wire.h"

namespace tfn::records {
namespace {

[[gnu::always_inline]] inline std::string_view NameOf(std::string_view entry) {
  std::string_view name;
  bool has_value = false;
  for (Wire wire(entry); wire.Next();) {
    has_value = has_value || wire.number() == 2;
    if (wire.number() == 1) {
      name = wire.Delimited();
    } else {
      wire.Skip();
    }
  }
  // In a list of Examples, what stands here is a whole entry, which starts with a tag.
  if (!has_value && !name.empty() && (name[0] == '\n' || !IsUtf8(name))) {
    Reject("it has a message where a feature's name belongs, as a list of Examples does");
  }
  return name;
}

// Visits the name and the bytes of each entry of Example.features.feature. Returns false for a
// message that has fields, but none of an Example's or a SequenceExample's.
template <class Visit>
bool ForEachEntry(std::string_view example, bool exhaustive, Visit&& visit) {
  bool has_own_field = example.empty();
  for (Wire wire(example); wire.Next();) {
    has_own_field = has_own_field || (wire.number() <= 2 && wire.is_delimited());
    if (wire.number() != 1) {
      if (exhaustive) {
        Reject(wire.number() == 2 ? "it has a second field, as a SequenceExample does"
                                  : "it has a field that an Example lacks");
      }
      wire.Skip();
      continue;
    }
    ForEachField(wire.Delimited(), 1, [&](std::string_view entry) { visit(NameOf(entry), entry); });
  }
  return has_own_field;
}

// Rejects an entry that no column reads, if it is malformed.
void CheckUnread(std::string_view entry) {
  ForEachField(entry, 2, [](std::string_view feature) {
    for (Wire lists(feature); lists.Next();) {
      const uint32_t kind = lists.number();
      if (kind > TFN_INT64_LIST || !lists.is_delimited()) {
        lists.Skip();
        continue;
      }
      for (Wire wire(lists.Delimited()); wire.Next();) {
        if (wire.number() != 1 || !wire.is_delimited() || kind == TFN_BYTES_LIST) {
          wire.Skip();
        } else if (kind == TFN_FLOAT_LIST) {
          if (wire.Delimited().size() % sizeof(float) != 0) Reject("a float is cut short");
        } else {
          for (Wire packed(wire.Delimited()); !packed.done();) packed.TakeVarint();
        }
      }
    }
  });
}

// The values of one feature, from record after record.
class Values {
 public:
  struct List {
    uint32_t kind = TFN_NO_LIST;
    int64_t length = 0;
  };

  explicit Values(const char* data) : data_(data) {}

  // Appends the list in a map entry. As in protobuf, lists of one kind are joined, and one of
  // another kind replaces them.
  List Append(std::string_view entry) {
    const size_t floats = floats_.size();
    const size_t integers = integers_.size();
    List list;
    ForEachField(entry, 2, [&](std::string_view feature) {
      for (Wire wire(feature); wire.Next();) {
        if (wire.number() > TFN_INT64_LIST) {
          wire.Skip();
          continue;
        }
        if (list.length > 0 && list.kind != wire.number()) {
          floats_.resize(floats);
          integers_.resize(integers);
          list.length = 0;
        }
        list.kind = wire.number();
        list.length += AppendList(list.kind, wire.Delimited());
      }
    });
    return list;
  }

  // Appends nothing.
  static List Measure(const char* data, std::string_view entry) {
    return Values(data).Append(entry);
  }

  std::string_view bytes(int32_t kind) const {
    return kind == TFN_FLOAT_LIST ? floats_ : BytesOf(integers_);
  }

 private:
  int64_t AppendList(uint32_t kind, std::string_view list) {
    int64_t length = 0;
    for (Wire wire(list); wire.Next();) {
      if (wire.number() != 1) {
        wire.Skip();
      } else if (kind == TFN_BYTES_LIST) {
        const Slice slice = SliceOf(data_, wire.Delimited());
        integers_.push_back(slice.start);
        integers_.push_back(slice.size);
        ++length;
      } else if (kind == TFN_FLOAT_LIST) {
        const std::string_view floats = wire.is_delimited() ? wire.Delimited() : wire.Fixed32();
        if (floats.size() % sizeof(float) != 0) Reject("a float is cut short");
        floats_.append(floats);
        length += static_cast<int64_t>(floats.size() / sizeof(float));
      } else if (wire.is_delimited()) {
        for (Wire packed(wire.Delimited()); !packed.done(); ++length)
          integers_.push_back(static_cast<int64_t>(packed.TakeVarint()));
      } else {
        integers_.push_back(wire.Integer());
        ++length;
      }
    }
    return length;
  }

  const char* data_;
  std::string floats_;
  std::vector<int64_t> integers_;  // or the slices of bytes
};

struct Column {
  const tfn_private_feature* feature;
  int64_t* row_splits;
  Values values;
  std::string_view entry;  // in the current record; the last one with this name

  bool is_dense() const { return feature->length >= 0; }

  // Returns whether the entry fits.
  bool AppendRow(size_t row) {
    const Values::List list = values.Append(entry);
    entry = {};
    row_splits[row + 1] = row_splits[row] + list.length;
    if (list.kind == TFN_NO_LIST) return feature->required == 0;
    return list.kind == static_cast<uint32_t>(feature->kind) &&
           (!is_dense() || list.length == feature->length);
  }
};

// Finds columns by name. Records mostly list their features in one order, so it remembers what
// stood at each position, and seldom has to hash.
class ColumnIndex {
 public:
  explicit ColumnIndex(std::vector<Column>& columns) {
    for (Column& column : columns)
      by_name_[{column.feature->name, column.feature->name_size}] = &column;
  }

  Column* Find(std::string_view name, size_t position) {
    if (position < recent_.size() && recent_[position].first == name)
      return recent_[position].second;
    const auto found = by_name_.find(name);
    Column* column = found == by_name_.end() ? nullptr : found->second;
    if (position < recent_.size()) {
      recent_[position] = {name, column};
    } else if (position < kRemembered) {
      recent_.emplace_back(name, column);
    }
    return column;
  }

 private:
  static constexpr size_t kRemembered = 4096;

  std::unordered_map<std::string_view, Column*> by_name_;
  std::vector<std::pair<std::string_view, Column*>> recent_;
};

std::string JoinValues(const std::vector<Column>& columns, tfn_private_feature* features) {
  size_t size = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    features[i].values_at = size;
    size += (columns[i].values.bytes(features[i].kind).size() + 7) / 8 * 8;
  }
  std::string joined;
  joined.reserve(size);
  for (const Column& column : columns) {
    joined.resize(column.feature->values_at);
    joined.append(column.values.bytes(column.feature->kind));
  }
  return joined;
}

}  // namespace

std::string DecodeExamples(tfn_private_run& run, tfn_private_feature* features,
                           size_t feature_count, bool exhaustive, int64_t* row_splits) {
  std::vector<Column> columns;
  columns.reserve(feature_count);
  for (size_t i = 0; i < feature_count; ++i) {
    int64_t* splits = row_splits + i * (run.count + 1);
    splits[0] = 0;
    columns.push_back({&features[i], splits, Values(run.data), {}});
  }
  ColumnIndex index(columns);
  const auto has_list = [&](std::string_view entry) {
    return Values::Measure(run.data, entry).kind != TFN_NO_LIST;
  };
  ForEachRecord(run, [&](std::string_view example) {
    bool fits = true;
    size_t position = 0;
    const bool is_example =
        ForEachEntry(example, exhaustive, [&](std::string_view name, std::string_view entry) {
          Column* column = index.Find(name, position++);
          if (column == nullptr) {
            CheckUnread(entry);
            if (exhaustive && has_list(entry)) fits = false;
          } else if (column->entry.empty() || !column->is_dense() || has_list(entry)) {
            // In TensorFlow, an entry with no list does not hide a dense feature's earlier one.
            CheckUnread(std::exchange(column->entry, entry));
          }
        });
    if (!is_example && !columns.empty()) Reject("it has only fields that an Example lacks");
    for (Column& column : columns) fits = column.AppendRow(run.done) && fits;
    return fits;
  });
  return JoinValues(columns, features);
}

std::vector<tfn_private_feature_use> SurveyExamples(tfn_private_run& run, bool exhaustive) {
  std::vector<tfn_private_feature_use> uses;
  // By name and kind: an index in `uses`, plus one.
  std::unordered_map<std::string_view, std::array<size_t, TFN_INT64_LIST + 1>> places;
  std::unordered_map<std::string_view, Values::List> lists;
  ForEachRecord(run, [&](std::string_view example) {
    lists.clear();
    ForEachEntry(example, exhaustive, [&](std::string_view name, std::string_view entry) {
      const Values::List list = Values::Measure(run.data, entry);
      if (list.kind != TFN_NO_LIST) lists[name] = list;
    });
    for (const auto& [name, list] : lists) {
      size_t& place = places[name][list.kind];
      if (place == 0) {
        const auto record = static_cast<int64_t>(run.done);
        uses.push_back({SliceOf(run.data, name), list.kind, record, 0, list.length, list.length});
        place = uses.size();
      }
      tfn_private_feature_use& use = uses[place - 1];
      ++use.records;
      use.shortest = std::min(use.shortest, list.length);
      use.longest = std::max(use.longest, list.length);
    }
    return true;
  });
  return uses;
}

}  // namespace tfn::records
