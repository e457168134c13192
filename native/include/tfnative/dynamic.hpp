// Messages whose types and fields are named at run time. tfnative.hpp states the conventions.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfnative/internal/chunks.hpp"
#include "tfnative/internal/handle.hpp"
#include "tfnative/internal/tensor_calls.hpp"

namespace tfnative {
inline namespace v3 {

// An argument: a field's value, an index or a map key. It points into the string that it is given.
class Value {
 public:
  Value() = default;  // no key
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  Value(Number number) : given_(true) {
    if constexpr (std::is_floating_point_v<Number>) {
      value_.kind = TFN_REAL;
      value_.real = internal::Narrowed<double>(number);
    } else if constexpr (sizeof(Number) > sizeof(int64_t)) {
      *this = number > 0 ? Value(internal::Narrowed<uint64_t>(number))
                         : Value(internal::Narrowed<int64_t>(number));
    } else {
      value_.kind = std::is_same_v<Number, bool> ? TFN_BOOL
                    : std::is_signed_v<Number>   ? TFN_INT
                                                 : TFN_UINT;
      value_.integer = static_cast<int64_t>(number);
    }
  }
  // Text is a string field's value, or the name of an enum value.
  Value(std::string_view text) : value_{TFN_STRING, 0, 0, text.data(), text.size()}, given_(true) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}

  static Value Bytes(std::string_view bytes) {
    Value value(bytes);
    value.value_.kind = TFN_BYTES;
    return value;
  }

  const tfn_value* get() const { return given_ ? &value_ : nullptr; }

 private:
  tfn_value value_{};
  bool given_ = false;
};

// A field, by name or, to save the search, by number.
class Field {
 public:
  Field(int32_t number) : number_(number) {}
  Field(const char* name) : name_(name) {}

  int32_t NumberIn(tfn_handle message) const {
    if (name_ == nullptr) return number_;
    const auto type = static_cast<int32_t>(Check(tfn_type_of(message)));
    return static_cast<int32_t>(Check(tfn_field_find(type, name_)));
  }

 private:
  int32_t number_ = 0;
  const char* name_ = nullptr;
};

// A message type, by its full name or by its id.
class MessageType {
 public:
  MessageType(int32_t id) : id_(id) {}
  MessageType(const char* full_name) : id_(TypeId(full_name)) {}

  int32_t id() const { return id_; }

 private:
  int32_t id_;
};

// A schema of your own, which stays loaded for good. See tfn_schema_load.
class Schema {
 public:
  // Loads a serialized FileDescriptorSet, as `protoc --include_imports -o` writes.
  static Schema Load(std::string_view descriptor_set) {
    return Schema(tfn_schema_load(descriptor_set.data(), descriptor_set.size()));
  }

  int32_t id() const { return id_; }
  // These give the id that this schema means by a name, even if another schema has that name too.
  int32_t TypeId(const char* full_name) const {
    return static_cast<int32_t>(Check(tfn_schema_find_type(id_, full_name)));
  }
  int32_t EnumId(const char* full_name) const {
    return static_cast<int32_t>(Check(tfn_schema_find_enum(id_, full_name)));
  }

 private:
  explicit Schema(tfn_result id) : id_(static_cast<int32_t>(Check(id))) {}

  int32_t id_;
};

// A pointer to a message. As with any pointer, C++'s const does not reach the message; TFN_CONST
// handles do.
class Message : public Handle {
 public:
  using Handle::Handle;

  static Message New(MessageType type, tfn_handle arena = 0) {
    return Message(tfn_new(type.id(), arena));
  }
  // Parses a message, which keeps no pointer into the bytes.
  static Message Parse(MessageType type, std::string_view bytes, tfn_handle arena = 0) {
    const tfn_source source = internal::Borrowed(bytes.data(), bytes.size());
    return Message(tfn_parse(type.id(), arena, &source, 0));
  }
  // Parses with no copy. Tensors point into the caller's bytes, and their writable views write
  // there. `owner` keeps the bytes valid, and is held while anything points into them.
  static Message ParseWritable(MessageType type, void* data, size_t size,
                               std::shared_ptr<void> owner, tfn_handle arena = 0) {
    const tfn_source source = internal::Aliased(data, size, std::move(owner));
    return Message(tfn_parse_writable(type.id(), arena, &source));
  }
  // Parses bytes that do not change, and that `owner` keeps valid. Only tensors of over 512 bytes
  // point into them.
  static Message ParseAliased(MessageType type, std::string_view bytes,
                              std::shared_ptr<const void> owner, tfn_handle arena = 0) {
    const tfn_source source = internal::Aliased(bytes.data(), bytes.size(), std::move(owner));
    return Message(tfn_parse(type.id(), arena, &source, 0));
  }
  // Works as ParseAliased, for bytes that come in pieces: a range of iovec, of string_view, or of
  // anything with size() and a pointer from data() or begin(). With no owner, the tensors are
  // copied.
  template <class Pieces = internal::ListedPieces>
  static Message ParseChunks(MessageType type, const Pieces& pieces,
                             std::shared_ptr<const void> owner, tfn_handle arena = 0) {
    return Message(internal::ParseChunks(type.id(), pieces, std::move(owner), arena));
  }
  // Parses the binary message in a file or a pipe.
  static Message Load(MessageType type, const std::string& path, tfn_handle arena = 0) {
    return Message(tfn_load(type.id(), arena, internal::PathOf(path), 0));
  }
  // Loads a file with no copy. Tensors point into a mapping of it, which must not change while they
  // do.
  static Message LoadMapped(MessageType type, const std::string& path, tfn_handle arena = 0) {
    return Message(tfn_load(type.id(), arena, internal::PathOf(path), TFN_MAPPED));
  }
  static Message FromText(MessageType type, std::string_view text) {
    return Message(tfn_from_text(type.id(), text.data(), text.size()));
  }
  static Message FromJson(MessageType type, std::string_view json) {
    return Message(tfn_from_json(type.id(), json.data(), json.size()));
  }
  // Makes a handle of our own from one that its owner keeps, such as Python's interop.handle().
  // Throws unless it names a live message, of `type` if that is given.
  static Message Share(tfn_handle handle, const char* type = nullptr) {
    const auto found = static_cast<int32_t>(Check(tfn_type_of(handle)));
    if (type != nullptr && std::string_view(type) != tfn_type_name(found)) {
      const auto text = std::string("expected ") + type + ", not " + tfn_type_name(found);
      throw Error(TFN_BAD_TYPE, text.c_str());
    }
    return Message(tfn_share(handle, static_cast<uint32_t>(Check(tfn_flags(handle)) & TFN_CONST)));
  }
  // Shares a handle whose type must have this id, so another schema's type of that name throws.
  static Message Share(tfn_handle handle, MessageType type) {
    Message shared = Share(handle, tfn_type_name(type.id()));
    if (Check(tfn_type_of(shared.get())) == type.id()) return shared;
    internal::Throw(TFN_BAD_TYPE,
                    std::string("this ") + shared.type_name() + " is another schema's");
  }

  const char* type_name() const {
    return tfn_type_name(static_cast<int32_t>(Check(tfn_type_of(get()))));
  }
  uintptr_t address() const { return static_cast<uintptr_t>(Check(tfn_address(get()))); }
  Message Clone(tfn_handle arena = 0) const { return Message(tfn_clone(get(), arena, 0)); }
  void Clear() const { Check(tfn_clear(get())); }
  std::string Serialize(uint32_t flags = 0) const {
    std::string bytes;
    for (;;) {  // another thread may grow the message between two calls
      const size_t capacity = bytes.size();
      bytes.resize(static_cast<size_t>(Check(tfn_serialize(get(), flags, bytes.data(), capacity))));
      if (bytes.size() <= capacity) return bytes;
    }
  }
  // `align` is as in tfn_serialize_aligned.
  size_t SerializedSize(size_t align = 0) const {
    return static_cast<size_t>(Check(tfn_serialize_aligned(get(), 0, align, nullptr, 0)));
  }
  // Returns the size. Throws, with nothing written, if the bytes do not fit.
  size_t SerializeInto(void* buffer, size_t capacity, size_t align = 0) const {
    const auto size =
        static_cast<size_t>(Check(tfn_serialize_aligned(get(), 0, align, buffer, capacity)));
    if (size <= capacity) return size;
    const auto text = "the message needs " + std::to_string(size) + " bytes, and the buffer has " +
                      std::to_string(capacity);
    throw Error(TFN_ENCODE_FAILED, text.c_str());
  }
  // Gives the serialized bytes in pieces, for writev. Big payloads are not copied.
  Chunks SerializeChunks(size_t align = 0, uint32_t flags = 0) const {
    return {get(), align, flags};
  }
  // Gives the text format, in which unknown fields are shown by number.
  std::string DebugString() const { return std::string(View(tfn_to_text(get(), 0)).bytes()); }
  // This and ToJson() throw for an unknown field, unless `flags` has TFN_KNOWN_FIELDS.
  std::string ToText(uint32_t flags = 0) const {
    return std::string(View(tfn_to_text(get(), flags | TFN_FOR_FILE)).bytes());
  }
  // `flags` may have TFN_PROTO_NAMES. A negative `indent` gives one line.
  std::string ToJson(int32_t indent = 2, uint32_t flags = 0) const {
    return std::string(View(tfn_to_json(get(), flags, indent)).bytes());
  }

  int64_t Size(Field field) const { return Check(tfn_size(get(), field.NumberIn(get()))); }
  bool Has(Field field, Value key = {}) const {
    return Check(tfn_has(get(), field.NumberIn(get()), key.get())) != 0;
  }
  // Get<std::string> for strings and bytes; a number type that the value fits for the rest.
  template <class Result>
  Result Get(Field field, Value key = {}) const {
    const int32_t number = field.NumberIn(get());
    std::string text;
    tfn_value value{};
    Check(tfn_get(get(), number, key.get(), &value, text.data(), 0));
    const bool is_text = value.kind == TFN_STRING || value.kind == TFN_BYTES;
    if (is_text != std::is_same_v<Result, std::string>) {
      throw Error(TFN_BAD_TYPE, is_text ? "the field holds a string" : "the field holds a number");
    }
    if constexpr (std::is_same_v<Result, std::string>) {
      while (value.size > text.size()) {
        text.resize(value.size);
        Check(tfn_get(get(), number, key.get(), &value, text.data(), text.size()));
      }
      text.resize(value.size);
      return text;
    } else if (value.kind == TFN_REAL) {
      return internal::Narrowed<Result>(value.real);
    } else if (value.kind == TFN_UINT) {
      return internal::Narrowed<Result>(static_cast<uint64_t>(value.integer));
    } else {
      return internal::Narrowed<Result>(value.integer);
    }
  }
  void Set(Field field, Value value) const { Set(field, {}, value); }
  void Set(Field field, Value key, Value value) const {
    Check(tfn_set(get(), field.NumberIn(get()), key.get(), value.get()));
  }
  void Add(Field field, Value value) const {
    Check(tfn_splice(get(), field.NumberIn(get()), TFN_END, 0, value.get(), 1));
  }
  void ClearField(Field field) const { Check(tfn_clear_field(get(), field.NumberIn(get()))); }
  View ViewOf(Field field, Value key = {}) const {
    return View(tfn_view(get(), field.NumberIn(get()), key.get(), 0));
  }

  Message Child(Field field, Value key = {}) const {
    return Message(tfn_child(get(), field.NumberIn(get()), key.get(), TFN_CONST));
  }
  // Sets the field, or inserts the map key, if need be.
  Message MutableChild(Field field, Value key = {}) const {
    return Message(tfn_child(get(), field.NumberIn(get()), key.get(), TFN_CREATE));
  }
  Message AddChild(Field field) const {
    return Message(tfn_add_child(get(), field.NumberIn(get()), TFN_END, 0));
  }

  // The rest is for a TensorProto. A shape is a braced list or a std::vector<int64_t>.

  // Gives the tensor's elements. They are aligned, which may take a copy: see tfn_tensor_get. They
  // can be written to only with TFN_WRITABLE or TFN_ALWAYS_COPY.
  Tensor GetTensor(uint32_t view_flags = 0, int64_t max_bytes = internal::kMostExpanded) const {
    return internal::GetTensor(get(), view_flags, max_bytes);
  }
  // Gives the tensor zeros, and a writable view of them.
  template <class Element>
  Tensor AllocateTensor(const internal::Dims& shape) const {
    return internal::AllocateTensor(get(), DataTypeOf<Element>(), shape);
  }
  // These two set the tensor to a copy of the values.
  void SetTensor(int32_t dtype, const internal::Dims& shape, std::string_view bytes) const {
    internal::CopyBytes(get(), dtype, shape, bytes);
  }
  template <class Element>
  void SetTensor(const internal::Dims& shape, const std::vector<Element>& values) const {
    internal::CopyNumbers(get(), shape, values.data(), values.size());
  }
  // Takes the vector over, and edits it in place. Only a host build, whose tensors hold a
  // std::string, copies it.
  template <class Element>
  void SetTensor(const internal::Dims& shape, std::vector<Element>&& values) const {
    internal::AdoptNumbers(get(), shape, std::move(values));
  }
  // Points into `size` bytes that `owner` keeps valid, or copies them if there is no owner. Bytes
  // behind a const pointer must not change, and copies of the message share them.
  void SetTensor(int32_t dtype, const internal::Dims& shape, internal::Foreign data, size_t size,
                 std::shared_ptr<const void> owner) const {
    internal::AliasBytes(get(), dtype, shape, data, size, std::move(owner));
  }
  // Exports the tensor. Whoever gets the result must call its deleter. See tfn_tensor_to_dlpack.
  template <class Managed = DLManagedTensorVersioned>
  [[nodiscard]] Managed* ToDLPack(uint32_t view_flags = 0) const {
    return internal::ToDLPack<Managed>(get(), view_flags);
  }
  // Takes the tensor over, even if this throws. See tfn_tensor_from_dlpack.
  template <class Managed>
  void FromDLPack(Managed* tensor, uint32_t view_flags = 0) const {
    internal::FromDLPack(get(), tensor, view_flags);
  }
};

}  // namespace v3
}  // namespace tfnative
