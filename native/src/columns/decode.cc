#include "columns/decode.h"

#include <absl/cleanup/cleanup.h>
#include <absl/numeric/int128.h>

#include <algorithm>
#include <tuple>

#include "formats/well_known.h"

namespace tfn::columns {
namespace {

template <class Number>
[[gnu::always_inline]] inline void Put(const Column& column, size_t row, Number number) {
  std::memcpy(column.values.data() + row * sizeof number, &number, sizeof number);
}

// A varint's value, of which a narrower column takes the low bytes.
[[gnu::always_inline]] inline uint64_t Decoded(Store store, uint64_t bits) {
  if (store == Store::kBool) return bits != 0 ? 1 : 0;
  if (store == Store::kZigzag32) bits = static_cast<uint32_t>(bits);
  return store == Store::kZigzag32 || store == Store::kZigzag64 ? bits >> 1U ^ -(bits & 1U) : bits;
}

template <class Number>
[[gnu::always_inline]] inline Byte* PutVarint(Store store, const Column& column, size_t row,
                                              Byte* at, Byte* end) {
  uint64_t bits = 0;
  at = ReadVarint(at, end, bits);
  Put(column, row, static_cast<Number>(Decoded(store, bits)));
  return store != Store::kClosedEnum || IsNamed(*column.field, bits) ? at : nullptr;
}

template <class Number>
[[gnu::always_inline]] inline Byte* PutFixed(const Column& column, size_t row, Byte* at,
                                             Byte* end) {
  if (static_cast<size_t>(end - at) < sizeof(Number)) return nullptr;
  Put(column, row, LoadAt<Number>(at));
  return at + sizeof(Number);
}

template <class Number>
bool PutVarints(const Column& column, size_t row, size_t count, Byte* at, Byte* end) {
  for (const size_t last = row + count; row != last && at != nullptr; ++row)
    at = PutVarint<Number>(column.store, column, row, at, end);
  return at == end;
}

void AddText(Column& column, size_t row, Byte* at, Byte* end) {
  const size_t size = end - at;
  if (size == 0) return;
  column.text.Reserve(column.text_size + size);
  std::memcpy(column.text.data() + column.text_size, at, size);
  column.text_size += size;
  column.length(row) += static_cast<int64_t>(size);
}

// Keys that are numbers are in the order of this.
uint64_t KeyOrder(const Column& map, uint64_t value) {
  const CppType type = map.field->key->cpp_type();
  if (type == Descriptor::CPPTYPE_INT32) value = static_cast<int32_t>(value);
  if (type == Descriptor::CPPTYPE_UINT32) value = static_cast<uint32_t>(value);
  return value ^ SignBitOfKeys(*map.field);
}

// These two are for sound bytes, in which `at` is after a tag. They give where the field ends.

Byte* EndOfField(uint32_t tag, Byte* at, Byte* end);

Byte* EndOfGroup(Byte* at, Byte* end, Byte*& contents_end) {
  for (uint32_t tag = 0;; at = EndOfField(tag, at, end)) {
    contents_end = at;
    at = ReadShortest(at, end, tag);
    if ((tag & 7U) == kEndGroup) return at;
  }
}

Byte* EndOfField(uint32_t tag, Byte* at, Byte* end) {
  Byte* stop = nullptr;
  uint64_t bits = 0;
  if ((tag & 7U) == kStartGroup) return EndOfGroup(at, end, stop);
  if ((tag & 7U) != kDelimited) return ReadNumber(tag & 7U, at, end, bits);
  ReadExtent(at, end, stop);
  return stop;
}

const Action* FindAction(const Column& message, uint32_t tag) {
  const auto found = std::lower_bound(message.by_tag.begin(), message.by_tag.end(), tag,
                                      [](const Action& a, uint32_t b) { return a.tag < b; });
  return found != message.by_tag.end() && found->tag == tag ? &*found : nullptr;
}

}  // namespace

[[gnu::always_inline]] inline Byte* Decoder::PassField(const Column& message, uint32_t tag,
                                                       Byte* at, Byte* end) {
  if (is_reserialized_) return EndOfField(tag, at, end);
  return skipped_.PassField(*message.type, tag, at, end, message.depth);
}

[[gnu::always_inline]] inline bool Decoder::Text(Column& column, size_t row, Byte* at,
                                                 Byte* end) const {
  if (column.values_of->type() == Descriptor::TYPE_STRING && !IsUtf8(at, end)) {
    if (!is_reserialized_) return false;
    Fail(TFN_ENCODE_FAILED, column.field->label, " is not UTF-8, as Arrow's strings must be");
  }
  if (column.form == Form::kSpan) {
    Put(column, row, Between(at, end));
  } else {
    column.text_size -= std::exchange(column.length(row), 0);
    AddText(column, row, at, end);
  }
  return true;
}

[[gnu::always_inline]] inline Byte* Decoder::Value(Store store, Column& column, size_t row,
                                                   Byte* at, Byte* end) {
  // These two take less time than the switch's jump would. The odds keep them out of its table.
  if (__builtin_expect_with_probability(store == Store::kFixed32, 1, 0.5))
    return PutFixed<uint32_t>(column, row, at, end);
  if (__builtin_expect_with_probability(store == Store::kFixed64, 1, 0.5))
    return PutFixed<uint64_t>(column, row, at, end);
  Byte* stop = nullptr;
  switch (store) {
    case Store::kBool:
      return PutVarint<uint8_t>(Store::kBool, column, row, at, end);
    case Store::kVarint32:
      return PutVarint<uint32_t>(Store::kVarint32, column, row, at, end);
    case Store::kVarint64:
      return PutVarint<uint64_t>(Store::kVarint64, column, row, at, end);
    case Store::kZigzag32:
      return PutVarint<uint32_t>(Store::kZigzag32, column, row, at, end);
    case Store::kZigzag64:
      return PutVarint<uint64_t>(Store::kZigzag64, column, row, at, end);
    case Store::kClosedEnum:
      return PutVarint<uint32_t>(Store::kClosedEnum, column, row, at, end);
    case Store::kText:
      at = ReadExtent(at, end, stop);
      return at != nullptr && Text(column, row, at, stop) ? stop : nullptr;
    case Store::kStruct:
      at = ReadExtent(at, end, stop);
      return at != nullptr && Message(column, row, at, stop) ? stop : nullptr;
    case Store::kOtherMessage:
      return OtherMessage(column, row, at, end);
    case Store::kPacked:
      at = ReadExtent(at, end, stop);
      return at != nullptr && Packed(column, row, at, stop) ? stop : nullptr;
    case Store::kEntry:
      at = ReadExtent(at, end, stop);
      return at != nullptr && Postpone(column, row, at, stop) ? stop : nullptr;
    default:
      __builtin_unreachable();
  }
}

[[gnu::always_inline]] inline Byte* Decoder::Act(const Action& action, const Column& message,
                                                 size_t row, Byte* at, Byte* end) {
  if (__builtin_expect(!action.is_simple, 0)) {
    if (action.list != nullptr) {
      row = action.list->AddItems(row, 1);
    } else {
      // A member that takes another's place would have to undo it.
      const Choice before = std::exchange(*action.choice, {row, action.tag});
      if (before.row == row && before.tag != action.tag && !is_reserialized_) return nullptr;
      if (action.column == nullptr) return PassField(message, action.tag, at, end);
    }
  }
  Column& column = *action.column;
  char* const present = column.present.data();
  at = Value(action.store, column, row, at, end);
  if (present != nullptr) present[row] = 1;
  return at;
}

bool Decoder::Message(Column& message, size_t row, Byte* at, Byte* end) {
  Byte* const first = at;
  const size_t first_entry = entries_.size();
  const Action* const by_number = message.by_number.data();
  const size_t count = message.by_number.size();
  while (at != end) {
    uint32_t tag = 0;
    at = ReadShortest(at, end, tag);
    if (at == nullptr) return false;
    const size_t number = tag >> 3U;
    if (__builtin_expect(number < count && by_number[number].tag == tag, 1)) {
      at = Act(by_number[number], message, row, at, end);
    } else if (message.has_other_tags) {
      at = OtherField(message, row, tag, at, end);
    } else {
      at = PassField(message, tag, at, end);
    }
    if (at == nullptr) return false;
  }
  if (entries_.size() != first_entry && !StoreEntries(first_entry, row)) return false;
  return message.type->required_count == 0 || HasRequiredFields(*message.type, first, end);
}

Byte* Decoder::OtherField(Column& message, size_t row, uint32_t tag, Byte* at, Byte* end) {
  if (!message.type->is_message_set) {
    const Action* action = FindAction(message, tag);
    return action != nullptr ? Act(*action, message, row, at, end)
                             : PassField(message, tag, at, end);
  }
  if (!is_reserialized_) return nullptr;
  // An item is a group of an extension's number and its message, each after a one-byte tag.
  uint32_t number = 0;
  Byte* const value = ReadShortest(at + 1, end, number) + 1;
  if (const Action* action = FindAction(message, number)) {
    action->column->present.data()[row] = 1;
    if (OtherMessage(*action->column, row, value, end) == nullptr) return nullptr;
  }
  return EndOfField(tag, at, end);
}

// Decodes a message that is a group on the wire, or that is not a struct in Arrow.
Byte* Decoder::OtherMessage(Column& column, size_t row, Byte* at, Byte* end) {
  Byte* stop = nullptr;
  Byte* next = nullptr;
  if (column.field->value_form.type == kStartGroup) {
    if (!is_reserialized_) return nullptr;
    next = EndOfGroup(at, end, stop);
  } else {
    at = ReadExtent(at, end, stop);
    if (at == nullptr) return nullptr;
    next = stop;
  }
  if (column.form == Form::kStruct) return Message(column, row, at, stop) ? next : nullptr;
  if (column.form == Form::kTime) return Time(column, row, at, stop) ? next : nullptr;
  if (!is_reserialized_ && !kept_.Message(*column.type, at, stop, column.depth)) return nullptr;
  AddText(column, row, at, stop);  // occurrences that follow one another are merged
  return next;
}

bool Decoder::Time(Column& column, size_t row, Byte* at, Byte* end) const {
  constexpr uint8_t kSecondsTag = 8, kNanosTag = 16;
  constexpr int32_t kNanosInSecond = 1'000'000'000;
  // An earlier occurrence would have to be merged with this one.
  if (column.values.data<int64_t>()[row] != 0) return false;
  uint64_t second_bits = 0, nano_bits = 0;
  while (at != end) {
    const uint8_t tag = *at++;
    if (tag != kSecondsTag && tag != kNanosTag) return false;
    at = ReadVarint(at, end, tag == kSecondsTag ? second_bits : nano_bits);
    if (at == nullptr) return false;
  }
  const auto seconds = static_cast<int64_t>(second_bits);
  const auto nanos = static_cast<int32_t>(nano_bits);
  const bool is_duration = JsonFormOf(*column.type) == JsonForm::kDuration;
  const bool is_valid =
      nanos < 0 ? is_duration && seconds <= 0 && nanos > -kNanosInSecond
                : nanos < kNanosInSecond && (!is_duration || seconds >= 0 || nanos == 0);
  const absl::int128 total = absl::int128(seconds) * kNanosInSecond + nanos;
  if (is_valid && total >= INT64_MIN && total <= INT64_MAX) {
    Put(column, row, static_cast<int64_t>(total));
    return true;
  }
  if (!is_reserialized_) return false;
  Fail(TFN_ENCODE_FAILED, column.field->label, " has ", seconds, " seconds and ", nanos,
       " nanos, which ",
       is_valid ? "is past the 292 years that Arrow's nanoseconds reach"
                : absl::StrCat("is not a valid ", column.type->name),
       "; to keep it, name its `seconds` and `nanos` in `columns`");
}

bool Decoder::Packed(Column& list, size_t row, Byte* at, Byte* end) {
  const Column& items = *list.children.front();
  if (items.store == Store::kFixed32 || items.store == Store::kFixed64) {
    const size_t size = end - at;
    if (size % items.width != 0) return false;
    const size_t first = list.AddItems(row, size / items.width);
    if (size > 0) std::memcpy(items.values.data() + first * items.width, at, size);
    return true;
  }
  const size_t count = std::count_if(at, end, [](uint8_t byte) { return byte < 0x80; });
  const size_t first = list.AddItems(row, count);
  if (items.width == 1) return PutVarints<uint8_t>(items, first, count, at, end);
  if (items.width == 4) return PutVarints<uint32_t>(items, first, count, at, end);
  return PutVarints<uint64_t>(items, first, count, at, end);
}

bool Decoder::Postpone(Column& map, size_t row, Byte* at, Byte* end) {
  // An earlier occurrence of the message has left entries, which these may replace.
  if (map.length(row) != 0) return false;
  Entry entry{&map, 0, {}, at, end};
  if (!entry.read.Read(*map.field, at, end)) return false;
  entry.read.key_bits = Decoded(map.children.front()->store, entry.read.key_bits);
  entry.key_order = KeyOrder(map, entry.read.key_bits);
  const MapKey* wanted = map.only_key;
  if (wanted != nullptr &&
      (entry.read.key_text != wanted->text || entry.key_order != KeyOrder(map, wanted->number)))
    return PassEntry(entry);
  entries_.push_back(entry);
  return true;
}

bool Decoder::PassEntry(const Entry& entry) {
  return is_reserialized_ ||
         skipped_.Entry(*entry.map->field, entry.first, entry.end, entry.map->depth);
}

bool Decoder::StoreEntries(size_t first, size_t row) {
  const auto key_of = [](const Entry& entry) {
    return std::tie(entry.map, entry.key_order, entry.read.key_text);
  };
  // Entries with one key stay in the order of their addresses, and the last one wins.
  std::sort(entries_.begin() + static_cast<ptrdiff_t>(first), entries_.end(),
            [&](const Entry& a, const Entry& b) {
              return std::tuple_cat(key_of(a), std::tie(a.first)) <
                     std::tuple_cat(key_of(b), std::tie(b.first));
            });
  for (size_t i = first, last = entries_.size() - 1; i <= last; ++i) {
    const Entry entry = entries_[i];  // a value's own maps may move the list
    const bool is_replaced = i < last && key_of(entries_[i + 1]) == key_of(entry);
    if (!(is_replaced ? PassEntry(entry) : StoreEntry(entry, row))) return false;
  }
  entries_.resize(first);
  return true;
}

bool Decoder::StoreEntry(const Entry& entry, size_t row) {
  Column& map = *entry.map;
  row = map.AddItems(row, 1);
  if (Column& keys = *map.children.front(); keys.form == Form::kNumber) {
    std::memcpy(keys.values.data() + row * keys.width, &entry.read.key_bits, keys.width);
  } else {
    const auto* text = reinterpret_cast<Byte*>(entry.read.key_text.data());
    if (!Text(keys, row, text, text + entry.read.key_text.size())) return false;
  }
  if (map.children.size() == 1) return PassEntry(entry);
  Column& values = *map.children.back();
  return entry.read.value == nullptr ||
         Value(values.store, values, row, entry.read.value, entry.end) == entry.end;
}

bool Decoder::Append(absl::string_view bytes, bool is_reserialized) {
  if (bytes.size() > kMaxPlainSize && !is_reserialized) return false;
  is_reserialized_ = is_reserialized;
  entries_.clear();
  const size_t row = columns_.rows.AddRows(1);
  absl::Cleanup undo = [&] { columns_.rows.Truncate(row); };
  const auto* first = reinterpret_cast<Byte*>(bytes.data());
  if (!Message(columns_.root(), row, first, first + bytes.size())) return false;
  std::move(undo).Cancel();
  return true;
}

void Decoder::AppendReserialized(absl::string_view bytes) {
  if (!Append(bytes, true))
    Fail(TFN_INTERNAL, "cannot read the bytes that libprotobuf has written");
}

}  // namespace tfn::columns
