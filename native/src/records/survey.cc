#include "records/survey.h"

#include <algorithm>
#include <utility>

namespace tfn::records {

ExampleSurvey::Sighting ExampleSurvey::NewEntry(uint32_t name, bool is_feature_list) {
  NamesOf(is_feature_list).uses[name].last_entry = ++entries_;
  return {entries_, name, is_feature_list, {}};
}

uint32_t ExampleSurvey::Names::NumberOf(std::string_view name) {
  uint32_t number = table.Find(name);
  if (number != NameTable::kAbsent) return number;
  number = table.size();
  uses.resize(table.size() + 1);
  table.Add(name, number);
  return number;
}

bool ExampleSurvey::ReadPlain(std::string_view example) try {
  in_record_.clear();
  if (!plain_.Find(example, NamesOf(false).table)) return false;
  for (const auto& [list, name] : plain_) {
    if (list.kind == TFN_NO_LIST) continue;
    if (name == NameTable::kAbsent) return false;
    in_record_.emplace_back(NewEntry(name, false)).list = {list.kind, list.Read(NoValues())};
  }
  return true;
} catch (const Malformed&) {
  return false;
}

void ExampleSurvey::ReadAnyEncoding(std::string_view example, uint32_t flags) {
  in_record_.clear();
  ForEachEntry(
      example, flags,
      [&](std::string_view name, std::string_view entry) {
        const ListShape list = ReadEntry(entry, NoValues());
        if (list.kind == TFN_NO_LIST) return;
        in_record_.emplace_back(NewEntry(NamesOf(false).NumberOf(name), false)).list = list;
      },
      [&](std::string_view name, std::string_view entry) {
        const Sighting seen = NewEntry(NamesOf(true).NumberOf(name), true);
        ForEachStep(entry, [&](std::string_view step) {
          in_record_.emplace_back(seen).list = ReadStep(step, NoValues());
        });
      });
}

uint32_t ExampleSurvey::Count(const Sighting& seen) {
  Names& names = NamesOf(seen.is_feature_list);
  Use& use = names.uses[seen.name];
  if (use.last_entry != seen.entry) return TFN_NO_LIST;
  if (seen.list.kind == TFN_NO_LIST) {
    use.has_gap = true;
    return TFN_NO_LIST;
  }
  if (use.lists > 0) {
    if (use.kind != seen.list.kind) return use.kind;
    ++use.lists;
    use.shortest = std::min(use.shortest, seen.list.length);
    use.longest = std::max(use.longest, seen.list.length);
    return TFN_NO_LIST;
  }
  use.lists = 1;
  use.kind = seen.list.kind;
  use.shortest = use.longest = seen.list.length;
  const Names& others = NamesOf(!seen.is_feature_list);
  const uint32_t twin = others.table.Find(names.table.name(seen.name));
  if (twin != NameTable::kAbsent && others.uses[twin].lists > 0) return use.kind;
  return TFN_NO_LIST;
}

std::string ExampleSurvey::Add(tfn_private_run& run, uint32_t flags) {
  std::string conflict;
  ForEachRecord(run, [&](std::string_view example) {
    if (!ReadPlain(example)) ReadAnyEncoding(example, flags);
    for (const Sighting& seen : in_record_) {
      const uint32_t earlier_kind = Count(seen);
      if (earlier_kind == TFN_NO_LIST || std::exchange(has_conflict_, true)) continue;
      conflict = BytesOf(std::vector<tfn_private_conflict>{{static_cast<int64_t>(run.done),
                                                            seen.is_feature_list ? 1 : 0,
                                                            seen.list.kind, earlier_kind}});
      conflict.append(NamesOf(seen.is_feature_list).table.name(seen.name));
    }
    return true;
  });
  return conflict;
}

std::string ExampleSurvey::Uses() const {
  std::vector<tfn_private_feature_use> uses;
  std::string text;
  for (const int64_t is_feature_list : {0, 1}) {
    const Names& names = names_[is_feature_list];
    for (size_t number = 0; number < names.table.size(); ++number) {
      const Use& use = names.uses[number];
      if (use.lists == 0 && !use.has_gap) continue;
      const std::string_view name = names.table.name(number);
      uses.push_back({{static_cast<int64_t>(text.size()), static_cast<int64_t>(name.size())},
                      is_feature_list,
                      use.kind,
                      use.lists,
                      use.shortest,
                      use.longest,
                      use.has_gap ? 1 : 0});
      text.append(name);
    }
  }
  std::string result(BytesOf(std::vector<uint64_t>{uses.size()}));
  result.append(BytesOf(uses)).append(text);
  return result;
}

}  // namespace tfn::records
