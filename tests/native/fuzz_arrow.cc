// The libFuzzer target for Arrow columns. An input is one byte that picks the columns, and then
// bytes. They must give the row that they give once they are parsed and written again.
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "check.h"
#include "column.h"
#include "columns/arrow_export.h"
#include "schemas.h"

namespace {

using tfn::columns::ArrowArray;
using tfn::columns::ArrowSchema;

// The fields named `self` stay as wire bytes.
constexpr std::string_view kSchema = R"(
edition = "2023";
import "google/protobuf/duration.proto";
import "google/protobuf/timestamp.proto";
enum Closed { option features.enum_type = CLOSED; ZERO = 0; ONE = 1; }
message Needy { int32 id = 1 [features.field_presence = LEGACY_REQUIRED]; Row self = 2; }
message Part {
  sint32 a = 1; string b = 2; repeated bool c = 3; map<sint64, Closed> d = 4;
  oneof choice { double e = 5; Needy f = 6; }
  extensions 7;
}
extend Part { repeated sfixed32 added = 7; }
message Row {
  repeated Part parts = 1; Part part = 2; map<string, Part> named = 3; repeated sint64 marks = 4;
  google.protobuf.Timestamp start = 5; repeated google.protobuf.Duration spans = 6;
  Part group = 7 [features.message_encoding = DELIMITED]; repeated Closed kinds = 8;
  string raw = 9 [features.utf8_validation = NONE]; repeated Row self = 10;
  map<bool, Needy> needs = 11; oneof choice { bytes x = 12; Part y = 13; } repeated double z = 200;
})";

// Field numbers, with a zero after each path.
const std::vector<int32_t> kColumns[] = {
    {}, {1, 1, 0, 3, 6, 0}, {13, 5, 0, 5, 1, 0}, {10, 2, 4, 0, 7, 0}};

int32_t RowType() {
  const tfn_private_schema_source source{"row.proto", "row.proto", kSchema.data(), kSchema.size(),
                                         0};
  static tfn_private_kept kept;
  const auto schema = static_cast<int32_t>(tfn_private_schema_load(&source, 1, 0, &kept));
  CHECK(schema >= 0);
  return static_cast<int32_t>(tfn_schema_find_type(schema, "Row"));
}

tfn_handle NewBuilder(int32_t type, const std::vector<int32_t>& columns, bool discards) {
  std::vector<tfn_private_step> steps;
  std::vector<int64_t> lengths{0};
  for (const int32_t number : columns) {
    if (number == 0) {
      lengths.push_back(0);
    } else {
      steps.push_back({number, TFN_PICK_ALL, 0, nullptr, 0});
      ++lengths.back();
    }
  }
  return tfn_private_arrow_builder(type, steps.data(), lengths.data(), lengths.size() - 1,
                                   discards);
}

tfn_result Append(tfn_handle builder, std::string_view bytes) {
  const int64_t span[] = {0, static_cast<int64_t>(bytes.size())};
  return tfn_private_arrow_append(builder, bytes.data(), bytes.size(), span, 1);
}

void Dump(const ArrowSchema& schema, const ArrowArray& array, bool is_wire, std::string& all) {
  const auto add = [&](int place, size_t size) {
    all.append(static_cast<const char*>(array.buffers[place]), size);
  };
  const std::string_view format = schema.format;
  const auto count = static_cast<size_t>(array.length);
  is_wire = std::strcmp(schema.name, "item") == 0 ? is_wire : std::strcmp(schema.name, "self") == 0;
  all += std::to_string(count);
  if (array.null_count > 0) add(0, (count + 7) / 8);
  if (format == "U" || format == "Z") {
    const size_t before = all.size();
    add(1, 8 * (count + 1));
    add(2, static_cast<const int64_t*>(array.buffers[1])[count]);
    if (is_wire) all.resize(before);
  } else if (format == "+L" || format == "+m") {
    add(1, (format == "+L" ? 8 : 4) * (count + 1));
  } else if (format != "+s") {
    add(1, format == "b" ? (count + 7) / 8 : count * (std::strchr("iIf", format[0]) ? 4 : 8));
  }
  for (int64_t i = 0; i < array.n_children; ++i)
    Dump(*schema.children[i], *array.children[i], is_wire, all);
}

// A row follows the input's, and would show anything that a refusal had left.
std::string Finished(tfn_handle builder) {
  CHECK(Append(builder, "\x0a\x03\x12\x01z\x12\x02\x08\x01") == TFN_OK);
  std::string all;
  Dump(*reinterpret_cast<ArrowSchema*>(tfn_private_arrow_schema(builder)),
       *reinterpret_cast<ArrowArray*>(tfn_private_arrow_finish(builder)), false, all);
  return all;
}

void Compare(uint8_t choice, std::string_view bytes) {
  static const int32_t type = RowType();
  const std::vector<int32_t>& columns = kColumns[choice / 2 % std::size(kColumns)];
  const Held direct(NewBuilder(type, columns, choice % 2));
  const Held again(NewBuilder(type, columns, choice % 2));
  const tfn_result status = Append(direct.handle, bytes);
  const tfn_source source{bytes.data(), bytes.size(), nullptr, nullptr, 0, 0};
  const Held message(tfn_parse(type, 0, &source, 0));
  if (message.handle < 0) {
    CHECK(status == TFN_DECODE_FAILED);
  } else {
    std::string plain(tfn_byte_size(message.handle), '\0');
    CHECK(tfn_serialize(message.handle, 0, plain.data(), plain.size()) >= 0);
    CHECK(status == TFN_OK || status == TFN_ENCODE_FAILED);
    CHECK(Append(again.handle, plain) == status);
  }
  CHECK(Finished(direct.handle) == Finished(again.handle));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) Compare(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  CheckNothingIsLeft();
  return 0;
}
