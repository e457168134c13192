// A libFuzzer target for the record framing and for the in-place decoding of Examples and Events.
// Each input is read as a file and as one record. Beyond the sanitizers, it checks that results
// point inside the input, that the survey of an Example and its decoding agree, and that decoded
// columns come back the same from being encoded.
#include <cstdio>
#include <cstdlib>
#include <set>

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

// The index walks headers alone, and must find each record that a scan finds.
void CheckWalk(std::string_view data) {
  Slice found[3];
  int64_t ends[std::size(found)];
  tfn_private_scan_stop stop;
  const size_t scanned = ScanRecords(data, 0, found, std::size(found), stop);
  const size_t walked = WalkHeaders(data, ends, std::size(ends), stop);
  Check(walked >= scanned, "a walk goes as far as a scan");
  for (size_t i = 0, start = 0; i < walked; start = ends[i++]) {
    const bool is_sound = IsSoundRecord(data.substr(start, ends[i] - start));
    Check(i > scanned || is_sound == (i < scanned), "a walk and a scan agree on what is sound");
  }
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
  for (const std::string_view one : {record, {file}, {forged}}) CheckWalk(one);
}

using Features = std::vector<tfn_private_feature>;

Features FeaturesOf(std::string_view data, const std::vector<tfn_private_feature_use>& uses) {
  Features features;
  for (const tfn_private_feature_use& use : uses) {
    const std::string_view name = Inside(data, use.name);
    if (use.kind == TFN_NO_LIST) continue;
    features.push_back({name.data(), name.size(), static_cast<int32_t>(use.kind),
                        static_cast<int32_t>(use.is_feature_list), 0,
                        use.shortest == use.longest ? use.longest : -1});
  }
  return features;
}

// A feature list's steps may be of several kinds, and then no column holds them.
bool HasOneKindEach(const Features& features) {
  std::set<std::pair<std::string_view, int32_t>> names;
  for (const tfn_private_feature& one : features)
    names.emplace(std::string_view(one.name, one.name_size), one.is_feature_list);
  return names.size() == features.size();
}

tfn_private_decoded Decoded(std::string_view columns, size_t index) {
  return Load<tfn_private_decoded>(columns.substr(index * sizeof(tfn_private_decoded)));
}

tfn_private_groups Groups(std::string_view columns, Slice splits, Slice present) {
  Check(splits.size == 0 || splits.size == 8 * (present.size + 1), "each group has its split");
  return {present.size, reinterpret_cast<const int64_t*>(Inside(columns, splits).data()), 0,
          reinterpret_cast<const uint8_t*>(Inside(columns, present).data())};
}

void CheckEncoding(std::string_view data, const std::vector<Slice>& records,
                   const Features& features) {
  constexpr uint32_t kFlags = TFN_WITH_FEATURE_LISTS | TFN_JOIN_BYTES;
  tfn_private_run run = RunOf(data, records);
  const std::string columns = DecodeExamples(run, features.data(), features.size(), kFlags);
  std::vector<tfn_private_source_column> sources;
  for (const tfn_private_feature& feature : features) {
    const tfn_private_decoded parts = Decoded(columns, sources.size());
    const int64_t count = parts.values.size / (feature.kind == TFN_FLOAT_LIST ? 4 : 8);
    sources.push_back({feature.name, feature.name_size, feature.kind, feature.is_feature_list,
                       Inside(columns, parts.values).data(),
                       count - (feature.kind == TFN_BYTES_LIST ? 1 : 0),
                       Inside(columns, parts.joined).data(), parts.joined.size,
                       Groups(columns, parts.splits, parts.present),
                       Groups(columns, parts.steps, parts.has_steps)});
  }
  tfn_private_table table = {sources.data(), sources.size(), static_cast<int64_t>(run.done), 0, {}};
  std::vector<char> encoded(EncodedSize(table));
  EncodeExamples(table, encoded.data(), encoded.size());
  Check(table.failure == nullptr, "decoded columns can be encoded");

  const std::string_view file(encoded.data(), encoded.size());
  const std::vector<Slice> written = Scan(file);
  tfn_private_run again = RunOf(file, written);
  Check(DecodeExamples(again, features.data(), features.size(), kFlags) == columns,
        "encoded columns come back the same");
}

void CheckExamples(std::string_view data, const std::vector<Slice>& records, uint32_t flags) {
  tfn_private_run surveyed = RunOf(data, records);
  const Features features = FeaturesOf(data, SurveyExamples(surveyed, flags));
  tfn_private_run run = RunOf(data, records);
  const std::string columns = DecodeExamples(run, features.data(), features.size(), flags);
  for (size_t i = 0; i < features.size(); ++i) {
    std::string_view values = Inside(columns, Decoded(columns, i).values);
    for (; features[i].kind == TFN_BYTES_LIST && !values.empty();
         values.remove_prefix(sizeof(Slice)))
      Inside(data, Load<Slice>(values));
  }
  if (!HasOneKindEach(features)) return;
  if (run.count == 1 && surveyed.done == 1 && !features.empty())
    Check(run.done == 1, "an Example fits its own survey");
  CheckEncoding(data, records, features);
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
    CheckExamples(data, records, size % 4);
    CheckEvents(data, records);
  }
  return 0;
}
