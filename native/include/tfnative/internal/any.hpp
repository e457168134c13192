// What google.protobuf.Any has beyond its accessors.
#pragma once

#include "tfnative/internal/message.hpp"

namespace tfnative::internal {

inline constexpr int32_t kTypeUrl = 1, kPackedValue = 2;

template <class Class, class ConstClass>
class AnyReader : public Reader<Class, ConstClass> {
 public:
  using Reader<Class, ConstClass>::Reader;

  template <class Packed>
  bool Is() const {
    const std::string url = Read<std::string>(*this, kTypeUrl);
    const size_t slash = url.rfind('/');
    return slash != std::string::npos && url.compare(slash + 1, url.npos, Packed::kTypeName) == 0;
  }
  // Takes `m` or `&m`. False if it holds another type, or bad bytes.
  template <class Packed>
  bool UnpackTo(Packed&& message) const {
    using Wanted = typename std::remove_pointer_t<std::decay_t<Packed>>::TfnativeClass;
    return Is<Wanted>() && message->ParseFromString(Read<std::string>(*this, kPackedValue));
  }
};

template <class Class, class ConstClass>
class AnyWriter : public Writer<Class, ConstClass> {
 public:
  using Writer<Class, ConstClass>::Writer;

  template <class Packed>
  bool PackFrom(const Packed& message, Text prefix = "type.googleapis.com/") {
    std::string url(prefix.view());
    if (url.empty() || url.back() != '/') url += '/';
    Class packed = Class::New();
    packed.set_type_url(url + Packed::kTypeName);
    packed.set_value(message.SerializeAsString(TFN_DETERMINISTIC));
    this->Swap(packed);  // so that both fields change, or neither
    return true;
  }
};

}  // namespace tfnative::internal
