// The wire form of Example and SequenceExample, read in place.
#pragma once

#include <utility>

#include "records/bytes.h"

namespace tfn::records {

[[gnu::always_inline]] inline std::string_view NameOf(std::string_view entry) {
  std::string_view name;
  bool has_value = false;
  for (Wire wire(entry); wire.Next();) {
    has_value = has_value || wire.number() == 2;
    if (wire.number() == 1) {
      name = wire.Delimited();
    } else {
      wire.Skip();
    }
  }
  // In a list of Examples, what stands here is a whole entry, which starts with a tag.
  if (!has_value && !name.empty() && (name[0] == '\n' || !IsUtf8(name))) {
    Reject("it has a message where a feature's name belongs, as a list of Examples does");
  }
  return name;
}

// Visits the name and the bytes of each entry of the features and, if the flags ask, of the feature
// lists. Returns false for a message that has fields, but none of an Example's or a
// SequenceExample's.
template <class VisitFeature, class VisitFeatureList>
bool ForEachEntry(std::string_view example, uint32_t flags, VisitFeature&& visit_feature,
                  VisitFeatureList&& visit_feature_list) {
  bool has_own_field = example.empty();
  for (Wire wire(example); wire.Next();) {
    has_own_field = has_own_field || (wire.number() <= 2 && wire.is_delimited());
    if (wire.number() == 1) {
      ForEachField(wire.Delimited(), 1,
                   [&](std::string_view entry) { visit_feature(NameOf(entry), entry); });
    } else if (wire.number() == 2 && (flags & TFN_WITH_FEATURE_LISTS) != 0) {
      ForEachField(wire.Delimited(), 1,
                   [&](std::string_view entry) { visit_feature_list(NameOf(entry), entry); });
    } else if ((flags & TFN_EXHAUSTIVE) != 0) {
      Reject("it has a field that an Example lacks");
    } else {
      wire.Skip();
    }
  }
  return has_own_field;
}

// Visits each Feature in an entry of the feature lists.
template <class Visit>
void ForEachStep(std::string_view entry, Visit&& visit) {
  ForEachField(entry, 2, [&](std::string_view list) { ForEachField(list, 1, visit); });
}

// Rejects a Feature that no column reads, if it is malformed.
inline void CheckUnreadFeature(std::string_view feature) {
  for (Wire lists(feature); lists.Next();) {
    const uint32_t kind = lists.number();
    if (kind > TFN_INT64_LIST || !lists.is_delimited()) {
      lists.Skip();
      continue;
    }
    for (Wire wire(lists.Delimited()); wire.Next();) {
      if (wire.number() != 1 || !wire.is_delimited() || kind == TFN_BYTES_LIST) {
        wire.Skip();
      } else if (kind == TFN_FLOAT_LIST) {
        if (wire.Delimited().size() % sizeof(float) != 0) Reject("a float is cut short");
      } else {
        for (Wire packed(wire.Delimited()); !packed.done();) packed.TakeVarint();
      }
    }
  }
}

// The values of one feature, from list after list.
class ListValues {
 public:
  struct List {
    uint32_t kind = TFN_NO_LIST;
    int64_t length = 0;
  };

  explicit ListValues(const char* data) : data_(data) {}

  // Appends the list in an entry of the features.
  List AppendEntry(std::string_view entry) {
    List list;
    ForEachField(entry, 2, [&](std::string_view feature) { Merge(feature, list); });
    return list;
  }

  List AppendStep(std::string_view feature) {
    List list;
    Merge(feature, list);
    return list;
  }

  void Clear() {
    floats_.clear();
    integers_.clear();
  }

  // Those of the first `count` values, which are all of this kind.
  std::string_view bytes(int32_t kind, size_t count) const {
    if (kind == TFN_FLOAT_LIST) return std::string_view(floats_).substr(0, count * sizeof(float));
    return BytesOf(integers_).substr(
        0, count * (kind == TFN_BYTES_LIST ? sizeof(Slice) : sizeof(int64_t)));
  }

 private:
  // As in protobuf, lists of one kind are joined, and one of another kind replaces them.
  [[gnu::always_inline]] void Merge(std::string_view feature, List& list) {
    for (Wire wire(feature); wire.Next();) {
      if (wire.number() > TFN_INT64_LIST) {
        wire.Skip();
        continue;
      }
      if (list.length > 0 && list.kind != wire.number()) TakeBack(list);
      list.kind = wire.number();
      list.length += AppendList(list.kind, wire.Delimited());
    }
  }

  void TakeBack(List& list) {
    const auto length = static_cast<size_t>(std::exchange(list.length, 0));
    if (list.kind == TFN_FLOAT_LIST) {
      floats_.resize(floats_.size() - length * sizeof(float));
    } else {
      integers_.resize(integers_.size() - length * (list.kind == TFN_BYTES_LIST ? 2 : 1));
    }
  }

  int64_t AppendList(uint32_t kind, std::string_view list) {
    int64_t length = 0;
    for (Wire wire(list); wire.Next();) {
      if (wire.number() != 1) {
        wire.Skip();
      } else if (kind == TFN_BYTES_LIST) {
        const Slice slice = SliceOf(data_, wire.Delimited());
        integers_.push_back(slice.start);
        integers_.push_back(slice.size);
        ++length;
      } else if (kind == TFN_FLOAT_LIST) {
        const std::string_view floats = wire.is_delimited() ? wire.Delimited() : wire.Fixed32();
        if (floats.size() % sizeof(float) != 0) Reject("a float is cut short");
        floats_.append(floats);
        length += static_cast<int64_t>(floats.size() / sizeof(float));
      } else if (wire.is_delimited()) {
        for (Wire packed(wire.Delimited()); !packed.done(); ++length)
          integers_.push_back(static_cast<int64_t>(packed.TakeVarint()));
      } else {
        integers_.push_back(wire.Integer());
        ++length;
      }
    }
    return length;
  }

  const char* data_;
  std::string floats_;
  std::vector<int64_t> integers_;  // or the slices of bytes
};

}  // namespace tfn::records
