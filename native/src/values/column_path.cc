#include "values/column_path.h"
#include "base/accounting.h"

namespace tfn {

int64_t ColumnStep::IndexAmong(int64_t count) const {
  if (key.number < 0 && key.number >= -count) return key.number + count;
  RequireIndex(field, key.number, count, count);
  return key.number;
}

std::vector<ColumnStep> CheckedColumnPath(const Type& root,
                                          absl::Span<const tfn_private_step> steps) {
  if (steps.empty() || steps.size() > kMaxDepth + 1)
    Fail(TFN_BAD_VALUE, "a path has from 1 to ", kMaxDepth + 1, " fields, not ", steps.size());
  std::vector<ColumnStep> path;
  const Type* type = &root;
  for (const tfn_private_step& step : steps) {
    if (type == nullptr) Fail(TFN_BAD_VALUE, path.back().field.label, " has no fields");
    const Field& field = type->field(step.field);
    if (step.pick != TFN_PICK_ALL && field.map == nullptr)
      field.Require(step.pick == TFN_PICK_ONE ? TFN_REPEATED : TFN_MAP);
    path.push_back({field, step.pick, {step.number, {step.text, step.text_size}}});
    type = step.pick == TFN_PICK_KEYS ? nullptr : field.child;
  }
  return path;
}

void ColumnValues::Add(const tfn_value& value) {
  switch (type_) {
    case Descriptor::CPPTYPE_STRING:
      return AddTexts({TextOf(value)});
    case Descriptor::CPPTYPE_FLOAT:
      return AddNumber(static_cast<float>(value.real));
    case Descriptor::CPPTYPE_DOUBLE:
      return AddNumber(value.real);
    case Descriptor::CPPTYPE_BOOL:
      return AddNumber(value.integer != 0);
    case Descriptor::CPPTYPE_INT64:
    case Descriptor::CPPTYPE_UINT64:
      return AddNumber(value.integer);
    default:
      return AddNumber(static_cast<uint32_t>(value.integer));
  }
}

void ColumnValues::AddTexts(absl::Span<const absl::string_view> texts) {
  const size_t first = spans_.size();
  spans_.resize(first + 2 * texts.size());
  int64_t* span = spans_.data() + first;
  size_t start = bytes_.size(), size = start;
  for (const absl::string_view text : texts) size += text.size();
  bytes_.resize(size);
  for (const absl::string_view text : texts) {
    *span++ = static_cast<int64_t>(start);
    *span++ = static_cast<int64_t>(text.size());
    start += text.copy(&bytes_[start], text.size());
  }
}

std::string ColumnValues::Finish() && {
  if (holds_payloads_) CountCopy(bytes_.size());
  if (type_ == Descriptor::CPPTYPE_STRING) {
    spans_.push_back(static_cast<int64_t>(spans_.size() / 2));
    AddBytes(spans_.data(), spans_.size() * sizeof(int64_t));
  }
  return std::move(bytes_);
}

}  // namespace tfn
