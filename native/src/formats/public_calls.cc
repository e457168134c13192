// Text and JSON for C and C++.
#include <absl/strings/strip.h>

#include <string>

#include "base/error.h"
#include "formats.h"
#include "formats/text_write.h"
#include "wire/parse.h"

namespace tfn {
namespace {

constexpr int32_t kWidestIndent = 64;
constexpr uint32_t kPrintFlags = TFN_KNOWN_FIELDS | TFN_SINGLE_LINE | TFN_PROTO_NAMES;

template <class Parser>
tfn_handle ParseAsSaved(Parser parse, int32_t type, const char* text, size_t size,
                        const char* function = __builtin_FUNCTION()) {
  const auto body = [&]() -> tfn_result {
    if (size == 0 || size > kMaxWireSize) return parse(type, text, size, 0, 0, nullptr);
    const absl::string_view input =
        absl::StripPrefix({&Required(text, "text"), size}, "\xef\xbb\xbf");
    if (input.find('\r') == input.npos)
      return parse(type, input.data(), input.size(), 0, 0, nullptr);
    std::string lines(input);
    tfn_private_end_lines(lines.data(), lines.size());
    return parse(type, lines.data(), lines.size(), 0, 0, nullptr);
  };
  return Guarded(body, function);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_from_text(int32_t type, const char* text, size_t size) {
  return ParseAsSaved(tfn_private_from_text, type, text, size);
}

tfn_handle tfn_from_json(int32_t type, const char* text, size_t size) {
  return ParseAsSaved(tfn_private_from_json, type, text, size);
}

tfn_handle tfn_to_text(tfn_handle message, uint32_t flags) {
  return Guarded([&] {
    if ((flags & TFN_FOR_FILE) != 0) return tfn_private_to_text(message, flags & kPrintFlags);
    return DebugText(message, flags & kPrintFlags);
  });
}

tfn_handle tfn_to_json(tfn_handle message, uint32_t flags, int32_t indent) {
  return Guarded([&] {
    if (indent > kWidestIndent)
      Fail(TFN_BAD_VALUE, "an indent is at most ", kWidestIndent, ", not ", indent);
    return tfn_private_to_json(message, flags & kPrintFlags, indent);
  });
}
