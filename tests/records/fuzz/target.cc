// A libFuzzer target for the record framing and for the in-place decoding of Examples and Events.
// Each input is read as a file and as one record. Beyond the sanitizers, it checks that results
// point inside the input, that the survey of an Example and its decoding agree, that the one-pass
// and the general decoding do, and that decoded columns come back the same from being encoded.
#include <cstdio>
#include <cstdlib>
#include <deque>

#include "base/crc32c.h"
#include "records/decode.h"
#include "records/encode.h"
#include "records/events.h"
#include "records/framing.h"
#include "records/survey.h"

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
  return {data.data(), records.data(), records.size(), 0, nullptr, 0};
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

struct Features {
  std::string constants;
  std::vector<tfn_private_feature> described;
  bool fit_all;  // of the records that were surveyed

  std::string_view name(size_t index) const { return Inside(constants, described[index].name); }
};

// Reads only every `stride`th name. With a stride of 3, every feature is ragged.
Features Surveyed(tfn_private_run& run, uint32_t flags, size_t stride) {
  ExampleSurvey survey;
  const bool has_conflict = !survey.Add(run, flags).empty();
  const std::string uses = survey.Uses();
  const auto count = Load<size_t>(uses);
  const char* table = uses.data() + sizeof count;
  // The survey forgets a feature list that a later, empty one replaces.
  const bool has_every_name = stride == 1 && (flags & TFN_WITH_FEATURE_LISTS) == 0;
  Features features = {uses.substr(sizeof count + count * sizeof(tfn_private_feature_use)),
                       {},
                       !has_conflict && ((flags & TFN_EXHAUSTIVE) == 0 || has_every_name)};
  // This default is the string "?", and its first bytes are the number 0.
  const auto default_start = static_cast<int64_t>(features.constants.size());
  features.constants.append(BytesOf(std::vector<int64_t>{0, 1})).append("?");
  for (size_t i = 0; i < count; i += stride) {
    const auto use = LoadAt<tfn_private_feature_use>(table + i * sizeof(tfn_private_feature_use));
    if (use.kind == TFN_NO_LIST) continue;
    const int64_t length = use.shortest == use.longest && stride != 3 ? use.longest : -1;
    features.described.push_back(
        {use.name, use.kind, use.is_feature_list, length, default_start, 1});
  }
  return features;
}

std::string_view BytesIn(const tfn_private_array& array) {
  return {array.size > 0 ? array.data : "", array.size};
}

// Goes on after each record that is malformed or does not fit, so that each is taken back.
class Decoded {
 public:
  std::vector<tfn_private_feature_column> columns;
  std::vector<Slice> taken;

  Decoded(const Features& features, uint32_t flags, std::string_view data,
          const std::vector<Slice>& records)
      : columns(features.described.size()),
        plan_(features.constants, features.described.data(), columns.size(), flags) {
    size_t next = 0;
    do {
      tfn_private_run run = {
          data.data(), records.data() + next, records.size() - next, 0, nullptr, 0};
      DecodeExamples(plan_, run, columns.data(), taken.size());
      taken.insert(taken.end(), run.records, run.records + run.done);
      next += run.done + 1;
    } while (next < records.size());
  }
  ~Decoded() {
    for (const tfn_private_array& array : Arrays()) std::free(array.data);
  }

  bool operator==(const Decoded& other) const {
    const auto ours = Arrays();
    const auto theirs = other.Arrays();
    return taken.size() == other.taken.size() &&
           std::equal(ours.begin(), ours.end(), theirs.begin(),
                      [](auto& left, auto& right) { return BytesIn(left) == BytesIn(right); });
  }

  void CheckStringsAreIn(std::string_view data) const {
    for (const tfn_private_feature_column& column : columns) {
      auto rest = BytesIn(column.values);
      for (; column.has_strings != 0 && !rest.empty();
           rest.remove_prefix(sizeof(tfn_private_string))) {
        const auto string = Load<tfn_private_string>(rest);
        const std::string_view value(static_cast<const char*>(string.data), string.size);
        if (value.data() != &plan_.constants.back()) Inside(data, SliceOf(data.data(), value));
      }
    }
  }

 private:
  std::vector<tfn_private_array> Arrays() const {
    std::vector<tfn_private_array> arrays;
    for (const tfn_private_feature_column& one : columns) {
      arrays.insert(arrays.end(),
                    {one.values, one.joined, one.splits, one.present, one.steps, one.has_steps});
    }
    return arrays;
  }

  ExamplePlan plan_;
};

// The encoder takes a bool for each of the decoder's bits, and `bools` keeps those.
tfn_private_groups Groups(int64_t count, int64_t length, const tfn_private_array& splits,
                          const tfn_private_array& bits, std::deque<std::vector<uint8_t>>& bools) {
  if (splits.size == 0) return {count, nullptr, length, nullptr};
  const auto size = static_cast<size_t>(count);
  Check(splits.size == 8 * (size + 1) && bits.size == (size + 7) / 8,
        "each group has its split and its bit");
  std::vector<uint8_t>& present = bools.emplace_back(count);
  for (int64_t i = 0; i < count; ++i) present[i] = bits.data[i / 8] >> i % 8 & 1;
  return {count, reinterpret_cast<const int64_t*>(splits.data), 0, present.data()};
}

void CheckEncoding(const Features& features, const Decoded& decoded) {
  const auto rows = static_cast<int64_t>(decoded.taken.size());
  std::deque<std::vector<uint8_t>> bools;
  std::vector<tfn_private_source_column> sources;
  for (const tfn_private_feature& feature : features.described) {
    const tfn_private_feature_column& column = decoded.columns[sources.size()];
    const std::string_view name = features.name(sources.size());
    const int64_t count = column.values.size / (feature.kind == TFN_FLOAT_LIST ? 4 : 8);
    sources.push_back(
        {name.data(), name.size(), static_cast<int32_t>(feature.kind),
         static_cast<int32_t>(feature.is_feature_list), BytesIn(column.values).data(),
         count - (feature.kind == TFN_BYTES_LIST ? 1 : 0), BytesIn(column.joined).data(),
         static_cast<int64_t>(column.joined.size),
         Groups(column.list_count, feature.length, column.splits, column.present, bools),
         Groups(rows, 0, column.steps, column.has_steps, bools)});
  }
  tfn_private_table table = {sources.data(), sources.size(), rows, 0, {}};
  std::vector<char> encoded(EncodedSize(table));
  EncodeExamples(table, encoded.data(), encoded.size());
  Check(table.failure == nullptr, "decoded columns can be encoded");

  const std::string_view file(encoded.data(), encoded.size());
  Check(Decoded(features, TFN_WITH_FEATURE_LISTS | TFN_FOR_ARROW, file, Scan(file)) == decoded,
        "encoded columns come back the same");
}

// An empty map in front changes nothing in an Example, except that it is no longer plain.
void CheckAnyEncoding(const Features& features, uint32_t flags, std::string_view data,
                      const Decoded& decoded) {
  std::string longer;
  std::vector<Slice> records;
  for (const Slice record : decoded.taken) {
    records.push_back({static_cast<int64_t>(longer.size()), record.size + 2});
    longer.append("\n\0", 2).append(Inside(data, record));
  }
  Check(Decoded(features, flags, longer, records) == decoded, "both ways to decode agree");
}

void CheckExamples(std::string_view data, const std::vector<Slice>& records, uint32_t flags,
                   size_t skipped_names) {
  tfn_private_run surveyed = RunOf(data, records);
  const Features features = Surveyed(surveyed, flags, skipped_names + 1);
  Decoded(features, flags, data, records).CheckStringsAreIn(data);
  const Decoded decoded(features, flags | TFN_FOR_ARROW, data, records);
  if (records.size() == 1 && surveyed.done == 1 && features.fit_all && !features.described.empty())
    Check(decoded.taken.size() == 1, "an Example fits its own survey");
  CheckAnyEncoding(features, flags | TFN_FOR_ARROW, data, decoded);
  CheckEncoding(features, decoded);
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
    CheckExamples(data, records, size % 4, size / 4 % 3);
    CheckEvents(data, records);
  }
  return 0;
}
