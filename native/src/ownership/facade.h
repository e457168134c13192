// What stands behind a C++ value or reference; see objects.h. A facade holds a node and a handle,
// and caches what lets a read skip the lock. Change one only inside a call that holds its tree.
#pragma once

#include <map>
#include <memory>

#include "ownership/key_list.h"
#include "ownership/node.h"
#include "tfnative/objects.h"

namespace tfn {

struct FieldFacade final : tfn_field {
  // The facade that each index last gave. Another thread may still read an older array.
  struct Seen {
    size_t count = 0;
    std::unique_ptr<std::atomic<Facade*>[]> facades;
    std::unique_ptr<Seen> older;
  };

  FieldFacade(Facade& facade, const Field& field, FieldFacade* next);
  FieldFacade(const FieldFacade&) = delete;
  FieldFacade& operator=(const FieldFacade&) = delete;
  ~FieldFacade();

  Facade& facade() const;

  const Field& field;
  FieldFacade* const next;
  std::atomic<Seen*> seen{nullptr};
  std::atomic<KeyList*> keys{nullptr};
  std::unique_ptr<std::map<int64_t, tfn_bytes>> payloads;
};

// Facades are reused and never freed, so a cached pointer to one is always safe to check.
struct Facade final : tfn_facade {
  // A map's value is the second member of a pair, whose key is a copy.
  enum Housing : uint8_t { kAlone, kAfterNumber, kAfterText };

  // Whether it is the facade for a child of `parent` at that address.
  bool StandsFor(const void* child, const Facade& parent) const {
    return message.load(std::memory_order_acquire) == child && read_only == parent.read_only;
  }
  // Fails once the message has ended.
  const proto::Message& contents() const {
    const proto::Message* found = message.load(std::memory_order_relaxed);
    if (found == nullptr) FailEnded();
    return *found;
  }
  FieldFacade* FindField(int32_t number) const {
    FieldFacade* found = fields.load(std::memory_order_acquire);
    while (found != nullptr && found->number != number) found = found->next;
    return found;
  }
  FieldFacade& FieldFor(const Field& field);
  // Where its std::pair starts, for a map's value.
  void* entry() const;

  // Passes the object from the program to the tree, or back.
  void SetKept(bool kept);
  // These follow their namesakes in Node.
  void MoveTo(Tree& from, Tree& to);
  void End();
  void NoteKey(const Field& map, const MapKey& key, bool present);
  void ForgetKeys(const Field* map);
  // It leaves an object that the program owns.
  void Free();

  std::atomic<const proto::Message*> message{nullptr};
  const Type* type = nullptr;
  tfn_object* object = nullptr;
  std::atomic<FieldFacade*> fields{nullptr};
  bool read_only = false;
  bool is_kept = false;
  Housing housing = kAlone;
  int last_index = 0;  // where it was last seen in a repeated field
  Ref<Node> node;
  Facade* next = nullptr;  // in its tree's list
  union {
    Facade* previous = nullptr;
    Facade* next_free;
  };

 private:
  [[noreturn]] void FailEnded() const;
};

inline Facade& FieldFacade::facade() const { return *static_cast<Facade*>(owner); }

// The node's facade, which its tree keeps if it has to be made.
Facade& FacadeOf(Node& node, bool read_only);
// The same for a message in a field of a facade's message.
Facade& FacadeOf(const Facade& parent, const Field& field, const proto::Message& child);
// For a new top-level message, with an object of the program's or none.
Facade& OwnedFacade(Node& node, tfn_object* object);
Facade& DefaultFacade(const Type& type);

// Fails if a string of a held message was made invalid through its address.
void RequireValidText(const Node& node);
// Call before clearing a field, or with null the message: references to its strings then stay.
void KeepStrings(const Node& node, const Field* field);

}  // namespace tfn
