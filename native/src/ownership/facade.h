// What stands behind a C++ value or reference; see objects.h. Change a facade only inside a call
// that holds its tree.
//
// A child that has only been read has a light facade, which its parent's facade owns. It is raised,
// and so gets a node and a handle, before anything needs those or might end the child.
#pragma once

#include <map>
#include <memory>

#include "ownership/key_list.h"
#include "ownership/node.h"
#include "tfnative/objects.h"

namespace tfn {

// Up to this size, a map is searched in the order of its keys, and its values may be light.
constexpr size_t kSmallMap = 8;

struct FieldFacade final : tfn_field {
  // The facade that each index last gave. Another thread may still read an older array.
  struct Seen : tfn_elements {
    static constexpr uintptr_t kIsLight = 1;

    uintptr_t Load(size_t index) const { return __atomic_load_n(&slots[index], __ATOMIC_ACQUIRE); }
    Facade* At(size_t index) const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<Facade*>(Load(index) & ~kIsLight);
    }
    // A light facade is always at its true index, where programs read it. Any other is only a
    // guess.
    Facade* LightAt(size_t index) const {
      return (Load(index) & kIsLight) != 0 ? At(index) : nullptr;
    }
    void Put(size_t index, const Facade* facade, bool is_light = false) const {
      const uintptr_t slot = reinterpret_cast<uintptr_t>(facade) | (is_light ? kIsLight : 0);
      __atomic_store_n(&slots[index], slot, __ATOMIC_RELEASE);
    }

    std::unique_ptr<uintptr_t[]> memory;  // of the slots
    std::unique_ptr<Seen> older;
  };

  using Payloads = std::map<int64_t, tfn_bytes>;  // by index

  FieldFacade() : tfn_field{} {}

  Facade& facade() const;
  Seen* seen() const { return static_cast<Seen*>(__atomic_load_n(&elements, __ATOMIC_ACQUIRE)); }
  void set_seen(Seen* given) { __atomic_store_n(&elements, given, __ATOMIC_RELEASE); }

  int light_count = 0;
  const Field* field = nullptr;
  union {
    FieldFacade* next = nullptr;
    FieldFacade* next_free;
  };
  std::atomic<KeyList*> keys{nullptr};
  std::unique_ptr<Payloads> payloads;
  bool was_raised = false;  // it then makes no more light facades, or raising could be quadratic
};

// Facades are reused and never freed, so a cached pointer to one is always safe to check.
struct alignas(kCacheLine) Facade final : tfn_facade {
  enum KeyKind : uint8_t { kNoKey, kNumberKey, kTextKey };

  Facade() : tfn_facade{0} {}

  // Gives the facade's handle, which is zero while the facade is light.
  tfn_handle known_handle() const { return __atomic_load_n(&handle, __ATOMIC_ACQUIRE); }
  // Whether it is the facade for a child of `holder` at that address.
  bool StandsFor(const void* child, const Facade& holder) const {
    return message.load(std::memory_order_acquire) == child && read_only == holder.read_only;
  }
  // Fails once the message has ended. Use it outside any call.
  const proto::Message& contents() const {
    const proto::Message* found = message.load(std::memory_order_acquire);
    if (found == nullptr) FailEnded();
    return *found;
  }
  FieldFacade* FindField(int32_t number) const {
    FieldFacade* found = fields.load(std::memory_order_acquire);
    while (found != nullptr && found->number != number) found = found->next;
    return found;
  }
  // The light facade of a singular child or a map's value, or null.
  Facade* FindLight(const void* child) const {
    Facade* found = lights.load(std::memory_order_acquire);
    while (found != nullptr && found->message.load(std::memory_order_acquire) != child)
      found = found->sibling.load(std::memory_order_acquire);
    return found;
  }
  // Where its std::pair starts, for a map's value.
  const void* entry() const {
    return key_kind == kTextKey ? key : key + sizeof key - sizeof(int64_t);
  }

  // Gives the facade's own cell, or an object that the program made.
  tfn_object* object() { return has_other_object ? other_object : &cell; }
  void SetObject(tfn_object* given) {
    has_other_object = given != &cell;
    other_object = given;
  }

  // The nearest facade that has a handle, itself included.
  const Facade& Anchor() const;
  // Takes its tree's lock, and fails if the message has ended.
  const proto::Message& Hold() const;
  // Raises the facade, and gives its handle.
  tfn_handle Raised();
  FieldFacade& FieldFor(const Field& field);
  // Passes the object from the program to the tree, or back.
  void SetKept(bool kept);
  // Frees the facade, but not an object that the program owns.
  void Free();

  // These follow their namesakes in Node.
  void RaiseChildren(const Field* only, int first);
  void MoveTo(Tree& from, Tree& to);
  void End();
  void NoteKey(const Field& map, const MapKey& changed, bool present);
  void ForgetKeys(const Field* map);

  Ref<Node> node;
  union {
    Facade* next = nullptr;  // in its tree's list
    const Field* field;      // while it is light
  };
  union {
    Facade* previous = nullptr;
    Facade* next_free;
  };
  union {
    // A map's value ends a std::pair, whose first member is a copy of its key.
    alignas(std::string) char key[sizeof(std::string)] = {};
    tfn_object* other_object;
  };

  // With libstdc++'s strings, all that a read needs is in the cache line that starts here.
  tfn_object cell = nullptr;
  std::atomic<const proto::Message*> message{nullptr};
  const Type* type = nullptr;
  std::atomic<FieldFacade*> fields{nullptr};
  std::atomic<Facade*> lights{nullptr}, sibling{nullptr};
  Facade* parent = nullptr;  // while it is light
  int last_index = 0;        // where it was last seen in a repeated field
  bool read_only = false, is_kept = false, has_other_object = false;
  KeyKind key_kind = kNoKey;

 private:
  [[noreturn]] void FailEnded() const;
};

inline Facade& FieldFacade::facade() const { return static_cast<Facade&>(*owner); }

// The node's facade, which its tree keeps if it has to be made.
Facade& FacadeOf(Node& node, bool read_only);
// These give the facade of a singular child or a map's value, and of an element.
Facade& FacadeOf(Facade& parent, const Field& field, const proto::Message& child);
Facade& FacadeOf(FieldFacade& elements, int64_t index);
// Makes the facade of a new top-level message, with an object of the program's or none.
Facade& OwnedFacade(Node& node, tfn_object* object);
Facade& DefaultFacade(const Type& type);

}  // namespace tfn
