// Examples as columns. private/records.h describes the results.
#pragma once

#include "records/feature_column.h"
#include "records/name_table.h"

namespace tfn::records {

struct ExamplePlan final : State {
  ExamplePlan(std::string_view given, const tfn_private_feature* described, size_t count,
              uint32_t decoding);

  std::string constants;
  uint32_t flags;
  std::vector<FeatureForm> forms;
  // Each gives a column's index.
  NameTable features;
  NameTable feature_lists;
};

void DecodeExamples(const ExamplePlan& plan, tfn_private_run& run,
                    tfn_private_feature_column* columns, size_t rows);

}  // namespace tfn::records
