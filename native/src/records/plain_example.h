// Examples as serializers write them: one map, in which each entry is a name and then one list.
// These are read in one pass, with their keys in any order. example_wire.h reads any encoding.
#pragma once

#include "records/example_wire.h"
#include "records/name_table.h"

namespace tfn::records {

// Reads a field with a tag of one byte. It is false for any other tag, or for a bad length.
[[gnu::always_inline]] inline bool TakePlainField(const char*& at, const char* end, unsigned number,
                                                  std::string_view& field) {
  if (end - at < 2 || LoadAt<uint8_t>(at) != (number << 3U | kDelimited)) return false;
  size_t size = LoadAt<uint8_t>(at + 1);
  at += 2;
  if (__builtin_expect(size >= 128, 0)) {
    size -= 128;
    for (unsigned shift = 7, byte = 128; byte >= 128; shift += 7) {
      if (at == end || shift > 28) return false;
      byte = LoadAt<uint8_t>(at++);
      size |= static_cast<size_t>(byte & 127U) << shift;
    }
  }
  if (size > static_cast<size_t>(end - at)) return false;
  field = {at, size};
  at += size;
  return true;
}

// Replaces a message by its field with this number, if that is all that it has.
[[gnu::always_inline]] inline bool EnterOnlyField(std::string_view& message, unsigned number) {
  const char* at = message.data();
  const char* end = at + message.size();
  return TakePlainField(at, end, number, message) && at == end;
}

struct PlainList {
  uint32_t kind;
  bool is_one_field;       // one bytes value, or packed numbers
  std::string_view bytes;  // of that field, or else of the list

  // Returns the length.
  template <class Values>
  [[gnu::always_inline]] int64_t Read(Values&& values) const {
    return is_one_field ? ReadDelimited(kind, bytes, values) : ReadList(kind, bytes, values);
  }
};

// Most entries are short and hold one field. Each of their five headers is then a tag and a length
// of one byte, and the three after the name are checked as one number.
[[gnu::always_inline]] inline bool TakeShortEntry(const char*& at, const char* end,
                                                  std::string_view& name, PlainList& list) {
  constexpr size_t kBeforeName = 4;
  constexpr size_t kAfterName = 6;
  const auto room = static_cast<size_t>(end - at);
  if (room < kBeforeName || (LoadAt<uint32_t>(at) & 0x80FF80FFU) != 0x000A000AU) return false;
  const size_t size = LoadAt<uint8_t>(at + 1) + size_t{2};
  const size_t name_size = LoadAt<uint8_t>(at + 3);
  const size_t start = kBeforeName + name_size + kAfterName;
  if (size > room || start > size) return false;
  const uint64_t headers = LoadAt<uint64_t>(at + start - 8) >> 16U;
  // The Feature is field 2, and is 4 bytes longer than the value. The list is 2 bytes longer.
  const uint64_t kind_bits = headers - 0x000A'0202'0412U - (size - start) * 0x0100'0100'0100U;
  if ((kind_bits & ~(uint64_t{3} << 19U)) != 0 || kind_bits == 0) return false;
  name = {at + kBeforeName, name_size};
  list = {static_cast<uint32_t>(kind_bits >> 19U), true, {at + start, size - start}};
  at += size;
  return true;
}

[[gnu::always_inline]] inline bool TakeAnyPlainEntry(const char*& at, const char* end,
                                                     std::string_view& name, PlainList& list) {
  std::string_view entry;
  if (!TakePlainField(at, end, 1, entry)) return false;
  const char* inside = entry.data();
  if (!TakePlainField(inside, at, 1, name)) return false;
  std::string_view rest(inside, at - inside);
  if (!EnterOnlyField(rest, 2)) return false;
  const uint32_t kind = rest.empty() ? 0 : Load<uint8_t>(rest) >> 3U & 3U;
  if (!rest.empty() && (kind == TFN_NO_LIST || !EnterOnlyField(rest, kind))) return false;
  list = {kind, false, rest};
  return true;
}

// Finds a record's entries and looks up their names. No store here depends on a name, so the CPU
// overlaps the lookups, which it does not if each is followed by a write to its column.
class PlainEntries {
 public:
  struct Entry {
    PlainList list;
    uint32_t number;  // of its name, in the table
  };

  // Returns false if the Example is not plain.
  [[gnu::noinline]] bool Find(std::string_view example, const NameTable& names) {
    if (!EnterOnlyField(example, 1)) return false;
    Entry* next = entries_.data();
    Entry* limit = next + entries_.size();
    for (const char *at = example.data(), *end = at + example.size(); at != end; ++next) {
      if (__builtin_expect(next == limit, 0)) {
        const size_t count = entries_.size();
        entries_.resize(2 * count + kLeastEntries);
        next = entries_.data() + count;
        limit = entries_.data() + entries_.size();
      }
      std::string_view name;
      if (__builtin_expect(!TakeShortEntry(at, end, name, next->list), 0) &&
          !TakeAnyPlainEntry(at, end, name, next->list)) {
        return false;
      }
      next->number = names.Find(name);
    }
    end_ = next;
    return true;
  }

  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return end_; }

 private:
  static constexpr size_t kLeastEntries = 16;

  std::vector<Entry> entries_;
  const Entry* end_ = nullptr;
};

}  // namespace tfn::records
