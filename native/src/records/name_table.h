// Finding a feature by its name, in the same time whatever the order of a record's keys.
#pragma once

#include <algorithm>
#include <array>
#include <new>

#include "records/bytes.h"

namespace tfn::records {

// A map from names to numbers.
class NameTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  size_t size() const { return entries_.size(); }
  // Gives a name by its index, which counts in the order of adding.
  std::string_view name(size_t index) const {
    return {names_.data() + entries_[index].start, entries_[index].size};
  }

  [[gnu::always_inline]] uint32_t Find(std::string_view name) const {
    if (name.size() <= kShort) return FindBy<kShort>(name, ShortWordsOf(name));
    if (name.size() <= kMedium) return FindBy<kMedium>(name, LongWordsOf(name));
    return FindLong(name);
  }

  // If the name is there already, it keeps its first number.
  void Add(std::string_view name, uint32_t number) {
    if (size() == kAbsent) throw std::bad_alloc();
    if ((size() + 1) * kSlotsPerName > slots_.size()) Grow();
    const Words words = name.size() <= kShort ? ShortWordsOf(name) : LongWordsOf(name);
    names_.append(name);
    entries_.push_back({words, name.size(), names_.size() - name.size(), number});
    Place(size() - 1);
  }

 private:
  static constexpr size_t kWord = sizeof(uint64_t);
  // A second probe is a mispredicted branch, so the table is kept nearly empty.
  static constexpr size_t kSlotsPerName = 8;
  static constexpr size_t kLeastSlots = 1024;

  // Each class of sizes has code of its own, which leaves out the words that it does not need.
  static constexpr size_t kShort = 2 * kWord;
  static constexpr size_t kMedium = 4 * kWord;
  static constexpr size_t kLong = SIZE_MAX;

  // Words of a name, read from its ends inwards. They may overlap, and they cover all but a long
  // one.
  struct Words {
    uint64_t first, last, second, second_last;
  };
  struct Entry {
    Words words;
    size_t size;
    size_t start;
    uint32_t number;
  };

  template <class Word>
  [[gnu::always_inline]] static Words EndsOf(std::string_view name) {
    const char* last = name.data() + name.size() - sizeof(Word);
    return {Load<Word>(name), LoadAt<Word>(last), 0, 0};
  }

  [[gnu::always_inline]] static Words ShortWordsOf(std::string_view name) {
    if (name.size() >= 8) return EndsOf<uint64_t>(name);
    if (name.size() >= 4) return EndsOf<uint32_t>(name);
    if (name.size() >= 2) return EndsOf<uint16_t>(name);
    return {name.empty() ? 0U : Load<uint8_t>(name), 0, 0, 0};
  }

  [[gnu::always_inline]] static Words LongWordsOf(std::string_view name) {
    const char* end = name.data() + name.size();
    return {Load<uint64_t>(name), LoadAt<uint64_t>(end - kWord),
            LoadAt<uint64_t>(name.data() + kWord), LoadAt<uint64_t>(end - kShort)};
  }

  [[gnu::always_inline]] static uint64_t Mix(uint64_t left, uint64_t right) {
    return static_cast<uint64_t>(static_cast<__uint128_t>(left) * right >> 64U) ^ left * right;
  }

  template <size_t kMostSize>
  [[gnu::always_inline]] size_t Hash(std::string_view name, const Words& words) const {
    uint64_t hash = Mix(words.first ^ seeds_[0], (words.last ^ seeds_[1]) + name.size());
    if (kMostSize > kShort && name.size() > kShort)
      hash += Mix(words.second ^ seeds_[2], words.second_last ^ seeds_[3]);
    for (size_t at = kShort; kMostSize > kMedium && at + kShort < name.size(); at += kWord)
      hash = Mix(hash ^ LoadAt<uint64_t>(name.data() + at), seeds_[0]);
    return hash ^ hash >> 32U;
  }

  template <size_t kMostSize>
  [[gnu::always_inline]] uint32_t FindBy(std::string_view wanted, const Words& words) const {
    for (size_t slot = Hash<kMostSize>(wanted, words);; ++slot) {
      const uint32_t index = slots_[slot & mask_];
      if (index == kAbsent) return kAbsent;
      const Entry& entry = entries_[index];
      const Words& known = entry.words;
      if (entry.size == wanted.size() && known.first == words.first && known.last == words.last &&
          (kMostSize <= kShort ||
           (known.second == words.second && known.second_last == words.second_last)) &&
          (kMostSize <= kMedium || name(index) == wanted)) {
        return entry.number;
      }
    }
  }

  [[gnu::noinline]] uint32_t FindLong(std::string_view name) const {
    return FindBy<kLong>(name, LongWordsOf(name));
  }

  void Place(size_t index) {
    size_t slot = Hash<kLong>(name(index), entries_[index].words);
    while (slots_[slot & mask_] != kAbsent) ++slot;
    slots_[slot & mask_] = static_cast<uint32_t>(index);
  }

  void Grow() {
    slots_ = std::vector<uint32_t>(std::max(2 * slots_.size(), kLeastSlots), kAbsent);
    mask_ = slots_.size() - 1;
    // The seeds come from an address, so that a file cannot choose names that collide.
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    uint64_t next = reinterpret_cast<uintptr_t>(slots_.data());
    for (uint64_t& seed : seeds_) seed = next = Mix(next + kGoldenRatio, kGoldenRatio);
    for (size_t index = 0; index < size(); ++index) Place(index);
  }

  std::array<uint64_t, 4> seeds_{};
  std::vector<uint32_t> slots_ = {kAbsent};
  size_t mask_ = 0;
  std::vector<Entry> entries_;
  std::string names_;
};

}  // namespace tfn::records
