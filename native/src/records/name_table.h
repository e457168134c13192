// Finding a feature by its name, in the same time whatever the order of a record's keys.
#pragma once

#include <algorithm>

#include "records/bytes.h"

namespace tfn::records {

// Numbers names from 0, in the order that they are added.
class NameTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  size_t size() const { return entries_.size(); }
  std::string_view name(size_t number) const {
    return {names_.data() + entries_[number].start, entries_[number].size};
  }

  [[gnu::always_inline]] uint32_t Find(std::string_view name) const {
    const Ends ends = EndsOf(name);
    for (size_t slot = Hash(name, ends);; ++slot) {
      const uint32_t number = slots_[slot & mask_];
      if (number == kAbsent || Matches(entries_[number], name, ends)) return number;
    }
  }

  // The name must be absent.
  uint32_t Add(std::string_view name) {
    if (size() == kAbsent) throw std::bad_alloc();
    if ((size() + 1) * kSlotsPerName > slots_.size()) Grow();
    names_.append(name);
    entries_.push_back({EndsOf(name), names_.size() - name.size(), name.size()});
    return Place(size() - 1);
  }

 private:
  static constexpr size_t kWord = sizeof(uint64_t);
  // A second probe is a mispredicted branch, so the table is kept nearly empty.
  static constexpr size_t kSlotsPerName = 8;
  static constexpr size_t kLeastSlots = 256;

  // With its size, these tell apart names of up to two words.
  struct Ends {
    uint64_t first, last;
  };
  struct Entry {
    Ends ends;
    size_t start, size;
  };

  [[gnu::always_inline]] static Ends EndsOf(std::string_view name) {
    const char* first = name.data();
    const char* end = first + name.size();
    if (name.size() >= kWord) return {LoadAt<uint64_t>(first), LoadAt<uint64_t>(end - kWord)};
    if (name.size() >= 4) return {LoadAt<uint32_t>(first), LoadAt<uint32_t>(end - 4)};
    if (name.size() >= 2) return {LoadAt<uint16_t>(first), LoadAt<uint16_t>(end - 2)};
    return {name.empty() ? 0U : LoadAt<uint8_t>(first), 0};
  }

  static uint64_t Mix(uint64_t word) {
    const __uint128_t product = static_cast<__uint128_t>(word) * 0x9E3779B97F4A7C15U;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
  }

  // It starts from the table's address, so that a file cannot choose names that collide.
  [[gnu::always_inline]] size_t Hash(std::string_view name, Ends ends) const {
    uint64_t hash = Mix(ends.first ^ reinterpret_cast<uintptr_t>(slots_.data())) + name.size();
    for (size_t at = kWord; at + kWord < name.size(); at += kWord)
      hash = Mix(hash ^ LoadAt<uint64_t>(name.data() + at));
    return Mix(hash ^ ends.last);
  }

  [[gnu::always_inline]] bool Matches(const Entry& entry, std::string_view name, Ends ends) const {
    if (entry.size != name.size()) return false;
    uint64_t difference = (entry.ends.first ^ ends.first) | (entry.ends.last ^ ends.last);
    for (size_t at = kWord; at + kWord < name.size(); at += kWord) {
      difference |=
          LoadAt<uint64_t>(names_.data() + entry.start + at) ^ LoadAt<uint64_t>(name.data() + at);
    }
    return difference == 0;
  }

  uint32_t Place(size_t number) {
    size_t slot = Hash(name(number), entries_[number].ends);
    while (slots_[slot & mask_] != kAbsent) ++slot;
    return slots_[slot & mask_] = static_cast<uint32_t>(number);
  }

  void Grow() {
    slots_ = std::vector<uint32_t>(std::max(2 * slots_.size(), kLeastSlots), kAbsent);
    mask_ = slots_.size() - 1;
    for (size_t number = 0; number < size(); ++number) Place(number);
  }

  std::vector<uint32_t> slots_ = {kAbsent};
  size_t mask_ = 0;
  std::vector<Entry> entries_;
  std::string names_;
};

}  // namespace tfn::records
