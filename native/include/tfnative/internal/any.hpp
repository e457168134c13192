// What google.protobuf.Any has beyond its accessors.
#pragma once

#include "tfnative/internal/message.hpp"

namespace tfnative::internal {

inline constexpr int32_t kTypeUrl = 1, kPackedValue = 2;

template <class Class, class Base>
class AnyReader : public Reader<Class, Base> {
 public:
  template <class Packed>
  bool Is() const {
    const std::string url = ReadText(this->TfnativeHandle(), kTypeUrl, nullptr);
    const size_t slash = url.rfind('/');
    return slash != std::string::npos &&
           url.compare(slash + 1, url.npos, Packed::TfnativeClass::kTypeName) == 0;
  }
  // Takes `m` or `&m`. False if it holds another type, or bad bytes.
  template <class Packed>
  bool UnpackTo(Packed&& message) const {
    if constexpr (std::is_pointer_v<std::decay_t<Packed>>) {
      return UnpackTo(*message);
    } else {
      return Is<std::decay_t<Packed>>() &&
             message.ParseFromString(ReadText(this->TfnativeHandle(), kPackedValue, nullptr));
    }
  }
};

template <class Class, class Base>
class AnyWriter : public Writer<Class, Base> {
 public:
  template <class Packed>
  bool PackFrom(const Packed& message, Text prefix = "type.googleapis.com/") {
    std::string url(prefix.view());
    if (url.empty() || url.back() != '/') url += '/';
    Ptr<Class> packed = Class::New();
    packed.set_type_url(url + Packed::TfnativeClass::kTypeName);
    packed.set_value(message.SerializeAsString(TFN_DETERMINISTIC));
    this->CopyFrom(packed);  // so that both fields change together
    return true;
  }
};

}  // namespace tfnative::internal
