// RAII over tfnative.h, in C++17. The conventions stated there hold here, except that a failure
// throws tfnative::Error. It names types and fields at run time; messages.hpp has typed classes. No
// header here includes anything of protobuf's.
#ifndef TFNATIVE_TFNATIVE_HPP_
#define TFNATIVE_TFNATIVE_HPP_

#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfnative/tfnative.h"

namespace tfnative {

namespace internal {
// Set by the header of a Python binding, which has no earlier chance to add its translator.
[[gnu::visibility("hidden")]] inline void (*before_error)() = nullptr;
}  // namespace internal

class Error : public std::runtime_error {
 public:
  Error(tfn_status status, const char* message) : std::runtime_error(message), status_(status) {
    if (internal::before_error != nullptr) internal::before_error();
  }
  tfn_status status() const noexcept { return status_; }

 private:
  tfn_status status_;
};

namespace internal {

[[noreturn, gnu::cold]] inline void Throw(tfn_result status, const std::string& text) {
  throw Error(static_cast<tfn_status>(status), text.c_str());
}
[[noreturn, gnu::cold]] inline void ThrowLast(tfn_result status) {
  Throw(status, tfn_error_message());
}

// Whether a number is in the range of `Result`. A float may be rounded, but only to another float.
template <class Result, class Given>
constexpr bool Fits(Given given) {
  using Limits = std::numeric_limits<Result>;
  if constexpr (std::is_enum_v<Result>) {
    return Fits<std::underlying_type_t<Result>>(given);
  } else if constexpr (std::is_enum_v<Given>) {
    return Fits<Result>(static_cast<std::underlying_type_t<Given>>(given));
  } else if constexpr (std::is_floating_point_v<Result>) {
    if constexpr (sizeof(Given) <= sizeof(Result) || !std::is_floating_point_v<Given>) {
      return true;
    } else {
      const Given size = given < 0 ? -given : given;
      // What lies just past the greatest value still rounds to it.
      const Given edge = Limits::max() * (1 + static_cast<Given>(Limits::epsilon()) / 4);
      return !(size > edge) || size > std::numeric_limits<Given>::max();
    }
  } else if constexpr (std::is_floating_point_v<Given>) {
    // Both bounds are powers of two, so they are exact in a float of any width.
    const Given past = 2 * static_cast<Given>(uint64_t{1} << (Limits::digits - 1));
    if (!(given >= static_cast<Given>(Limits::min()) && given < past)) return false;
    const auto whole = static_cast<Given>(static_cast<Result>(given));
    return !(whole < given) && !(whole > given);
  } else {
    const auto result = static_cast<Result>(given);
    return static_cast<Given>(result) == given && (result > Result{}) == (given > Given{});
  }
}

template <class Result, class Given>
Result Narrowed(Given given) {
  if (!Fits<Result>(given)) {
    Throw(TFN_OVERFLOW,
          std::to_string(
              static_cast<std::conditional_t<(sizeof(Given) > 8), long double, Given>>(given))
                  .substr(0, 40) +
              " does not fit the C++ type that was asked for");
  }
  return static_cast<Result>(given);
}

// A source that holds `owner` while anything points into the bytes. Pass it to the library at once.
inline tfn_source Aliased(const void* data, size_t size, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const auto release = [](void* context) { delete static_cast<Owner*>(context); };
  return {data, size, release, new Owner(std::move(owner)), 0, 0};
}

}  // namespace internal

// Gives a result's value, or throws its status.
inline int64_t Check(tfn_result result) {
  if (result < 0) internal::ThrowLast(result);
  return result;
}

// Call once at start-up: throws if the loaded library does not serve this header.
inline void CheckAbi() { Check(tfn_check_abi(TFN_ABI_VERSION)); }

inline int32_t TypeId(const char* full_name) {
  return static_cast<int32_t>(Check(tfn_type_find(full_name)));
}

// Owns one handle.
class Handle {
 public:
  Handle() noexcept = default;
  // Takes over what a C function returned, or throws its status.
  explicit Handle(tfn_result result) : handle_(Check(result)) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    Handle old(std::move(other));
    std::swap(handle_, old.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != 0) tfn_release(handle_);
  }

  tfn_handle get() const noexcept { return handle_; }
  [[nodiscard]] tfn_handle release() noexcept { return std::exchange(handle_, 0); }
  explicit operator bool() const noexcept { return handle_ != 0; }

 private:
  tfn_handle handle_ = 0;
};

class Arena : public Handle {
 public:
  Arena() : Handle(tfn_arena_new()) {}
  explicit Arena(Handle arena) : Handle(std::move(arena)) {}

  // A typed message, which lasts as long as the arena. With no arena, the caller must delete it.
  template <class Class>
  static Class* Create(const Arena* arena) {
    return Class::TfnativeCreate(arena != nullptr ? arena->get() : 0);
  }
  template <class Class>
  static Class* Create(const Arena& arena) {
    return Create<Class>(&arena);
  }

  // For `message.GetArena() == &arena`, and `== nullptr` on the heap.
  bool operator==(const Arena* other) const {
    if (other == nullptr || !*other || !*this) return !*this && (other == nullptr || !*other);
    return Check(tfn_identity(get())) == Check(tfn_identity(other->get()));
  }
  bool operator!=(const Arena* other) const { return !(*this == other); }

  uint64_t SpaceUsed() const { return static_cast<uint64_t>(Check(tfn_arena_space_used(get()))); }
  uint64_t SpaceAllocated() const {
    return static_cast<uint64_t>(Check(tfn_arena_space_allocated(get())));
  }
  // Pointers to its messages go stale.
  uint64_t Reset() const { return static_cast<uint64_t>(Check(tfn_arena_reset(get()))); }
};

// Bytes that stay valid while the view lives.
class View : public Handle {
 public:
  explicit View(tfn_result result) : Handle(result) { Check(tfn_view_span(get(), &span_)); }

  std::string_view bytes() const { return {static_cast<const char*>(span_.data), span_.size}; }
  void* mutable_data() const {
    if (span_.writable == 0)
      throw Error(TFN_READ_ONLY, "the view is read-only: ask for one with TFN_WRITABLE");
    return span_.data;
  }

 private:
  tfn_span span_{};
};

// Specialize this for an element type of your own, such as Eigen::half.
template <class Element>
inline constexpr int32_t kDataTypeFor = 0;

// The number in TensorFlow's DataType enum.
template <class Element>
constexpr int32_t DataTypeOf() {
  using std::is_same_v;
  constexpr int32_t kNumber = is_same_v<Element, float>      ? 1
                              : is_same_v<Element, double>   ? 2
                              : is_same_v<Element, int32_t>  ? 3
                              : is_same_v<Element, uint8_t>  ? 4
                              : is_same_v<Element, int16_t>  ? 5
                              : is_same_v<Element, int8_t>   ? 6
                              : is_same_v<Element, int64_t>  ? 9
                              : is_same_v<Element, bool>     ? 10
                              : is_same_v<Element, uint16_t> ? 17
                              : is_same_v<Element, uint32_t> ? 22
                              : is_same_v<Element, uint64_t> ? 23
                                                             : kDataTypeFor<Element>;
  static_assert(kNumber != 0, "pass other types as bytes, with their DataType number");
  return kNumber;
}

// A TensorProto's elements.
class Tensor : public View {
 public:
  Tensor(tfn_result view, const tfn_tensor& tensor)
      : View(view), dtype_(tensor.dtype), dims_(tensor.dims, tensor.dims + tensor.rank) {}
  // NOLINTNEXTLINE(modernize-pass-by-value): the view must have its owner before a copy can throw
  Tensor(tfn_result view, int32_t dtype, const std::vector<int64_t>& dims)
      : View(view), dtype_(dtype), dims_(dims) {}

  int32_t dtype() const { return dtype_; }
  const std::vector<int64_t>& dims() const { return dims_; }
  size_t size() const {
    size_t count = 1;
    for (const int64_t dim : dims_) count *= static_cast<size_t>(dim);
    return count;
  }
  template <class Element>
  const Element* data() const {
    RequireDtype(DataTypeOf<Element>());
    return reinterpret_cast<const Element*>(bytes().data());
  }
  template <class Element>
  Element* mutable_data() const {
    RequireDtype(DataTypeOf<Element>());
    return static_cast<Element*>(View::mutable_data());
  }

 private:
  void RequireDtype(int32_t wanted) const {
    if (dtype_ != wanted) throw Error(TFN_BAD_TYPE, "the tensor holds elements of another type");
  }

  int32_t dtype_;
  std::vector<int64_t> dims_;
};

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
  // For a string field, or an enum value's name.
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

// A pointer to a message. As with any pointer, C++'s const does not reach the message; TFN_CONST
// handles do.
class Message : public Handle {
 public:
  using Handle::Handle;

  static Message New(const char* type, tfn_handle arena = 0) {
    return Message(tfn_new(TypeId(type), arena));
  }
  // Copies the bytes.
  static Message Parse(const char* type, std::string_view bytes, tfn_handle arena = 0) {
    const tfn_source source{bytes.data(), bytes.size(), nullptr, nullptr, 0, 0};
    return Message(tfn_parse(TypeId(type), arena, &source, 0));
  }
  // Tensors point into the caller's bytes, and their writable views write there. `owner` keeps the
  // bytes valid, and is held while anything points into them.
  static Message ParseWritable(const char* type, void* data, size_t size,
                               std::shared_ptr<void> owner, tfn_handle arena = 0) {
    const int32_t id = TypeId(type);  // may throw, so it comes before the allocation
    const tfn_source source = internal::Aliased(data, size, std::move(owner));
    return Message(tfn_parse_writable(id, arena, &source));
  }
  // The same for bytes that do not change, of which only tensors of over 512 bytes are shared.
  static Message ParseAliased(const char* type, std::string_view bytes,
                              std::shared_ptr<const void> owner, tfn_handle arena = 0) {
    const int32_t id = TypeId(type);
    const tfn_source source = internal::Aliased(bytes.data(), bytes.size(), std::move(owner));
    return Message(tfn_parse(id, arena, &source, 0));
  }
  static Message FromText(const char* type, std::string_view text) {
    return Message(tfn_from_text(TypeId(type), text.data(), text.size()));
  }
  static Message FromJson(const char* type, std::string_view json) {
    return Message(tfn_from_json(TypeId(type), json.data(), json.size()));
  }
  // A handle of our own, from one that stays its owner's, such as Python's interop.handle().
  // Throws unless it names a live message, of `type` if that is given.
  static Message Share(tfn_handle handle, const char* type = nullptr) {
    const auto found = static_cast<int32_t>(Check(tfn_type_of(handle)));
    if (type != nullptr && std::string_view(type) != tfn_type_name(found)) {
      const auto text = std::string("expected ") + type + ", not " + tfn_type_name(found);
      throw Error(TFN_BAD_TYPE, text.c_str());
    }
    return Message(tfn_share(handle, static_cast<uint32_t>(Check(tfn_flags(handle)) & TFN_CONST)));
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
  std::string ToText() const { return std::string(View(tfn_to_text(get(), 0)).bytes()); }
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

  // For a TensorProto. The elements are aligned, which may take a copy: see tfn_tensor_get. They
  // stay valid until the tensor changes, and only TFN_WRITABLE or TFN_ALWAYS_COPY can be written
  // to.
  Tensor GetTensor(uint32_t view_flags = 0, int64_t max_bytes = int64_t{1} << 31) const {
    tfn_tensor tensor;
    const tfn_result view = Check(tfn_tensor_get(get(), view_flags | TFN_ALIGNED | TFN_KEEP,
                                                 max_bytes, TFN_MAX_RANK, &tensor));
    return {view, tensor};
  }
  // Gives the tensor zeros, and a writable view of them.
  template <class Element>
  Tensor AllocateTensor(const std::vector<int64_t>& dims) const {
    constexpr int32_t kDtype = DataTypeOf<Element>();
    const auto rank = static_cast<int32_t>(dims.size());
    return {tfn_tensor_allocate(get(), kDtype, dims.data(), rank), kDtype, dims};
  }
  // Copies the bytes.
  void SetTensor(int32_t dtype, const std::vector<int64_t>& dims, std::string_view bytes) const {
    const tfn_source source{bytes.data(), bytes.size(), nullptr, nullptr, 0, 0};
    Check(tfn_tensor_set(get(), dtype, dims.data(), static_cast<int32_t>(dims.size()), &source));
  }
  // Takes the vector over, and edits it in place. Only a host build, whose tensors hold a
  // std::string, copies it.
  template <class Element>
  void SetTensor(const std::vector<int64_t>& dims, std::vector<Element> values) const {
    auto* kept = new std::vector<Element>(std::move(values));
    const auto release = [](void* context) { delete static_cast<std::vector<Element>*>(context); };
    const tfn_source source{kept->data(), kept->size() * sizeof(Element), release, kept, 0, 0};
    const auto rank = static_cast<int32_t>(dims.size());
    Check(tfn_tensor_adopt(get(), DataTypeOf<Element>(), dims.data(), rank, &source));
  }
};

// The rest is for a library built with TFNATIVE_HOST_PROTOBUF. `Class` is a generated class, with
// const for reading only. Any other build refuses the host's classes with TFN_BAD_TYPE.

namespace internal {

template <class Class>
constexpr uint32_t kFlagsFor = std::is_const_v<Class> ? TFN_CONST : 0;

template <class Class>
int32_t TypeOf() {
  static const auto type =
      static_cast<int32_t>(Check(tfn_type_of_object(&Class::default_instance())));
  return type;
}

template <class Class>
tfn_handle Checked(tfn_handle message) {
  const int32_t wanted = TypeOf<Class>();
  const auto found = static_cast<int32_t>(Check(tfn_type_of(message)));
  if (found == wanted) return message;
  const std::string name = tfn_type_name(wanted);
  const auto text = "expected " + name + ", not " + tfn_type_name(found) +
                    (name == tfn_type_name(found) ? " of another schema" : "");
  throw Error(TFN_BAD_TYPE, text.c_str());
}

template <class Class>
tfn_result Borrow(Class* object, void (*release)(void*), void* context) {
  return tfn_borrow(TypeOf<Class>(), const_cast<std::remove_const_t<Class>*>(object),
                    kFlagsFor<Class>, release, context);
}

}  // namespace internal

// tfnative's message as the host's class, for a scope.
template <class Class>
class Lent {
 public:
  explicit Lent(tfn_handle message)
      : lending_(tfn_lend(internal::Checked<Class>(message), internal::kFlagsFor<Class>)),
        object_(reinterpret_cast<Class*>(Check(tfn_address(message)))) {}

  Class* get() const { return object_; }
  Class* operator->() const { return object_; }
  Class& operator*() const { return *object_; }

 private:
  Handle lending_;
  Class* object_;
};

// The host's message as tfnative's, for a scope. Afterwards every handle into it is stale.
class Loan {
 public:
  template <class Class>
  explicit Loan(Class* object) : message_(internal::Borrow(object, nullptr, nullptr)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { tfn_close(message_.get()); }

  const Message& message() const { return message_; }

 private:
  Message message_;
};

// The host's message as tfnative's, which keeps a share of it while any handle or view needs it.
template <class Class>
Message Borrow(std::shared_ptr<Class> object) {
  internal::TypeOf<Class>();  // may throw, so it comes before the allocation
  auto* kept = new std::shared_ptr<Class>(std::move(object));
  const auto release = [](void* context) { delete static_cast<std::shared_ptr<Class>*>(context); };
  return Message(internal::Borrow(kept->get(), release, kept));
}

// If this throws, `object` still has its message.
template <class Class>
Message Adopt(std::unique_ptr<Class>&& object) {
  Message message(tfn_adopt(internal::TypeOf<Class>(), object.get()));
  (void)object.release();
  return message;
}

template <class Class>
std::unique_ptr<Class> Disown(tfn_handle message) {
  return std::unique_ptr<Class>(
      reinterpret_cast<Class*>(Check(tfn_disown(internal::Checked<Class>(message)))));
}

}  // namespace tfnative

#endif  // TFNATIVE_TFNATIVE_HPP_
