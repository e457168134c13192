#include "records/events.h"

#include "base/wire.h"

namespace tfn::records {
namespace {

using Row = tfn_private_summary_value;

// The bytes of a DT_FLOAT scalar in the forms that summary writers use. Any other tensor gives
// none, and is left to the real decoder.
std::string_view PlainFloat(std::string_view tensor) {
  enum : uint8_t { kDtype = 1, kShape = 2, kContent = 4, kFloatVal = 5 };
  constexpr int64_t kDtFloat = 1;
  int64_t dtype = 0;
  std::string_view value;
  for (Wire wire(tensor); wire.Next();) {
    if (wire.number() == kDtype) {
      dtype = wire.Integer();
      continue;
    }
    if (!wire.is_delimited()) return {};
    const std::string_view bytes = wire.Delimited();
    if (wire.number() == kShape && bytes.empty()) continue;
    const bool has_values = wire.number() == kContent || wire.number() == kFloatVal;
    if (!has_values || !value.empty() || bytes.size() != sizeof(float)) return {};
    value = bytes;
  }
  return dtype == kDtFloat ? value : std::string_view();
}

void ReadMetadata(const char* data, std::string_view metadata, Row& row) {
  enum : uint8_t { kPluginData = 1, kDataClass = 4 };
  for (Wire wire(metadata); wire.Next();) {
    if (wire.number() == kPluginData) {
      ForEachField(wire.Delimited(), 1,
                   [&](std::string_view name) { row.plugin = SliceOf(data, name); });
    } else if (wire.number() == kDataClass) {
      row.data_class = wire.Integer();
    } else {
      wire.Skip();
    }
  }
}

// Returns whether the Summary.Value holds a simple_value or a tensor.
bool ReadSummaryValue(const char* data, std::string_view value, Row& row) {
  enum : uint8_t { kTag = 1, kSimple = 2, kAudio = 6, kNodeName = 7, kTensor = 8, kMetadata = 9 };
  uint32_t member = 0;
  std::string_view number;
  Slice node_name{};
  for (Wire wire(value); wire.Next();) {
    switch (wire.number()) {
      case kTag:
        row.tag = SliceOf(data, wire.Delimited());
        break;
      case kNodeName:
        node_name = SliceOf(data, wire.Delimited());
        break;
      case kMetadata:
        ReadMetadata(data, wire.Delimited(), row);
        break;
      case kSimple:
        number = wire.Fixed32();
        member = kSimple;
        break;
      case kTensor:
        number = PlainFloat(wire.Delimited());
        if (member == kTensor) number = {};  // the two have to be merged
        member = kTensor;
        break;
      default:
        if (wire.number() <= kAudio && wire.is_delimited()) member = wire.number();
        wire.Skip();
    }
  }
  if (row.tag.size == 0) row.tag = node_name;  // as early tensor summaries were named
  row.form = member == kTensor ? TFN_TENSOR_VALUE : TFN_SIMPLE_VALUE;
  if (number.empty()) {
    row.undecoded = SliceOf(data, value);
  } else {
    row.number = Load<float>(number);
  }
  return member == kSimple || member == kTensor;
}

bool IsStart(std::string_view session_log) {
  constexpr int64_t kStart = 1;
  int64_t status = 0;
  for (Wire wire(session_log); wire.Next();) {
    if (wire.number() == 1) {
      status = wire.Integer();
    } else {
      wire.Skip();
    }
  }
  return status == kStart;
}

}  // namespace

std::vector<Row> SummaryValues(tfn_private_run& run) {
  enum : uint8_t { kWallTime = 1, kStep = 2, kSummary = 5, kSessionLog = 7, kLastOfOneof = 9 };
  std::vector<Row> rows;
  std::vector<Row> in_event;
  ForEachRecord(run, [&](std::string_view event) {
    double wall_time = 0;
    int64_t step = 0;
    in_event.clear();
    for (Wire wire(event); wire.Next();) {
      if (wire.number() == kWallTime) {
        wall_time = Load<double>(wire.Fixed64());
      } else if (wire.number() == kStep) {
        step = wire.Integer();
      } else if (wire.number() == kSummary) {
        ForEachField(wire.Delimited(), 1, [&](std::string_view value) {
          Row row{};
          if (ReadSummaryValue(run.data, value, row)) in_event.push_back(row);
        });
      } else if (wire.number() == kSessionLog && wire.is_delimited()) {
        in_event.clear();
        if (IsStart(wire.Delimited())) in_event.emplace_back().form = TFN_SESSION_START;
      } else {
        if (wire.number() <= kLastOfOneof && wire.is_delimited()) in_event.clear();
        wire.Skip();
      }
    }
    for (Row& row : in_event) {
      row.record = static_cast<int64_t>(run.done);
      row.step = step;
      row.wall_time = wall_time;
      rows.push_back(row);
    }
    return true;
  });
  return rows;
}

}  // namespace tfn::records
