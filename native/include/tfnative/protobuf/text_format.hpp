// The two calls of protobuf's TextFormat that most programs make.
#pragma once

#include "tfnative/internal/objects.hpp"

namespace tfnative::protobuf {

struct TextFormat {
  // Bad text gives false, and leaves the message as it was. tfn_error_message() has the cause.
  template <class Pointer>
  static bool ParseFromString(internal::Text text, Pointer&& message) {
    auto& target = *message;
    const int32_t type = std::remove_reference_t<decltype(target)>::tfnative_type.Id();
    const tfn_result parsed = tfn_from_text(type, text.value.data, text.value.size);
    if (parsed == TFN_DECODE_FAILED) return false;
    Check(tfn_object_assign(target.TfnativeHandle(), Handle(parsed).get()));
    return true;
  }
  template <class Message>
  static bool PrintToString(const Message& message, std::string* text) {
    return *text = View(tfn_to_text(message.TfnativeHandle(), 0)).bytes(), true;
  }
};

}  // namespace tfnative::protobuf
