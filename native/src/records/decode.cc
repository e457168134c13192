#include "records/decode.h"

#include <utility>

#include "records/plain_example.h"

namespace tfn::records {
namespace {

class ExampleDecoder {
 public:
  ExampleDecoder(const ExamplePlan& plan, tfn_private_feature_column* columns, size_t rows)
      : plan_(plan),
        forms_(plan.forms.data()),
        columns_(columns),
        count_(plan.forms.size()),
        rows_(static_cast<int64_t>(rows)) {
    for (size_t i = 0; rows == 0 && i < count_; ++i) ColumnAt(i).Start();
  }

  // Returns whether the record fits. One that does not, or is rejected, may leave a part of a row.
  bool Append(std::string_view example) {
    if (!AppendPlain(example)) {
      DropPartOfRow();
      if (!AppendAnyEncoding(example)) return false;
    }
    ++rows_;
    has_part_of_row_ = false;
    return true;
  }

  void DropPartOfRow() {
    if (!std::exchange(has_part_of_row_, false)) return;
    for (size_t i = 0; i < count_; ++i) ColumnAt(i).KeepRows(rows_);
  }

 private:
  FeatureColumn ColumnAt(size_t index) const { return {forms_[index], columns_[index]}; }
  bool is_exhaustive() const { return (plan_.flags & TFN_EXHAUSTIVE) != 0; }

  // Declines a name that is given twice. It declines any fault too, so that errors have one source.
  [[gnu::noinline]] bool AppendPlain(std::string_view example) try {
    if (!plain_.Find(example, plan_.features)) return false;
    has_part_of_row_ = true;
    const int64_t row = rows_;
    const FeatureForm* forms = forms_;
    tfn_private_feature_column* columns = columns_;
    size_t found = 0;
    for (const auto& [list, index] : plain_) {
      if (index == NameTable::kAbsent) {
        if (is_exhaustive() && list.kind != TFN_NO_LIST) return false;
        list.Read(NoValues());
        continue;
      }
      FeatureColumn column(forms[index], columns[index]);
      if (column.list_count() != row) return false;
      if (!column.EndList({list.kind, column.Takes(list.kind) ? list.Read(column) : 0}))
        return false;
      ++found;
    }
    return found == count_ || AppendAbsent();
  } catch (const Malformed&) {
    return false;
  }

  bool AppendAbsent() {
    for (size_t i = 0; i < count_; ++i) {
      FeatureColumn column = ColumnAt(i);
      if (column.form().is_feature_list) {
        column.EndSteps(rows_, 0, false);
      } else if (column.list_count() == rows_ && !column.EndList({})) {
        return false;
      }
    }
    return true;
  }

  // The last entry with a name counts, so all are found before any is read.
  bool AppendAnyEncoding(std::string_view example) {
    entries_.assign(count_, {});
    fits_ = true;
    const bool is_example = ForEachEntry(
        example, plan_.flags,
        [&](std::string_view name, std::string_view entry) { TakeFeature(name, entry); },
        [&](std::string_view name, std::string_view entry) { TakeFeatureList(name, entry); });
    if (!is_example && count_ > 0) Reject("it has only fields that an Example lacks");
    has_part_of_row_ = true;
    for (size_t i = 0; i < count_; ++i) AppendEntry(ColumnAt(i), entries_[i]);
    return fits_;
  }

  static bool HasList(std::string_view entry) {
    return ReadEntry(entry, NoValues()).kind != TFN_NO_LIST;
  }

  void TakeFeature(std::string_view name, std::string_view entry) {
    const uint32_t index = plan_.features.Find(name);
    if (index == NameTable::kAbsent) {
      ForEachField(entry, 2, CheckUnreadFeature);
      if (is_exhaustive() && HasList(entry)) fits_ = false;
    } else if (entries_[index].empty() || !forms_[index].is_dense() || HasList(entry)) {
      // In TensorFlow, an entry with no list does not hide a dense feature's earlier one.
      ForEachField(std::exchange(entries_[index], entry), 2, CheckUnreadFeature);
    }
  }

  void TakeFeatureList(std::string_view name, std::string_view entry) {
    if (const uint32_t index = plan_.feature_lists.Find(name); index != NameTable::kAbsent) {
      ForEachStep(std::exchange(entries_[index], entry), CheckUnreadFeature);
      return;
    }
    ForEachStep(entry, [&](std::string_view step) {
      CheckUnreadFeature(step);
      if (is_exhaustive() && ReadStep(step, NoValues()).kind != TFN_NO_LIST) fits_ = false;
    });
  }

  // After a misfit the rest is still read, since a malformed record may be skipped.
  void AppendEntry(FeatureColumn column, std::string_view entry) {
    if (!column.form().is_feature_list) {
      const ListShape list = ReadEntry(entry, column);
      fits_ = fits_ && column.EndList(list);
      return;
    }
    int64_t count = 0;
    ForEachStep(entry, [&](std::string_view step) {
      const ListShape list = ReadStep(step, column);
      fits_ = fits_ && column.EndList(list);
      ++count;
    });
    column.EndSteps(rows_, count, !entry.empty());
  }

  const ExamplePlan& plan_;
  const FeatureForm* forms_;
  tfn_private_feature_column* columns_;
  size_t count_;
  int64_t rows_;
  bool has_part_of_row_ = false;
  PlainEntries plain_;
  std::vector<std::string_view> entries_;
  bool fits_ = true;
};

}  // namespace

ExamplePlan::ExamplePlan(std::string_view given, const tfn_private_feature* described, size_t count,
                         uint32_t decoding)
    : constants(given), flags(decoding) {
  forms.reserve(count);
  for (uint32_t column = 0; column < count; ++column) {
    const tfn_private_feature& feature = described[column];
    forms.push_back({static_cast<uint8_t>(feature.kind), feature.is_feature_list != 0,
                     (flags & TFN_FOR_ARROW) != 0, feature.length, feature.default_count,
                     constants.data() + feature.default_start});
    NameTable& names = feature.is_feature_list != 0 ? feature_lists : features;
    names.Add(given.substr(feature.name.start, feature.name.size), column);
  }
}

void DecodeExamples(const ExamplePlan& plan, tfn_private_run& run,
                    tfn_private_feature_column* columns, size_t rows) {
  ExampleDecoder decoder(plan, columns, rows);
  ForEachRecord(run, [&](std::string_view example) { return decoder.Append(example); });
  decoder.DropPartOfRow();
}

}  // namespace tfn::records
