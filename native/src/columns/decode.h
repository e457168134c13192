// Decodes wire bytes into a row of columns, in one pass.
#pragma once

#include "columns/table.h"
#include "wire/scan.h"

namespace tfn::columns {

class Decoder {
 public:
  Decoder(Columns& columns, bool skips_unknown) : columns_(columns), skipped_(skips_unknown) {}

  // Checks all the bytes, whether or not a column takes them. Unless they are plain, and a row can
  // hold them as they stand, it adds nothing and gives false: the parser must then judge them.
  bool TryAppend(absl::string_view bytes) { return Append(bytes, false); }
  // Appends a whole message that libprotobuf has written, and that has no unknown field. This
  // fails, and adds nothing, if a value has no Arrow counterpart.
  void AppendReserialized(absl::string_view bytes);

 private:
  // An entry waits for the end of its message, so that a map can be put in the order of its keys.
  struct Entry {
    Column* map;
    uint64_t key_order;  // of a number
    PlainEntry read;
    Byte *first, *end;
  };

  bool Append(absl::string_view bytes, bool is_reserialized);
  bool Message(Column& message, size_t row, Byte* at, Byte* end);
  Byte* OtherField(Column& message, size_t row, uint32_t tag, Byte* at, Byte* end);
  Byte* PassField(const Column& message, uint32_t tag, Byte* at, Byte* end);
  Byte* Act(const Action& action, const Column& message, size_t row, Byte* at, Byte* end);
  Byte* Value(Store store, Column& column, size_t row, Byte* at, Byte* end);
  Byte* OtherMessage(Column& column, size_t row, Byte* at, Byte* end);
  bool Text(Column& column, size_t row, Byte* at, Byte* end) const;
  bool Time(Column& column, size_t row, Byte* at, Byte* end) const;
  bool Packed(Column& list, size_t row, Byte* at, Byte* end);
  bool Postpone(Column& map, size_t row, Byte* at, Byte* end);
  bool PassEntry(const Entry& entry);
  bool StoreEntries(size_t first, size_t row);
  bool StoreEntry(const Entry& entry, size_t row);

  Columns& columns_;
  PlainScan skipped_;
  PlainScan kept_{false};  // for wire bytes, from which an unknown field cannot be left out here
  bool is_reserialized_ = false;
  std::vector<Entry> entries_;
};

}  // namespace tfn::columns
