// The libFuzzer target for delimited streams, which must be cut where libprotobuf's reader cuts.
#include <google/protobuf/io/coded_stream.h>

#include <cstdint>
#include <string>

#include "check.h"
#include "records_delimited.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const char* data = reinterpret_cast<const char*>(bytes);
  tfn_private_slice found[8];
  tfn_private_scan_stop stop;
  const tfn_result count =
      tfn_private_scan_delimited(data, size, 0, found, std::size(found), &stop);
  CHECK(count >= 0);

  google::protobuf::io::CodedInputStream input(bytes, static_cast<int>(size));
  uint64_t length = 0;
  for (tfn_result i = 0; i < count; ++i) {
    CHECK(input.ReadVarint64(&length) && static_cast<int64_t>(length) == found[i].size);
    CHECK(input.CurrentPosition() == found[i].start && input.Skip(static_cast<int>(length)));
    CHECK(tfn_private_is_whole_fields(data + found[i].start, length) >= 0);
  }
  CHECK(static_cast<size_t>(input.CurrentPosition()) == stop.position);
  if (stop.reason == TFN_SCAN_INCOMPLETE) {
    CHECK(stop.needed > size - stop.position);
    CHECK(!input.ReadVarint64(&length) || length > size - input.CurrentPosition());
  }

  std::string framed(data, size);
  CHECK(tfn_private_delimit_records(framed.data(), size) <= static_cast<tfn_result>(size));
  return 0;
}
