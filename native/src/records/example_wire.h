// The wire form of Example and SequenceExample, read in place.
#pragma once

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

struct ListShape {
  uint32_t kind = TFN_NO_LIST;
  int64_t length = 0;
};

// Takes the values of a list that is only measured. FeatureColumn has the same members.
struct NoValues {
  static bool Takes(uint32_t) { return true; }
  static void AddBytes(std::string_view) {}
  static void AddFloats(std::string_view) {}
  static void AddInteger(int64_t) {}
  static void TakeBack(int64_t) {}
};

// Reads one bytes value or some packed numbers, and returns their count.
template <class Values>
[[gnu::always_inline]] inline int64_t ReadDelimited(uint32_t kind, std::string_view bytes,
                                                    Values&& values) {
  if (kind == TFN_BYTES_LIST) {
    values.AddBytes(bytes);
    return 1;
  }
  if (kind == TFN_FLOAT_LIST) {
    if (bytes.size() % sizeof(float) != 0) Reject("a float is cut short");
    values.AddFloats(bytes);
    return static_cast<int64_t>(bytes.size() / sizeof(float));
  }
  int64_t length = 0;
  for (Wire packed(bytes); !packed.done(); ++length)
    values.AddInteger(static_cast<int64_t>(packed.TakeVarint()));
  return length;
}

// Reads a BytesList, a FloatList or an Int64List, and returns its length.
template <class Values>
int64_t ReadList(uint32_t kind, std::string_view list, Values values) {
  int64_t length = 0;
  for (Wire wire(list); wire.Next();) {
    if (wire.number() != 1) {
      wire.Skip();
    } else if (kind == TFN_BYTES_LIST || wire.is_delimited()) {
      length += ReadDelimited(kind, wire.Delimited(), values);
    } else if (kind == TFN_FLOAT_LIST) {
      values.AddFloats(wire.Fixed32());
      ++length;
    } else {
      values.AddInteger(wire.Integer());
      ++length;
    }
  }
  return length;
}

// As in protobuf, lists of one kind are joined, and one of another kind replaces them.
template <class Values>
[[gnu::always_inline]] inline void MergeFeature(std::string_view feature, ListShape& list,
                                                Values&& values) {
  for (Wire wire(feature); wire.Next();) {
    if (wire.number() > TFN_INT64_LIST) {
      wire.Skip();
      continue;
    }
    if (list.length > 0 && list.kind != wire.number()) {
      if (values.Takes(list.kind)) values.TakeBack(list.length);
      list.length = 0;
    }
    list.kind = wire.number();
    list.length += values.Takes(list.kind) ? ReadList(list.kind, wire.Delimited(), values)
                                           : ReadList(list.kind, wire.Delimited(), NoValues());
  }
}

// Reads the list in an entry of the features.
template <class Values>
ListShape ReadEntry(std::string_view entry, Values values) {
  ListShape list;
  ForEachField(entry, 2, [&](std::string_view feature) { MergeFeature(feature, list, values); });
  return list;
}

template <class Values>
ListShape ReadStep(std::string_view feature, Values values) {
  ListShape list;
  MergeFeature(feature, list, values);
  return list;
}

}  // namespace tfn::records
