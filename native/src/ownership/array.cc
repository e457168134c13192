// Native arrays: contiguous C++ messages under one owner.
#include <new>

#include "base/accounting.h"
#include "ownership/handle.h"
#include "ownership/view.h"
#include "pointers.h"
#include "values/size_estimate.h"

namespace tfn {
namespace {

class ArrayStorage final : public Storage {
 public:
  ArrayStorage(const Type& type, int64_t length)
      : type_hold_(type.unit),
        stride_(static_cast<int64_t>(type.object_size)),
        length_(length),
        bytes_(static_cast<char*>(::operator new(stride_ * length))) {
    for (int64_t i = 0; i < length_; ++i) type.construct(*type.prototype, bytes_ + i * stride_);
    TrackBytes(stride_ * length_);
  }
  ArrayStorage(const ArrayStorage&) = delete;
  ArrayStorage& operator=(const ArrayStorage&) = delete;
  ~ArrayStorage() override {
    for (int64_t i = 0; i < length_; ++i) std::destroy_at(At(i));
    ::operator delete(bytes_);
    TrackBytes(-stride_ * length_);
  }

  void* address() override { return bytes_; }
  int64_t length() const { return length_; }
  proto::Message* At(int64_t position) const {
    return std::launder(reinterpret_cast<proto::Message*>(bytes_ + position * stride_));
  }
  int64_t PositionOf(const proto::Message* element) const {
    return (reinterpret_cast<const char*>(element) - bytes_) / stride_;
  }

 private:
  UnitHold type_hold_;
  int64_t stride_;
  int64_t length_;
  char* bytes_;
};

const ArrayStorage* ArrayOf(const Node& node) {
  return node.has_parent(Node::kArray) ? static_cast<ArrayStorage*>(node.parent->storage.get())
                                       : nullptr;
}

int64_t LengthOf(const Node& node) {
  return ArrayOf(node) != nullptr ? ArrayOf(node)->length() : 1;
}

int64_t PositionOf(const Node& node) {
  return ArrayOf(node) != nullptr ? ArrayOf(node)->PositionOf(node.message) : 0;
}

Ref<Node> ElementAt(Node& node, int64_t position) {
  if (position < 0 || position >= LengthOf(node)) {
    Fail(TFN_BAD_INDEX, "position ", position, " is out of range for ", LengthOf(node), " ",
         node.name());
  }
  if (ArrayOf(node) == nullptr) return Ref<Node>(&node);
  return node.parent->Child(*node.type, nullptr, ArrayOf(node)->At(position));
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_array_new(int32_t type, int64_t count) {
  return Guarded([&] {
    const Type& element = TypeById(type);
    if (count < 1) Fail(TFN_BAD_VALUE, "a native array needs at least 1 element, not ", count);
    if (count > INT32_MAX)
      Fail(TFN_NO_MEMORY, "a native array is limited to ", INT32_MAX, " elements");
    CheckBudget(count * element.object_size);
    auto storage = std::make_unique<ArrayStorage>(element, count);
    const proto::Message* first = storage->At(0);
    return WithLock([&] {
      const auto array =
          MakeRef<Node>(NewTree(count * kMessageOverhead), Node::kArray, std::move(storage));
      return NewHandle(*array->Child(element, nullptr, first), kOwnsArray);
    });
  });
}

tfn_result tfn_array_length(tfn_handle message) {
  return Locked([&] { return LengthOf(Readable(message)); });
}

tfn_result tfn_array_position(tfn_handle message) {
  return Locked([&] { return PositionOf(Readable(message)); });
}

tfn_result tfn_array_seek(tfn_handle message, int64_t position) {
  return Locked([&] {
    RequireNotOfObject(SlotOf(message));
    Rebind(SlotOf(message), *ElementAt(Readable(message), position));
    return TFN_OK;
  });
}

tfn_handle tfn_array_element(tfn_handle message, int64_t position) {
  return Locked([&] {
    return NewHandle(*ElementAt(Readable(message), position), FlagsOf(message) & kPublicFlags);
  });
}

tfn_handle tfn_private_object_bytes(tfn_handle message, int64_t count) {
  return Locked([&] {
    Node& node = Readable(message);
    RequireNoReaders(node.tree());  // a read may be writing cached sizes
    const int64_t ahead = LengthOf(node) - PositionOf(node);
    if (count < 0 || count > ahead) {
      Fail(TFN_BAD_INDEX, "cannot read ", count, " of ", ahead, " ", node.name());
    }
    NoteWork(count * node.type->object_size);
    std::string bytes(reinterpret_cast<const char*>(node.message), count * node.type->object_size);
    return NewHandle(*MakeRef<View>(Adopt(std::move(bytes)), false));
  });
}

tfn_result tfn_private_is_sole_owner(tfn_handle handle) {
  return Locked([&] {
    const auto* node = dynamic_cast<const Node*>(&ObjectOf(handle));
    if (node == nullptr || node->stale() || node->references() != 1) return 0;
    return node->owns_message || node->storage || (FlagsOf(handle) & kOwnsArray) != 0 ? 1 : 0;
  });
}
