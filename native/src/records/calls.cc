// The C functions of private/records.h.
#include <utf8_validity.h>

#include "base/crc32c.h"
#include "base/platform.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "records/decode.h"
#include "records/encode.h"
#include "records/events.h"
#include "records/framing.h"
#include "records/survey.h"
#include "values/payload.h"

using namespace tfn;

bool records::IsUtf8(std::string_view bytes) {
  return utf8_range::IsStructurallyValid({bytes.data(), bytes.size()});
}

namespace {

tfn_handle ViewOfResult(std::string bytes) {
  return WithLock([&] { return NewHandle(*MakeRef<View>(Adopt(std::move(bytes)), false)); });
}

void KeepState(tfn_private_state& state, records::State* object) { state.object = object; }

template <class Derived>
Derived& StateAs(const tfn_private_state& state) {
  return *static_cast<Derived*>(static_cast<records::State*>(state.object));
}

records::ExampleSurvey& SurveyIn(tfn_private_state& state) {
  if (state.object == nullptr) KeepState(state, new records::ExampleSurvey);
  return StateAs<records::ExampleSurvey>(state);
}

}  // namespace

tfn_result tfn_private_scan_records(const char* data, size_t size, size_t position,
                                    tfn_private_slice* found, size_t capacity,
                                    tfn_private_scan_stop* stop) {
  return Guarded([&] {
    return static_cast<tfn_result>(
        records::ScanRecords({data, size}, position, found, capacity, *stop));
  });
}

tfn_result tfn_private_walk_headers(const char* data, size_t size, int64_t* ends, size_t capacity,
                                    tfn_private_scan_stop* stop) {
  return Guarded([&] {
    return static_cast<tfn_result>(records::WalkHeaders({data, size}, ends, capacity, *stop));
  });
}

tfn_result tfn_private_find_header(const char* data, size_t size, size_t position) {
  return Guarded(
      [&] { return static_cast<tfn_result>(records::FindHeader({data, size}, position)); });
}

tfn_result tfn_private_extend_crc(uint32_t crc, const char* data, size_t size) {
  NoteWork(size);
  return ExtendCrc32c(crc, {data, size});
}

tfn_result tfn_private_masked_crc(uint32_t crc, const char* data, size_t size) {
  return Guarded([&] { return Masked(ExtendCrc32c(crc, {data, size})); });
}

tfn_result tfn_private_free_state(tfn_private_state* state) {
  return Guarded([&] {
    delete static_cast<records::State*>(std::exchange(state->object, nullptr));
    return TFN_OK;
  });
}

tfn_result tfn_private_plan_examples(tfn_private_state* plan, const char* constants, size_t size,
                                     const tfn_private_feature* features, size_t feature_count,
                                     int32_t flags) {
  return Guarded([&] {
    KeepState(*plan, new records::ExamplePlan({constants, size}, features, feature_count, flags));
    return TFN_OK;
  });
}

tfn_result tfn_private_decode_examples(const tfn_private_state* plan, tfn_private_run* run,
                                       tfn_private_feature_column* columns, size_t rows) {
  return Guarded([&] {
    records::DecodeExamples(StateAs<records::ExamplePlan>(*plan), *run, columns, rows);
    return TFN_OK;
  });
}

tfn_handle tfn_private_survey_examples(tfn_private_run* run, tfn_private_state* survey,
                                       int32_t flags) {
  return Guarded([&] { return ViewOfResult(SurveyIn(*survey).Add(*run, flags)); });
}

tfn_handle tfn_private_surveyed_uses(tfn_private_state* survey) {
  return Guarded([&] { return ViewOfResult(SurveyIn(*survey).Uses()); });
}

tfn_result tfn_private_encoded_size(tfn_private_table* table) {
  return Guarded([&] { return static_cast<tfn_result>(records::EncodedSize(*table)); });
}

tfn_result tfn_private_encode_examples(tfn_private_table* table, char* target, size_t size) {
  return Guarded([&] {
    platform::AdviseHugePages(target, size);
    records::EncodeExamples(*table, target, size);
    return TFN_OK;
  });
}

tfn_handle tfn_private_summary_values(tfn_private_run* run) {
  return Guarded(
      [&] { return ViewOfResult(std::string(records::BytesOf(records::SummaryValues(*run)))); });
}
