// A column straight from wire bytes, with the parser's rules for fields that occur more than once.
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstring>

#include "ownership/handle.h"
#include "ownership/view.h"
#include "values/column_path.h"
#include "wire/scan.h"

namespace tfn {
namespace {

// One value as it is on the wire.
struct Encoded {
  uint64_t bits = 0;
  std::string_view bytes;
};

// The occurrences that are merged into one message.
using Parts = absl::Span<const std::string_view>;
using PartList = absl::InlinedVector<std::string_view, 1>;

template <class Number>
Number NumberAt(std::string_view bytes) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

[[gnu::always_inline]] inline Encoded TakeEncoded(Wire& wire) {
  if (wire.is_delimited()) return {0, wire.Delimited()};
  if (wire.type() == kVarint) return {static_cast<uint64_t>(wire.Integer()), {}};
  if (wire.type() == kFixed32) return {NumberAt<uint32_t>(wire.Fixed32()), {}};
  return {NumberAt<uint64_t>(wire.Fixed64()), {}};
}

tfn_value Decoded(const Descriptor& field, const Encoded& value) {
  using proto::internal::WireFormatLite;
  const auto integer = [](auto number) {
    return tfn_value{TFN_INT, static_cast<int64_t>(number), 0, nullptr, 0};
  };
  const auto low = static_cast<uint32_t>(value.bits);
  switch (field.type()) {
    case Descriptor::TYPE_STRING:
    case Descriptor::TYPE_BYTES:
      return {TFN_BYTES, 0, 0, value.bytes.data(), value.bytes.size()};
    case Descriptor::TYPE_FLOAT:
      return {TFN_REAL, 0, WireFormatLite::DecodeFloat(low), nullptr, 0};
    case Descriptor::TYPE_DOUBLE:
      return {TFN_REAL, 0, WireFormatLite::DecodeDouble(value.bits), nullptr, 0};
    case Descriptor::TYPE_BOOL:
      return integer(value.bits != 0);
    case Descriptor::TYPE_SINT32:
      return integer(WireFormatLite::ZigZagDecode32(low));
    case Descriptor::TYPE_SINT64:
      return integer(WireFormatLite::ZigZagDecode64(value.bits));
    case Descriptor::TYPE_INT32:
    case Descriptor::TYPE_SFIXED32:
    case Descriptor::TYPE_ENUM:
      return integer(static_cast<int32_t>(low));
    case Descriptor::TYPE_UINT32:
    case Descriptor::TYPE_FIXED32:
      return integer(low);
    default:
      return integer(value.bits);
  }
}

size_t WidthOf(WireType type) { return type == kFixed32 ? 4 : 8; }

template <class Visit>
void ForEachPacked(WireType type, std::string_view bytes, Visit&& visit) {
  if (type == kVarint) {
    for (Wire wire(bytes); !wire.done();) visit(Encoded{wire.TakeVarint(), {}});
    return;
  }
  for (; bytes.size() >= WidthOf(type); bytes.remove_prefix(WidthOf(type))) {
    visit(Encoded{type == kFixed32 ? NumberAt<uint32_t>(bytes) : NumberAt<uint64_t>(bytes), {}});
  }
}

// Visits each element or entry of a field. `visit_packed` gets a packed run of numbers.
template <class Visit, class VisitPacked>
void ForEachOccurrence(Parts message, const Field& field, Visit&& visit,
                       VisitPacked&& visit_packed) {
  const auto number = static_cast<uint32_t>(field.descriptor->number());
  const WireType type = field.map != nullptr ? kDelimited : field.value_form.type;
  for (const std::string_view part : message) {
    for (Wire wire(part); wire.Next();) {
      if (wire.number() == number && wire.type() == type) {
        visit(TakeEncoded(wire));
      } else if (wire.number() == number && wire.is_delimited()) {
        visit_packed(wire.Delimited());
      } else {
        wire.Skip();
      }
    }
  }
}

template <class Visit>
void ForEachElement(Parts message, const Field& field, Visit&& visit) {
  ForEachOccurrence(message, field, visit, [&](std::string_view run) {
    ForEachPacked(field.value_form.type, run, visit);
  });
}

// The last scalar wins, and messages are merged.
struct Merged {
  void Take(Wire& wire, const Field& field) {
    last = TakeEncoded(wire);
    is_set = true;
    if (field.child != nullptr) parts.push_back(last.bytes);
  }

  void Clear() {
    is_set = false;
    last = {};
    parts.clear();
  }

  bool is_set = false;
  Encoded last;
  PartList parts;
};

Merged SingularValue(const Type& type, Parts message, const Field& field) {
  const auto number = static_cast<uint32_t>(field.descriptor->number());
  Merged value;
  for (const std::string_view part : message) {
    for (Wire wire(part); wire.Next();) {
      if (wire.number() == number && wire.type() == field.value_form.type) {
        value.Take(wire, field);
        continue;
      }
      if (field.oneof != nullptr && value.is_set) {
        const Field* other = type.FindField(static_cast<int32_t>(wire.number()));
        if (other != nullptr && other->oneof == field.oneof &&
            wire.type() == other->value_form.type)
          value.Clear();
      }
      wire.Skip();
    }
  }
  return value;
}

MapKey KeyOfEntry(const Field& map, std::string_view entry) {
  Encoded key;
  for (Wire wire(entry); wire.Next();) {
    if (wire.number() == 1 && wire.type() == map.key_form.type) {
      key = TakeEncoded(wire);
    } else {
      wire.Skip();
    }
  }
  return {Decoded(*map.key, key).integer, {key.bytes.data(), key.bytes.size()}};
}

Merged ValueOfEntry(const Field& map, std::string_view entry) {
  Merged value;
  for (Wire wire(entry); wire.Next();) {
    wire.number() == 2 && wire.type() == map.value_form.type ? value.Take(wire, map) : wire.Skip();
  }
  return value;
}

class WireColumn {
 public:
  explicit WireColumn(const ColumnStep& last) : values_(last) {}

  void Collect(const Type& type, Parts message, ColumnPath path) {
    const Field& field = path.front().field;
    if (field.map != nullptr) return CollectEntries(message, path);
    if (field.cardinality == TFN_REPEATED) return CollectElements(message, path);
    const Merged value = SingularValue(type, message, field);
    if (value.is_set || field.child != nullptr) return Add(value.last, value.parts, path);
    values_.Add(ReadValue(*type.prototype, {field, {}}, scratch_));
  }

  std::string Finish() && { return std::move(values_).Finish(); }

 private:
  void Add(const Encoded& scalar, Parts child, ColumnPath path) {
    const Field& field = path.front().field;
    field.child != nullptr ? Collect(*field.child, child, path.subspan(1))
                           : values_.Add(Decoded(*field.value, scalar));
  }

  void CollectElements(Parts message, ColumnPath path) {
    const ColumnStep& step = path.front();
    const auto add = [&](const Encoded& value) { Add(value, {&value.bytes, 1}, path); };
    if (step.pick == TFN_PICK_ONE) {
      int64_t count = 0;
      ForEachElement(message, step.field, [&](const Encoded&) { ++count; });
      int64_t left = step.IndexAmong(count);
      return ForEachElement(message, step.field, [&](const Encoded& value) {
        if (left-- == 0) add(value);
      });
    }
    const WireType type = step.field.value_form.type;
    if (type != kFixed32 && type != kFixed64) return ForEachElement(message, step.field, add);
    ForEachOccurrence(
        message, step.field,
        [&](const Encoded& value) { values_.AddBytes(&value.bits, WidthOf(type)); },
        [&](std::string_view run) {
          values_.AddBytes(run.data(), run.size() - run.size() % WidthOf(type));
        });
  }

  // A later entry replaces an earlier one with its key, and is not merged into it.
  void CollectEntries(Parts message, ColumnPath path) {
    const ColumnStep& step = path.front();
    const auto add = [&](std::string_view entry) {
      const Merged value = ValueOfEntry(step.field, entry);
      Add(value.last, value.parts, path);
    };
    const auto order = [sign = SignBitOfKeys(step.field)](const MapKey& key) {
      return std::pair(static_cast<uint64_t>(key.number) ^ sign, key.text);
    };
    if (step.pick == TFN_PICK_ONE) {
      std::string_view found;
      ForEachElement(message, step.field, [&](const Encoded& entry) {
        if (order(KeyOfEntry(step.field, entry.bytes)) == order(step.key)) found = entry.bytes;
      });
      return add(found);
    }
    absl::InlinedVector<std::pair<MapKey, std::string_view>, 16> entries;
    ForEachElement(message, step.field, [&](const Encoded& entry) {
      entries.emplace_back(KeyOfEntry(step.field, entry.bytes), entry.bytes);
    });
    // Entries with one key stay in the order of their addresses, which is that of the wire.
    std::sort(entries.begin(), entries.end(), [&](const auto& a, const auto& b) {
      return std::pair(order(a.first), a.second.data()) <
             std::pair(order(b.first), b.second.data());
    });
    for (size_t i = 0; i < entries.size(); ++i) {
      const auto& [key, entry] = entries[i];
      if (i + 1 < entries.size() && order(entries[i + 1].first) == order(key)) continue;
      step.pick == TFN_PICK_KEYS ? values_.Add(KeyValue(step.field, key)) : add(entry);
    }
  }

  ColumnValues values_;
  std::string scratch_;
};

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_wire_column(int32_t type, const char* data, size_t size,
                                   const tfn_private_step* steps, size_t count) {
  return Guarded([&]() -> tfn_handle {
    const Type& found = TypeById(type);
    const std::vector<ColumnStep> path = CheckedColumnPath(found, {steps, count});
    const std::string_view bytes(size > 0 ? &Required(data, "data") : "", size);
    if (path.back().ends_in_messages() || !PlainHeight(found, {bytes.data(), bytes.size()}))
      return 0;
    WireColumn column(path.back());
    column.Collect(found, {&bytes, 1}, path);
    std::string values = std::move(column).Finish();
    return WithLock([&] { return NewHandle(*MakeRef<View>(Adopt(std::move(values)), false)); });
  });
}
