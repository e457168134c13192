// How Examples use their features. private/records.h describes the results.
#pragma once

#include <array>

#include "records/plain_example.h"

namespace tfn::records {

class ExampleSurvey final : public State {
 public:
  // Returns the survey's first conflict, if it is in this run.
  std::string Add(tfn_private_run& run, uint32_t flags);
  std::string Uses() const;

 private:
  struct Use {
    uint64_t last_entry = 0;
    int64_t lists = 0;
    int64_t shortest = 0;
    int64_t longest = 0;
    uint32_t kind = TFN_NO_LIST;
    bool has_gap = false;
  };
  struct Names {
    NameTable table;
    std::vector<Use> uses;

    uint32_t NumberOf(std::string_view name);
  };
  // A list counts once all of its record has been read, unless a later entry has its name.
  struct Sighting {
    uint64_t entry;
    uint32_t name;
    bool is_feature_list;
    ListShape list;
  };

  // Declines a new name, and any fault.
  bool ReadPlain(std::string_view example);
  void ReadAnyEncoding(std::string_view example, uint32_t flags);
  Sighting NewEntry(uint32_t name, bool is_feature_list);
  // Returns the kind that the list conflicts with, or TFN_NO_LIST.
  uint32_t Count(const Sighting& seen);

  Names& NamesOf(bool is_feature_list) { return names_[is_feature_list ? 1 : 0]; }

  std::array<Names, 2> names_;
  PlainEntries plain_;
  std::vector<Sighting> in_record_;
  uint64_t entries_ = 0;
  bool has_conflict_ = false;
};

}  // namespace tfn::records
