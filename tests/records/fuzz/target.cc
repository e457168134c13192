// A libFuzzer target for the record framing and for the in-place decoding of Examples and Events.
// Each input is read as a file and as one record. Beyond the sanitizers, it checks that results
// point inside the input, and that the survey of an Example and its decoding agree.
#include <cstdio>
#include <cstdlib>

#include "base/crc32c.h"
#include "records/events.h"
#include "records/examples.h"
#include "records/framing.h"

using namespace tfn;
using namespace tfn::records;

uint32_t tfn::Crc32c(std::string_view bytes) { return PortableCrc32c(bytes); }
bool tfn::records::IsUtf8(std::string_view bytes) { return bytes.find('\xff') == bytes.npos; }

namespace {

void Check(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "it is not true that %s\n", claim);
  std::abort();
}

std::string_view Inside(std::string_view data, Slice slice) {
  const auto size = static_cast<int64_t>(data.size());
  Check(slice.start >= 0 && slice.size >= 0 && slice.start <= size - slice.size,
        "a slice is inside the input");
  return data.substr(slice.start, slice.size);
}

tfn_private_run RunOf(std::string_view data, const std::vector<Slice>& records) {
  return {data.data(), records.data(), records.size(), 0, nullptr};
}

// Goes on after damage, as on_error="skip" does.
std::vector<Slice> Scan(std::string_view data) {
  std::vector<Slice> records;
  for (size_t position = 0; position + TFN_RECORD_HEADER_SIZE <= data.size();) {
    Slice found[3];
    tfn_private_scan_stop stop;
    const size_t count = ScanRecords(data, position, found, std::size(found), stop);
    Check(stop.position <= data.size(), "a scan stops inside the input");
    for (size_t i = 0; i < count; ++i) Inside(data, found[i]);
    records.insert(records.end(), found, found + count);
    position = stop.reason == TFN_SCAN_FULL ? stop.position : FindHeader(data, stop.position + 1);
  }
  return records;
}

// Random bytes seldom have a right CRC, so this frames them.
void CheckFraming(std::string_view record) {
  const auto with_crc = [](std::string_view bytes) {
    const std::vector<uint32_t> crc = {Masked(Crc32c(bytes))};
    return std::string(bytes).append(BytesOf(crc));
  };
  const std::string file =
      with_crc(BytesOf(std::vector<uint64_t>{record.size()})) + with_crc(record);
  const std::vector<Slice> records = Scan(file);
  Check(records.size() == 1 && Inside(file, records[0]) == record, "a framed record comes back");

  const std::string forged = with_crc(record.substr(0, 8)).append(record);
  Scan({std::vector<char>(forged.begin(), forged.end()).data(), forged.size()});
}

void CheckExamples(std::string_view data, const std::vector<Slice>& records, bool exhaustive) {
  tfn_private_run surveyed = RunOf(data, records);
  const std::vector<tfn_private_feature_use> uses = SurveyExamples(surveyed, exhaustive);
  std::vector<tfn_private_feature> features;
  for (const tfn_private_feature_use& use : uses) {
    const std::string_view name = Inside(data, use.name);
    const int64_t length = use.shortest == use.longest ? use.longest : -1;
    features.push_back({name.data(), name.size(), static_cast<int32_t>(use.kind), 0, length, 0});
  }
  tfn_private_run run = RunOf(data, records);
  std::vector<int64_t> splits(features.size() * (run.count + 1));
  const std::string values =
      DecodeExamples(run, features.data(), features.size(), exhaustive, splits.data());
  for (size_t i = 0; i < features.size(); ++i) {
    const int64_t count = splits[i * (run.count + 1) + run.done];
    const int32_t kind = features[i].kind;
    const int64_t size = count * (kind == TFN_BYTES_LIST ? 16 : kind == TFN_FLOAT_LIST ? 4 : 8);
    const std::string_view column =
        Inside(values, {static_cast<int64_t>(features[i].values_at), size});
    for (int64_t j = 0; kind == TFN_BYTES_LIST && j < count; ++j)
      Inside(data, Load<Slice>(column.substr(j * sizeof(Slice))));
    if (run.count == 1 && surveyed.done == 1)
      Check(run.done == 1 && count == uses[i].longest, "an Example fits its own survey");
  }
}

void CheckEvents(std::string_view data, const std::vector<Slice>& records) {
  tfn_private_run run = RunOf(data, records);
  for (const tfn_private_summary_value& value : SummaryValues(run)) {
    Check(value.record < static_cast<int64_t>(run.done), "a value is from a sound Event");
    for (const Slice slice : {value.tag, value.plugin, value.undecoded}) Inside(data, slice);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const std::string_view data(reinterpret_cast<const char*>(bytes), size);
  CheckFraming(data);
  const auto length = static_cast<int64_t>(size);
  const Slice whole = {0, length};
  const std::vector<Slice> halves = {{0, length / 2}, {length / 2, length - length / 2}, whole};
  for (const std::vector<Slice>& records : {Scan(data), std::vector<Slice>{whole}, halves}) {
    CheckExamples(data, records, size % 2 == 0);
    CheckEvents(data, records);
  }
  return 0;
}
