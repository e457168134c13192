// Examples as columns. private/records.h describes the results.
#pragma once

#include "records/feature_column.h"
#include "records/name_table.h"

namespace tfn::records {

class ColumnNames {
 public:
  // Of two columns with one name, the last is found.
  void Add(std::string_view name, uint32_t column);
  [[gnu::always_inline]] uint32_t Find(std::string_view name) const {
    const uint32_t number = names_.Find(name);
    return number == NameTable::kAbsent ? number : columns_[number];
  }

 private:
  NameTable names_;
  std::vector<uint32_t> columns_;
};

struct ExamplePlan final : State {
  ExamplePlan(std::string_view given, const tfn_private_feature* described, size_t count,
              uint32_t decoding);

  std::string constants;
  uint32_t flags;
  std::vector<FeatureForm> forms;
  ColumnNames features;
  ColumnNames feature_lists;
};

void DecodeExamples(const ExamplePlan& plan, tfn_private_run& run,
                    tfn_private_feature_column* columns, size_t rows);

}  // namespace tfn::records
