// Writing one feature's values straight into the arrays that a batch will own.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>

#include "records/example_wire.h"

namespace tfn::records {

[[gnu::noinline]] inline void GrowArray(tfn_private_array& array, size_t more) {
  constexpr size_t kLeastCapacity = 64;
  const size_t capacity =
      std::max({array.size + more, 2 * array.capacity, array.expected, kLeastCapacity});
  void* grown = std::realloc(array.data, capacity);
  if (grown == nullptr) throw std::bad_alloc();
  array.data = static_cast<char*>(grown);
  array.capacity = capacity;
}

// Returns where the new bytes start.
[[gnu::always_inline]] inline char* ExtendArray(tfn_private_array& array, size_t more) {
  if (__builtin_expect(array.capacity - array.size < more, 0)) GrowArray(array, more);
  char* end = array.data + array.size;
  array.size += more;
  // A row goes to more arrays than the CPU can follow by itself.
  constexpr size_t kCacheLine = 64;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the array's end
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(end) + kCacheLine), 1);
  return end;
}

template <class Value>
[[gnu::always_inline]] inline void PushValue(tfn_private_array& array, Value value) {
  std::memcpy(ExtendArray(array, sizeof value), &value, sizeof value);
}

// Copies up to two words, by two moves that may overlap. They cost less than a call.
template <class Word>
[[gnu::always_inline]] inline void CopyEnds(std::string_view bytes, char* target) {
  const size_t last = bytes.size() - sizeof(Word);
  std::memcpy(target, bytes.data(), sizeof(Word));
  std::memcpy(target + last, bytes.data() + last, sizeof(Word));
}

[[gnu::always_inline]] inline void PushBytes(tfn_private_array& array, std::string_view bytes) {
  const size_t size = bytes.size();
  char* target = ExtendArray(array, size);
  if (size >= 8 && size <= 16) {
    CopyEnds<uint64_t>(bytes, target);
  } else if (size >= 4 && size < 8) {
    CopyEnds<uint32_t>(bytes, target);
  } else if (size > 0) {
    std::memcpy(target, bytes.data(), size);
  }
}

// What the decoder needs of a tfn_private_feature.
struct FeatureForm {
  uint8_t kind;
  bool is_feature_list;
  bool for_arrow;
  int64_t length;
  int64_t default_count;
  const char* defaults;

  bool is_dense() const { return length >= 0; }
};

// A view of a tfn_private_feature_column, which is cheap to make and to copy.
class FeatureColumn {
 public:
  FeatureColumn(const FeatureForm& form, tfn_private_feature_column& column)
      : form_(form), column_(column) {}

  const FeatureForm& form() const { return form_; }
  int64_t list_count() const { return column_.list_count; }

  void Start() {
    column_.list_count = 0;
    column_.has_strings = form_.kind == TFN_BYTES_LIST && !form_.for_arrow ? 1 : 0;
    for (tfn_private_array* array : {&column_.values, &column_.joined, &column_.splits,
                                     &column_.present, &column_.steps, &column_.has_steps}) {
      array->size = 0;
    }
    if (is_joined()) PushValue<int64_t>(column_.values, 0);
    if (!form_.is_dense()) PushValue<int64_t>(column_.splits, 0);
    if (form_.is_feature_list) PushValue<int64_t>(column_.steps, 0);
  }

  bool Takes(uint32_t kind) const { return kind == form_.kind; }
  [[gnu::always_inline]] void AddBytes(std::string_view bytes) {
    if (!form_.for_arrow)
      return PushValue(column_.values, tfn_private_string{bytes.data(), bytes.size()});
    PushBytes(column_.joined, bytes);
    PushValue<uint64_t>(column_.values, column_.joined.size);
  }
  [[gnu::always_inline]] void AddFloats(std::string_view floats) {
    PushBytes(column_.values, floats);
  }
  [[gnu::always_inline]] void AddInteger(int64_t value) { PushValue(column_.values, value); }
  void TakeBack(int64_t count) { KeepValueBytes(column_.values.size - count * value_size()); }

  // Ends the list whose values have been added, and returns whether it fits.
  [[gnu::always_inline]] bool EndList(ListShape list) {
    const bool is_absent = list.kind == TFN_NO_LIST;
    if (!is_absent && !Takes(list.kind)) return false;
    if (!form_.is_dense()) {
      AddGroup(column_.splits, column_.present, column_.list_count, list.length, !is_absent);
    } else if (is_absent ? !AddDefault() : list.length != form_.length) {
      return false;
    }
    ++column_.list_count;
    return true;
  }

  // Ends a feature list's row, whose steps have been added as lists.
  void EndSteps(int64_t row, int64_t count, bool is_present) {
    AddGroup(column_.steps, column_.has_steps, row, count, is_present);
  }

  // Takes back whatever follows these whole rows.
  void KeepRows(int64_t rows) {
    const int64_t lists =
        form_.is_feature_list ? KeepGroups(column_.steps, column_.has_steps, rows) : rows;
    const int64_t values = form_.is_dense() ? lists * form_.length
                                            : KeepGroups(column_.splits, column_.present, lists);
    column_.list_count = lists;
    KeepValueBytes((values + (is_joined() ? 1 : 0)) * value_size());
  }

 private:
  static constexpr size_t kSplit = sizeof(int64_t);

  static int64_t LastSplit(const tfn_private_array& splits) {
    return LoadAt<int64_t>(splits.data + splits.size - kSplit);
  }

  bool is_joined() const { return form_.kind == TFN_BYTES_LIST && form_.for_arrow; }
  size_t value_size() const {
    if (form_.kind == TFN_FLOAT_LIST) return sizeof(float);
    return column_.has_strings != 0 ? sizeof(tfn_private_string) : sizeof(int64_t);
  }

  void KeepValueBytes(size_t size) {
    column_.values.size = size;
    if (is_joined()) column_.joined.size = LastSplit(column_.values);
  }

  [[gnu::always_inline]] void AddGroup(tfn_private_array& splits, tfn_private_array& bits,
                                       size_t index, int64_t length, bool is_present) const {
    PushValue(splits, LastSplit(splits) + length);
    if (!form_.for_arrow) return;
    if (index % 8 == 0) PushValue<uint8_t>(bits, 0);
    if (is_present) LastByte(bits) |= 1U << index % 8;
  }

  // Returns the count of their items.
  int64_t KeepGroups(tfn_private_array& splits, tfn_private_array& bits, size_t count) const {
    splits.size = (count + 1) * kSplit;
    if (form_.for_arrow) {
      bits.size = (count + 7) / 8;
      if (count % 8 != 0) LastByte(bits) &= (1U << count % 8) - 1;
    }
    return LastSplit(splits);
  }

  static uint8_t& LastByte(tfn_private_array& bits) {
    return reinterpret_cast<uint8_t*>(bits.data)[bits.size - 1];
  }

  // Returns false if there is none.
  bool AddDefault() {
    const int64_t count = form_.default_count;
    if (count < 0) return false;
    for (int64_t added = 0; added < form_.length; added += count) {
      if (form_.kind != TFN_BYTES_LIST) {
        PushBytes(column_.values, {form_.defaults, count * value_size()});
        continue;
      }
      const char* bytes = form_.defaults + (count + 1) * kSplit;
      for (const char* split = form_.defaults; split + kSplit != bytes; split += kSplit) {
        const auto start = LoadAt<uint64_t>(split);
        AddBytes({bytes + start, LoadAt<uint64_t>(split + kSplit) - start});
      }
    }
    return true;
  }

  const FeatureForm& form_;
  tfn_private_feature_column& column_;
};

}  // namespace tfn::records
