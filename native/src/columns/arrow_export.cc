#include "columns/arrow_export.h"

#include <array>

#include "formats/well_known.h"

namespace tfn::columns {
namespace {

constexpr int64_t kNullableFlag = 2;

// What a part owns. Its children may be moved away and released on their own.
template <class Part>
struct Owned {
  ~Owned() {
    for (Part& child : children) Release(child);
  }

  std::vector<Part> children;
  std::vector<Part*> addresses;
  std::string name;
  std::array<Memory, 3> memory;
  std::array<const void*, 3> buffers{};
};

template <class Part>
Owned<Part>& Begin(Part& part, size_t child_count) {
  auto owned = std::make_unique<Owned<Part>>();
  owned->children.resize(child_count);
  for (Part& child : owned->children) owned->addresses.push_back(&child);
  part = {};
  part.n_children = static_cast<int64_t>(child_count);
  part.children = owned->addresses.data();
  part.private_data = owned.release();
  part.release = [](Part* released) {
    delete static_cast<Owned<Part>*>(released->private_data);
    released->release = nullptr;
  };
  return *static_cast<Owned<Part>*>(part.private_data);
}

// A map of which only the keys are wanted is a list of those.
bool IsArrowMap(const Column& column) {
  return column.form == Form::kMap && column.children.size() == 2;
}

const char* FormatOfNumber(const Descriptor& field) {
  switch (field.cpp_type()) {
    case Descriptor::CPPTYPE_BOOL:
      return "b";
    case Descriptor::CPPTYPE_UINT32:
      return "I";
    case Descriptor::CPPTYPE_INT64:
      return "l";
    case Descriptor::CPPTYPE_UINT64:
      return "L";
    case Descriptor::CPPTYPE_FLOAT:
      return "f";
    case Descriptor::CPPTYPE_DOUBLE:
      return "g";
    default:
      return "i";
  }
}

const char* FormatOf(const Column& column) {
  switch (column.form) {
    case Form::kNumber:
      return FormatOfNumber(*column.values_of);
    case Form::kTime:
      return JsonFormOf(*column.type) == JsonForm::kDuration ? "tDn" : "tsn:UTC";
    case Form::kText:
      return column.values_of->type() == Descriptor::TYPE_STRING ? "U" : "Z";
    case Form::kStruct:
      return "+s";
    default:
      return IsArrowMap(column) ? "+m" : "+L";
  }
}

std::vector<ArrowSchema>& BeginSchema(ArrowSchema& schema, const char* format, std::string name,
                                      size_t child_count) {
  Owned<ArrowSchema>& owned = Begin(schema, child_count);
  owned.name = std::move(name);
  schema.format = format;
  schema.name = owned.name.c_str();
  return owned.children;
}

void Describe(const Column& column, std::string name, ArrowSchema& schema) {
  const size_t count = IsArrowMap(column) ? 1 : column.children.size();
  std::vector<ArrowSchema>& children =
      BeginSchema(schema, FormatOf(column), std::move(name), count);
  schema.flags = column.is_nullable ? kNullableFlag : 0;
  if (IsArrowMap(column)) {
    std::vector<ArrowSchema>& sides = BeginSchema(children[0], "+s", "entries", 2);
    Describe(*column.children[0], "key", sides[0]);
    Describe(*column.children[1], "value", sides[1]);
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    const Column& child = *column.children[i];
    Describe(child, column.form == Form::kStruct ? child.field->name : "item", children[i]);
  }
}

// Turns bytes of 0 or 1 into bits, in place. It gives how many were 1.
size_t PackBits(Buffer& flags, size_t count) {
  constexpr uint64_t kGather = 0x0102040810204080, kSum = 0x0101010101010101;
  size_t ones = 0;
  for (size_t i = 0; i < count; i += 8) {
    uint64_t eight = 0;
    if (count - i >= 8) {
      std::memcpy(&eight, flags.data() + i, 8);
    } else {
      std::memcpy(&eight, flags.data() + i, count - i);
    }
    flags.data()[i / 8] = static_cast<char>(eight * kGather >> 56U);
    ones += eight * kSum >> 56U;
  }
  return ones;
}

// Arrow has no map with 64-bit offsets.
void NarrowOffsets(Column& map, size_t count) {
  if (map.items.count > INT32_MAX)
    Fail(TFN_OVERFLOW, map.field->label, " has more entries in one batch than Arrow's maps take");
  for (size_t row = 0; row <= count; ++row) {
    const auto offset = static_cast<int32_t>(map.length(row));
    std::memcpy(map.values.data() + row * sizeof offset, &offset, sizeof offset);
  }
}

Owned<ArrowArray>& BeginArray(ArrowArray& array, size_t length, size_t child_count) {
  Owned<ArrowArray>& owned = Begin(array, child_count);
  array.length = static_cast<int64_t>(length);
  array.buffers = owned.buffers.data();
  array.n_buffers = 1;
  return owned;
}

}  // namespace

void ExportSchema(const Column& root, ArrowSchema& target) { Describe(root, "", target); }

void ExportRows(Column& column, size_t count, ArrowArray& target) {
  const bool is_map = IsArrowMap(column);
  Owned<ArrowArray>& owned = BeginArray(target, count, is_map ? 1 : column.children.size());
  const auto give = [&](int64_t place, Buffer& buffer, size_t size) {
    owned.memory[place] = buffer.Take(size);
    owned.buffers[place] = owned.memory[place].get();
    target.n_buffers = place + 1;
  };
  const size_t bits_size = (count + 7) / 8;
  if (column.is_nullable)
    target.null_count = static_cast<int64_t>(count - PackBits(column.present, count));
  if (target.null_count > 0) give(0, column.present, bits_size);

  if (column.has_lengths()) {
    column.MakeOffsets(count);
    if (is_map) NarrowOffsets(column, count);
    give(1, column.values, (count + 1) * (is_map ? sizeof(int32_t) : sizeof(int64_t)));
    if (column.form == Form::kText) give(2, column.text, column.text_size);
  } else if (column.store == Store::kBool) {
    PackBits(column.values, count);
    give(1, column.values, bits_size);
  } else if (column.form != Form::kStruct) {
    give(1, column.values, count * column.width);
  }

  if (column.form != Form::kStruct) count = column.items.count;
  std::vector<ArrowArray>& children =
      is_map ? BeginArray(owned.children[0], count, 2).children : owned.children;
  for (size_t i = 0; i < children.size(); ++i) ExportRows(*column.children[i], count, children[i]);
}

}  // namespace tfn::columns
