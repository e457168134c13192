#include "wire/padding.h"

#include <algorithm>

#include "base/wire_writer.h"

namespace tfn {
namespace {

// With no more zeros than this, the length before them is one byte.
constexpr size_t kMostZeros = 127;

// The best comes first. A fixed width comes last, because it may take several times the alignment
// to reach a boundary. A singular field that is not set will not do: a merge would see its value.
enum class Choice : uint8_t {
  kPackedRun,
  kBeforeItsValue,
  kMergedChild,
  kValueMoved,
  kFixedBeforeItsValue,
  kFixedMoved,
  kNone,
};

bool IsFixed(const Field& field) {
  return field.value_form.type == kFixed32 || field.value_form.type == kFixed64;
}

// A reader may lack an extension, and a closed enum may lack zero.
bool CanBeEmpty(const Field& field) {
  return !field.descriptor->is_extension() && field.value_form.type != kStartGroup &&
         !field.value_form.is_closed_enum;
}

Choice ChoiceOfPresent(const Field& field, bool is_later) {
  if (!CanBeEmpty(field)) return Choice::kNone;
  // Some parsers look for required fields after each part of a child.
  if (field.child != nullptr)
    return field.child->needs_full_parser ? Choice::kNone : Choice::kMergedChild;
  if (IsFixed(field)) return is_later ? Choice::kFixedBeforeItsValue : Choice::kFixedMoved;
  return is_later ? Choice::kBeforeItsValue : Choice::kValueMoved;
}

// Only an unknown field with a known number can bring a second member of a oneof.
bool IsOverruled(const Field& field, absl::Span<const Occurrence> later) {
  return field.oneof != nullptr && std::any_of(later.begin(), later.end(), [&](const auto& other) {
           return other.field->oneof == field.oneof;
         });
}

}  // namespace

Filler::Filler(const Field& field, WireType type, bool has_zeros)
    : tag_(static_cast<uint32_t>(field.descriptor->number()) << 3U | type), has_zeros_(has_zeros) {
  const size_t fixed = type == kFixed32 ? 4 : type == kFixed64 ? 8 : 0;
  const size_t widest = has_zeros ? 1 + kMostZeros : kWidestLength;
  least_ = static_cast<uint8_t>(VarintWidth(tag_) + (fixed > 0 ? fixed : 1));
  most_ = static_cast<uint8_t>(VarintWidth(tag_) + (fixed > 0 ? fixed : widest));
}

Filler Filler::Before(const Field& payload) { return {payload, kDelimited, true}; }

std::optional<Filler> Filler::Among(const Type& type, absl::Span<const Occurrence> present,
                                    size_t last_use, const Occurrence*& late) {
  const auto packable =
      std::find_if(type.fields.begin(), type.fields.end(),
                   [](const Field& field) { return field.descriptor->is_packable(); });
  const Field* chosen = packable != type.fields.end() ? &*packable : nullptr;
  Choice best = chosen != nullptr ? Choice::kPackedRun : Choice::kNone;
  const Occurrence* real = nullptr;
  for (size_t i = present.size(); i-- > 0;) {
    const Field& field = *present[i].field;
    const Choice choice = ChoiceOfPresent(field, present[i].begin >= last_use);
    if (choice >= best || IsOverruled(field, present.subspan(i + 1))) continue;
    best = choice;
    chosen = &field;
    real = &present[i];
  }
  late = best == Choice::kValueMoved || best == Choice::kFixedMoved ? real : nullptr;
  if (chosen == nullptr) return {};
  return Filler(*chosen, best == Choice::kPackedRun ? kDelimited : chosen->value_form.type, false);
}

std::optional<size_t> Filler::Fit(size_t size, size_t slack) const {
  const size_t filled = std::min(size, size / least_ * most_);
  if (size - filled > slack) return {};
  return filled;
}

void Filler::Append(size_t size, std::string& bytes) const {
  const size_t tag_width = VarintWidth(tag_);
  for (size_t count = (size + most_ - 1) / most_; count > 0; --count) {
    const size_t part = std::min<size_t>(most_, size - (count - 1) * least_);
    bytes.append(part, '\0');
    char* value = &bytes[bytes.size() - part];
    PutVarint(tag_, tag_width, value);
    if (has_zeros_) {
      value[tag_width] = static_cast<char>(part - least_);
    } else if (least_ != most_) {
      PutVarint(0, part - tag_width, value + tag_width);
    }
    size -= part;
  }
}

size_t PaddingAt(absl::string_view bytes) {
  size_t width = 1;
  while (width < bytes.size() && static_cast<uint8_t>(bytes[width - 1]) >= 0x80) ++width;
  if (bytes.size() <= width) return 0;
  const size_t zeros = static_cast<uint8_t>(bytes[width]);
  const size_t size = width + 1 + zeros;
  const bool is_padding = zeros <= kMostZeros && size < bytes.size() &&
                          bytes.substr(size, width) == bytes.substr(0, width) &&
                          bytes.substr(0, size).find_first_not_of('\0', width + 1) == bytes.npos;
  return is_padding ? size : 0;
}

}  // namespace tfn
