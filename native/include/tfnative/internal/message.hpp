// What every typed class has. A value and a Ptr share these members: Reader has those that read,
// and Writer those that change or make a message. `Base` gives the handle.
#pragma once

#include <memory>
#include <string>

#include "tfnative/internal/enums.hpp"
#include "tfnative/map_field.hpp"
#include "tfnative/protobuf/text_format.hpp"
#include "tfnative/repeated_field.hpp"

namespace tfnative::internal {

// An Arena or a pointer to one. Null is the heap.
struct Where {
  Where() = default;
  Where(const Arena& arena) : handle(arena.get()) {}
  Where(const Arena* arena) : handle(arena != nullptr ? arena->get() : 0) {}

  tfn_handle handle = 0;
};

inline std::string Serialized(tfn_handle message, uint32_t flags) {
  for (std::string bytes;;) {  // another thread may grow the message between two calls
    const size_t room = bytes.size();
    bytes.resize(static_cast<size_t>(Check(tfn_serialize(message, flags, bytes.data(), room))));
    if (bytes.size() <= room) return bytes;
  }
}

// Bad input gives false. The message is then as it was.
inline bool ParseWith(tfn_result (*parse)(tfn_handle, const tfn_source*), tfn_handle message,
                      Text bytes) {
  const tfn_source source = Borrowed(bytes.value.data, bytes.value.size);
  const tfn_result status = parse(message, &source);
  return status != TFN_DECODE_FAILED && Check(status) == TFN_OK;
}

// Gives false if the stream fails before its end, or has more bytes than a message can have.
template <class StdStream>
bool ReadToEnd(StdStream& input, std::string& bytes) {
  constexpr size_t kLeastStep = 4096, kLongestStep = size_t{1} << 24;
  while (input.good() && bytes.size() <= INT32_MAX) {
    const size_t start = bytes.size();
    const size_t step = start < kLongestStep ? start + kLeastStep : kLongestStep;
    bytes.resize(start + step);
    input.read(bytes.data() + start, static_cast<std::ptrdiff_t>(step));
    bytes.resize(start + static_cast<size_t>(input.gcount()));
  }
  return input.eof() && !input.bad();
}

inline std::string TextOf(tfn_result view) { return std::string(View(view).bytes()); }

// Classes refer to each other, so a Ptr's accessors must not look into one before they are used.
template <class, class Class>
struct Later {
  using Type = Class;
};

// `&value`, `value`, a Ptr or a pointer to one.
template <class Class>
struct Changed : Given<Class> {
  using Given<Class>::Given;
  Changed(Class& object) : Given<Class>(&object) {}
};

template <class Class, class Base>
class Reader : public Base {
 public:
  using TfnativeClass = Class;

  static Ptr<const Class> Share(tfn_handle handle) {
    return Ptr<const Class>(ShareOf(Message::Share(handle, MessageType(Id())), TFN_CONST));
  }
  static const Class& default_instance() {
    return *At<Class>(tfn_object_default(Id(), TFN_STRING_LAYOUT));
  }

  // Gives a Message, for the calls that name a field at run time.
  Message Untyped() const { return Message(tfn_share(Named(), TFN_CONST)); }
  Ptr<Class> Clone(Where arena = {}) const { return Made(tfn_clone(Named(), arena.handle, 0)); }
  Arena GetArena() const { return Arena(Handle(tfn_arena_of(Named()))); }
  std::string GetTypeName() const { return Class::kTypeName; }
  bool IsInitialized() const { return Check(tfn_is_initialized(Named())) != 0; }
  // Compares the messages by value, while == compares pointers.
  bool Equals(Child<Class> other) const {
    return Check(tfn_equal(Named(), other.value.integer)) != 0;
  }

  size_t ByteSizeLong() const { return static_cast<size_t>(Check(tfn_byte_size(Named()))); }
  // `flags` may have TFN_DETERMINISTIC.
  std::string SerializeAsString(uint32_t flags = 0) const {
    std::string bytes;
    if (flags != 0 || !AppendsInPlace(&bytes)) bytes = Serialized(Named(), flags);
    return bytes;
  }
  bool SerializeToString(std::string* bytes) const { return *bytes = SerializeAsString(), true; }
  bool SerializeToString(Bytes* bytes) const { return *bytes = SerializeAsString(), true; }
  bool SerializeToString(StringPointer bytes) const { return *bytes = SerializeAsString(), true; }
  bool AppendToString(std::string* bytes) const {
    if (!AppendsInPlace(bytes)) *bytes += Serialized(Named(), 0);
    return true;
  }
  // Gives false, with nothing written, if the bytes do not fit.
  bool SerializeToArray(void* buffer, int64_t size) const {
    return size >= 0 &&
           Check(tfn_serialize_aligned(Named(), 0, 0, buffer, static_cast<size_t>(size))) <= size;
  }
  template <class StdStream>
  bool SerializeToOstream(StdStream* output) const {
    const std::string bytes = SerializeAsString();
    return output->write(bytes.data(), static_cast<std::ptrdiff_t>(bytes.size())).good();
  }
  size_t SerializedSize(size_t align = 0) const { return Untyped().SerializedSize(align); }
  size_t SerializeInto(void* buffer, size_t capacity, size_t align = 0) const {
    return Untyped().SerializeInto(buffer, capacity, align);
  }
  Chunks SerializeChunks(size_t align = 0, uint32_t flags = 0) const {
    return {Named(), align, flags};
  }

  std::string DebugString() const { return TextOf(tfn_to_text(Named(), 0)); }
  std::string ShortDebugString() const { return TextOf(tfn_to_text(Named(), TFN_SINGLE_LINE)); }
  // These two throw for an unknown field, unless `flags` has TFN_KNOWN_FIELDS.
  std::string ToText(uint32_t flags = 0) const {
    return TextOf(tfn_to_text(Named(), flags | TFN_FOR_FILE));
  }
  std::string ToJson(int32_t indent = 2, uint32_t flags = 0) const {
    return TextOf(tfn_to_json(Named(), flags, indent));
  }

 protected:
  static int32_t Id() { return Class::tfnative_type.Id(); }
  static Ptr<Class> Made(tfn_result handle) { return Ptr<Class>(internal::Own{handle}); }

 private:
  tfn_handle Named() const { return this->TfnativeHandle(); }
  // Only a value is sure to have the library's std::string.
  bool AppendsInPlace(std::string* bytes) const {
    return std::is_base_of_v<Valued, Base> && Check(tfn_object_serialize(Named(), bytes)) != 0;
  }
};

template <class Class, class Base>
class Writer : public Base {
 public:
  static Ptr<Class> New(Where arena = {}) { return Base::Made(tfn_new(Base::Id(), arena.handle)); }
  // Makes a pointer from a handle that its owner keeps. Writes throw if that handle is const.
  static Ptr<Class> Share(tfn_handle handle) {
    return From(Message::Share(handle, MessageType(Base::Id())));
  }
  // These throw on bad input, and are as their namesakes in Message.
  static Ptr<Class> Parse(Text bytes, Where arena = {}) {
    return From(Message::Parse(Base::Id(), bytes.view(), arena.handle));
  }
  static Ptr<Class> ParseAliased(Text bytes, std::shared_ptr<const void> owner, Where arena = {}) {
    return From(Message::ParseAliased(Base::Id(), bytes.view(), std::move(owner), arena.handle));
  }
  static Ptr<Class> ParseWritable(void* data, size_t size, std::shared_ptr<void> owner,
                                  Where arena = {}) {
    return From(Message::ParseWritable(Base::Id(), data, size, std::move(owner), arena.handle));
  }
  template <class Pieces = ListedPieces>
  static Ptr<Class> ParseChunks(const Pieces& pieces, std::shared_ptr<const void> owner,
                                Where arena = {}) {
    return From(Message::ParseChunks(Base::Id(), pieces, std::move(owner), arena.handle));
  }
  static Ptr<Class> Load(const std::string& path, Where arena = {}) {
    return From(Message::Load(Base::Id(), path, arena.handle));
  }
  static Ptr<Class> LoadMapped(const std::string& path, Where arena = {}) {
    return From(Message::LoadMapped(Base::Id(), path, arena.handle));
  }
  static Ptr<Class> FromText(Text text) { return From(Message::FromText(Base::Id(), text.view())); }
  static Ptr<Class> FromJson(Text json) { return From(Message::FromJson(Base::Id(), json.view())); }

  using Base::Untyped;
  Message Untyped() { return Message(tfn_share(Named(), TFN_CONST_IF_IT_IS)); }

  void Clear() { Check(tfn_clear(Named())); }
  void CopyFrom(Child<Class> other) { Check(Base::kTfnativeCopy(Named(), other.value.integer)); }
  void MergeFrom(Child<Class> other) { Check(tfn_merge_from(Named(), other.value.integer)); }
  void Swap(Changed<Class> other) {
    if constexpr (std::is_base_of_v<Valued, Base>) {
      if (other.facade != nullptr)
        return void(
            Check(tfn_object_swap(this->TfnativeFacade(Class::tfnative_type), other.facade)));
    }
    Check(tfn_swap(Named(), other.get()));
  }
  void UnsafeArenaSwap(Changed<Class> other) { Check(tfn_unsafe_arena_swap(Named(), other.get())); }

  bool ParseFromString(Text bytes) {
    if constexpr (std::is_base_of_v<Valued, Base>) {
      return this->TfnativeParse(Base::Id(), bytes);
    } else {
      return ParseWith(tfn_parse_into, Named(), bytes);
    }
  }
  bool MergeFromString(Text bytes) { return ParseWith(tfn_merge_bytes, Named(), bytes); }
  bool ParseFromArray(const void* data, int64_t size) {
    return size >= 0 && ParseFromString({data, static_cast<size_t>(size)});
  }
  template <class StdStream>
  bool ParseFromIstream(StdStream* input) {
    std::string bytes;
    return ReadToEnd(*input, bytes) && ParseFromString(bytes);
  }

 private:
  static Ptr<Class> From(Message message) { return Base::Made(message.release()); }
  tfn_handle Named() const { return this->TfnativeHandle(); }
};

// The `Base` of a value.
template <class Class>
class Object : public Valued {
 public:
  // The handle stays the value's. A const value gives a const one.
  tfn_handle get() { return Check(tfn_object_handle(TfnativeFacade(Class::tfnative_type))); }
  tfn_handle get() const {
    const Handle reading(tfn_share(TfnativeHandle(), TFN_CONST));
    return ObjectOf<Class>(reading.get()).TfnativeHandle();
  }
  // NOLINTNEXTLINE(performance-noexcept-swap,bugprone-exception-escape): either may be stale
  friend void swap(Class& first, Class& second) { first.Swap(&second); }

  tfn_handle TfnativeHandle() const { return HandleOf(TfnativeFacade(Class::tfnative_type)); }
  static Class* TfnativeCreate(tfn_handle arena) {
    if (arena == 0) return new Class;
    return &ObjectOf<Class>(Handle(tfn_new(Class::tfnative_type.Id(), arena)).get());
  }

 protected:
  static constexpr auto kTfnativeCopy = tfn_object_assign;

  Object() = default;
  Object(const Object&) = default;
  Object(Object&&) noexcept = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Object& operator=(const Object& other) {
    return Check(tfn_object_assign(TfnativeHandle(), other.TfnativeHandle())), *this;
  }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): either may be stale
  Object& operator=(Object&& other) {
    return Check(tfn_object_move_assign(TfnativeFacade(Class::tfnative_type),
                                        other.TfnativeFacade(Class::tfnative_type))),
           *this;
  }

  // As in generated code, references to its strings stay valid, and bad input leaves it empty.
  bool TfnativeParse(int32_t type, Text bytes) {
    if (facade_ != nullptr && bytes.value.size <= kMostParsedInPlace) {
      const std::string copy(bytes.view());  // they may be the message's own
      const tfn_handle message = HandleOf(facade_);
      Check(tfn_clear(message));
      if (ParseWith(tfn_merge_bytes, message, copy) && Check(tfn_is_initialized(message)) != 0)
        return true;
    } else {
      const tfn_source source = Borrowed(bytes.value.data, bytes.value.size);
      if (const tfn_result parsed = tfn_parse(type, 0, &source, 0); parsed != TFN_DECODE_FAILED) {
        const Handle message(parsed);
        if (facade_ == nullptr) return Take(message), true;
        return Check(tfn_object_assign(HandleOf(facade_), message.get())), true;
      }
    }
    if (facade_ != nullptr) Check(tfn_clear(HandleOf(facade_)));
    return false;
  }

 private:
  // Longer input may be large payloads, which an assignment shares and a copy would double.
  static constexpr size_t kMostParsedInPlace = 64 << 10;
};

}  // namespace tfnative::internal

// A value is never made from a Ptr that can change its message: the changes would go to a copy.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TFNATIVE_INTERNAL_VALUE(Class)                                                 \
  Class() noexcept {}                                                                  \
  template <class Pointer, ::tfnative::internal::IfMutablePointer<Pointer, Class> = 0> \
  Class(Pointer&& use_a_star_to_copy_or_a_Ptr_to_share) = delete;                      \
  template <class Pointer, ::tfnative::internal::IfMutablePointer<Pointer, Class> = 0> \
  Class& operator=(Pointer&& use_a_star_to_copy_or_a_Ptr_to_share) = delete
// NOLINTEND(bugprone-macro-parentheses)

// libprotobuf's own names, where TensorFlow's code looks for them.
namespace tfnative::tf {
namespace google::protobuf {
using ::tfnative::Arena;
using ::tfnative::protobuf::Map;
using ::tfnative::protobuf::MapPair;
using ::tfnative::protobuf::RepeatedField;
using ::tfnative::protobuf::RepeatedFieldBackInserter;
using ::tfnative::protobuf::RepeatedPtrField;
using ::tfnative::protobuf::RepeatedPtrFieldBackInserter;
using ::tfnative::protobuf::TextFormat;
}  // namespace google::protobuf
namespace protobuf = google::protobuf;
}  // namespace tfnative::tf
