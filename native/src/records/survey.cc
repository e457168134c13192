// How Examples use their features.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "records/example_wire.h"
#include "records/examples.h"

namespace tfn::records {
namespace {

// The features, or else the feature lists. A record counts only once all of it has been read.
class NameSurvey {
 public:
  NameSurvey(const tfn_private_run& run, bool of_feature_lists,
             std::vector<tfn_private_feature_use>& uses)
      : run_(run), of_feature_lists_(of_feature_lists), uses_(uses) {}

  // Forgets what an earlier entry of this record said of the name.
  std::vector<ListValues::List>& ListsOf(std::string_view name) {
    auto& [key, seen] = *names_.try_emplace(name).first;
    if (seen.record != run_.done) in_record_.emplace_back(key, &seen);
    seen.record = run_.done;
    seen.lists.clear();
    return seen.lists;
  }

  void EndRecord() {
    for (const auto& [name, seen] : in_record_) {
      for (const ListValues::List& list : seen->lists) Count(name, list, seen->places[list.kind]);
    }
    in_record_.clear();
  }

 private:
  struct Seen {
    size_t record = SIZE_MAX;
    std::vector<ListValues::List> lists;
    std::array<size_t, TFN_INT64_LIST + 1> places{};  // by kind: an index in `uses_`, plus one
  };

  void Count(std::string_view name, const ListValues::List& list, size_t& place) {
    if (place == 0) {
      uses_.push_back({SliceOf(run_.data, name), of_feature_lists_ ? 1 : 0, list.kind,
                       static_cast<int64_t>(run_.done), 0, list.length, list.length});
      place = uses_.size();
    }
    tfn_private_feature_use& use = uses_[place - 1];
    ++use.lists;
    use.shortest = std::min(use.shortest, list.length);
    use.longest = std::max(use.longest, list.length);
  }

  const tfn_private_run& run_;
  bool of_feature_lists_;
  std::vector<tfn_private_feature_use>& uses_;
  std::unordered_map<std::string_view, Seen> names_;
  std::vector<std::pair<std::string_view, Seen*>> in_record_;
};

}  // namespace

std::vector<tfn_private_feature_use> SurveyExamples(tfn_private_run& run, uint32_t flags) {
  std::vector<tfn_private_feature_use> uses;
  NameSurvey features(run, false, uses);
  NameSurvey feature_lists(run, true, uses);
  ListValues scratch(run.data);
  ForEachRecord(run, [&](std::string_view example) {
    scratch.Clear();
    ForEachEntry(
        example, flags,
        [&](std::string_view name, std::string_view entry) {
          const ListValues::List list = scratch.AppendEntry(entry);
          if (list.kind != TFN_NO_LIST) features.ListsOf(name).push_back(list);
        },
        [&](std::string_view name, std::string_view entry) {
          std::vector<ListValues::List>& lists = feature_lists.ListsOf(name);
          ForEachStep(entry,
                      [&](std::string_view step) { lists.push_back(scratch.AppendStep(step)); });
        });
    features.EndRecord();
    feature_lists.EndRecord();
    return true;
  });
  return uses;
}

}  // namespace tfn::records
