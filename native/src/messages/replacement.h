// Putting values into a repeated field or a map: all of them or, after any failure, none.
#pragma once

#include <absl/container/inlined_vector.h>

#include <string>

#include "ownership/edit.h"
#include "values/value.h"

namespace tfn {

// kByItem is Python's `x[i] = y`. A pointer to an element that it replaces can still be assigned,
// which `x[i], x[j] = x[j], x[i]` needs.
enum class Assignment : uint8_t { kPlain, kByItem };

// A checked value, with its own copy of a string or a message.
struct NewValue {
  NewValue(const Node& parent, const Field& field, const tfn_value& given, Assignment assignment);

  tfn_value checked;
  std::string text;
  absl::Cord payload;  // in place of `text`, for a field of Cords
  MessagePtr message;
};

// An Edit that ends elements of one field.
class ElementEdit {
 public:
  ElementEdit(Node& node, const Field& field, const char* call, Assignment assignment);

  void Ends(const MapKey& key);
  // The caller then has to overwrite or remove each ended element.
  void Commit();

 private:
  struct Replaced {
    Ref<Node> held;
    Ref<Node> replaced_value;
    proto::Message* contents;  // null if `replaced_value` is a copy already
  };

  Node& node_;
  const Field& field_;
  Assignment assignment_;
  Edit edit_;
  absl::InlinedVector<Replaced, 1> replaced_;
};

// Overwrites elements and inserts keys. Text keys must outlive it.
class Replacement {
 public:
  Replacement(Node& node, const Field& field, const char* call, Assignment assignment);

  void Put(const MapKey& key, const tfn_value& value);
  // Call after the last Put. The map keeps only the keys that were put.
  void DropOtherKeys();
  void Commit();

 private:
  struct Entry {
    MapKey key;
    NewValue value;
    bool is_new = false;
    void* address = nullptr;  // of the value in a map
  };

  void Install(Entry& entry);

  Node& node_;
  const Field& field_;
  Assignment assignment_;
  ElementEdit edit_;
  absl::InlinedVector<Entry, 1> entries_;
  std::vector<MapKey> dropped_;
};

// Adds a key that the map lacks, and gives the address of its empty value.
void* InsertKey(Node& node, const Place& place);
// Returns whether the map had the key.
bool EraseKey(Node& node, const Place& place);

}  // namespace tfn
