// What every typed class has. Each message type is two classes: ConstT reads, and T, which derives
// from it, also writes.
#pragma once

#include <memory>
#include <string>

#include "tfnative/internal/value_pointer.hpp"
#include "tfnative/map_field.hpp"
#include "tfnative/repeated_field.hpp"

namespace tfnative::internal {

// An Arena or a pointer to one. Null is the heap.
struct Where {
  Where() = default;
  Where(const Arena& arena) : handle(arena.get()) {}
  Where(const Arena* arena) : handle(arena != nullptr ? arena->get() : 0) {}

  tfn_handle handle = 0;
};

inline void AppendSerialized(const Handle& message, uint32_t flags, std::string& text) {
  const size_t start = text.size();
  for (size_t capacity = 0;;) {  // another thread may grow the message between two calls
    const tfn_result size = tfn_serialize(message.get(), flags, text.data() + start, capacity);
    text.resize(start + static_cast<size_t>(size > 0 ? size : 0));
    if (static_cast<size_t>(Check(size)) <= capacity) return;
    capacity = static_cast<size_t>(size);
  }
}

// As in generated code, bad input gives false. The message is then as it was.
inline bool ParseWith(tfn_result (*parse)(tfn_handle, const tfn_source*), const Handle& message,
                      Text bytes) {
  const tfn_source source{bytes.value.data, bytes.value.size, nullptr, nullptr, 0, 0};
  const tfn_result status = parse(message.get(), &source);
  return status != TFN_DECODE_FAILED && Check(status) == TFN_OK;
}

inline std::string TextOf(tfn_result view) { return std::string(View(view).bytes()); }

// What a const pointer converts to. A `const T&` binds to it, but T refuses to be made from it.
template <class Class>
struct Frozen : Class {
  explicit Frozen(Own own) : Class(own) {}
};

template <class Class, class ConstClass>
class Reader : public Shared {
 public:
  using Const = ConstClass;
  using TfnativeClass = Class;

  Reader() = default;
  explicit Reader(Own own) : Shared(own) {}
  Reader(std::nullptr_t) {}

  static Const Share(tfn_handle handle) {
    return Const(ShareOf(Message::Share(handle, Const::kTypeName), TFN_CONST));
  }
  static Const default_instance() { return Const(Own{tfn_default_instance(Id())}); }

  operator const Frozen<Class>() const { return Frozen<Class>(ShareOf(*this, TFN_CONST)); }
  const Const* operator->() const { return static_cast<const Const*>(this); }
  Const operator*() const { return Const(ShareOf(*this, TFN_CONST)); }
  // For the calls that name a field at run time.
  Message Untyped() const { return Message(tfn_share(get(), TFN_CONST)); }

  Class Clone(Where arena = {}) const { return Class(Own{tfn_clone(get(), arena.handle, 0)}); }
  Arena GetArena() const { return Arena(Handle(tfn_arena_of(get()))); }
  std::string GetTypeName() const { return Const::kTypeName; }
  bool IsInitialized() const { return Check(tfn_is_initialized(get())) != 0; }
  // By value, where == compares pointers.
  bool Equals(const Const& other) const {
    return Check(tfn_equal(get(), static_cast<const Handle&>(other).get())) != 0;
  }
  friend bool operator==(const Reader& left, const Reader& right) {
    if (!left || !right) return !left && !right;
    return Check(tfn_address(left.get())) == Check(tfn_address(right.get()));
  }
  friend bool operator!=(const Reader& left, const Reader& right) { return !(left == right); }

  size_t ByteSizeLong() const { return static_cast<size_t>(Check(tfn_byte_size(get()))); }
  // `flags` may have TFN_DETERMINISTIC.
  std::string SerializeAsString(uint32_t flags = 0) const {
    std::string bytes;
    AppendSerialized(*this, flags, bytes);
    return bytes;
  }
  bool SerializeToString(std::string* bytes) const { return *bytes = SerializeAsString(), true; }
  bool SerializeToString(StringPointer bytes) const { return *bytes = SerializeAsString(), true; }
  bool AppendToString(std::string* bytes) const { return AppendSerialized(*this, 0, *bytes), true; }
  // False, with nothing written, if the bytes do not fit.
  bool SerializeToArray(void* buffer, int64_t size) const {
    return size >= 0 &&
           Check(tfn_serialize_aligned(get(), 0, 0, buffer, static_cast<size_t>(size))) <= size;
  }
  size_t SerializedSize(size_t align = 0) const { return Untyped().SerializedSize(align); }
  size_t SerializeInto(void* buffer, size_t capacity, size_t align = 0) const {
    return Untyped().SerializeInto(buffer, capacity, align);
  }
  Chunks SerializeChunks(size_t align = 0, uint32_t flags = 0) const {
    return {get(), align, flags};
  }

  std::string DebugString() const { return TextOf(tfn_to_text(get(), 0)); }
  std::string ShortDebugString() const { return TextOf(tfn_to_text(get(), TFN_SINGLE_LINE)); }
  // These two throw for an unknown field, unless `flags` has TFN_KNOWN_FIELDS.
  std::string ToText(uint32_t flags = 0) const {
    return TextOf(tfn_to_text(get(), flags | TFN_FOR_FILE));
  }
  std::string ToJson(int32_t indent = 2, uint32_t flags = 0) const {
    return TextOf(tfn_to_json(get(), flags, indent));
  }

 protected:
  static int32_t Id() {
    static const int32_t id = TypeId(Const::kTypeName);
    return id;
  }
};

template <class Class, class ConstClass>
class Writer : public ConstClass {
 public:
  using ConstClass::ConstClass;

  static Class New(Where arena = {}) { return Class(Own{tfn_new(Writer::Id(), arena.handle)}); }
  // A pointer of our own, from a handle that stays its owner's. Writes throw if that one is const.
  static Class Share(tfn_handle handle) { return From(Message::Share(handle, Class::kTypeName)); }
  // These throw on bad input, and are as their namesakes in Message.
  static Class Parse(Text bytes, Where arena = {}) {
    return From(Message::Parse(Class::kTypeName, bytes.view(), arena.handle));
  }
  static Class ParseAliased(Text bytes, std::shared_ptr<const void> owner, Where arena = {}) {
    return From(
        Message::ParseAliased(Class::kTypeName, bytes.view(), std::move(owner), arena.handle));
  }
  static Class ParseWritable(void* data, size_t size, std::shared_ptr<void> owner,
                             Where arena = {}) {
    return From(
        Message::ParseWritable(Class::kTypeName, data, size, std::move(owner), arena.handle));
  }
  template <class Pieces = ListedPieces>
  static Class ParseChunks(const Pieces& pieces, std::shared_ptr<const void> owner,
                           Where arena = {}) {
    return From(Message::ParseChunks(Writer::Id(), pieces, std::move(owner), arena.handle));
  }
  static Class Load(const std::string& path, Where arena = {}) {
    return From(Message::Load(Writer::Id(), path, arena.handle));
  }
  static Class LoadMapped(const std::string& path, Where arena = {}) {
    return From(Message::LoadMapped(Writer::Id(), path, arena.handle));
  }
  static Class FromText(Text text) {
    return From(Message::FromText(Class::kTypeName, text.view()));
  }
  static Class FromJson(Text json) {
    return From(Message::FromJson(Class::kTypeName, json.view()));
  }

  Class* operator->() { return static_cast<Class*>(this); }
  const Class* operator->() const { return static_cast<const Class*>(this); }
  using ConstClass::operator*;
  Target<Class> operator*() { return Target<Class>(Class(ShareOf(*this))); }
  using ConstClass::Untyped;
  Message Untyped() { return Message(tfn_share(Handle::get(), TFN_CONST_IF_IT_IS)); }

  void Clear() { Check(tfn_clear(Handle::get())); }
  void CopyFrom(const ConstClass& other) {
    Check(tfn_copy_from(Handle::get(), other.Handle::get()));
  }
  void MergeFrom(const ConstClass& other) {
    Check(tfn_merge_from(Handle::get(), other.Handle::get()));
  }
  // Takes `m` or `&m`.
  void Swap(Class other) { Check(tfn_swap(Handle::get(), other.Handle::get())); }
  void UnsafeArenaSwap(Class other) {
    Check(tfn_unsafe_arena_swap(Handle::get(), other.Handle::get()));
  }

  bool ParseFromString(Text bytes) { return ParseWith(tfn_parse_into, *this, bytes); }
  bool MergeFromString(Text bytes) { return ParseWith(tfn_merge_bytes, *this, bytes); }
  bool ParseFromArray(const void* data, int64_t size) {
    return size >= 0 && ParseFromString({data, static_cast<size_t>(size)});
  }

 private:
  static Class From(Message message) { return Class(Own{message.release()}); }
};

// The names of an enum's values, for X_Name, X_Parse and X_IsValid.
class EnumNames {
 public:
  explicit EnumNames(std::string_view full_name) {
    int32_t id = 0;
    while (tfn_enum_name(id) != nullptr && full_name != tfn_enum_name(id)) ++id;
    for (int32_t index = 0, count = 1; index < count; ++index) {
      const char* name = nullptr;
      int32_t number = 0;
      count = static_cast<int32_t>(Check(tfn_enum_describe(id, index, &name, &number)));
      values_.push_back({name, number});
    }
  }

  // Empty for an unknown number.
  const std::string& Name(int number) const {
    for (const Named& value : values_) {
      if (value.number == number) return value.name;
    }
    return none_;
  }
  template <class Enum>
  bool Parse(std::string_view name, Enum* found) const {
    for (const Named& value : values_) {
      if (value.name == name) return *found = static_cast<Enum>(value.number), true;
    }
    return false;
  }

 private:
  struct Named {
    std::string name;
    int number;
  };

  std::vector<Named> values_;
  std::string none_;
};

template <class Enum>
const EnumNames& NamesOf(const char* full_name) {
  static const auto* const names = new EnumNames(full_name);  // threads may use it during exit
  return *names;
}

}  // namespace tfnative::internal
