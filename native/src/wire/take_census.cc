// Counts how well bytes fit a type, so that a file's type can be guessed.
#include <absl/strings/ascii.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>

#include "base/wire.h"
#include "census.h"
#include "wire/padding.h"
#include "wire/wire_fault.h"

namespace tfn::wire_census {
namespace {

bool IsPayload(const Descriptor* field, uint64_t tag) {
  return field != nullptr && (tag & 7) == kDelimited && field->type() == Descriptor::TYPE_BYTES &&
         (field->cpp_string_type() == Descriptor::CppStringType::kCord ||
          field->name() == "tensor_content");
}

// A message that is misread as a string shows its tags and lengths. Field 1's tag is a newline.
bool LooksLikeText(absl::string_view text) {
  constexpr size_t kChecked = 64;
  text = text.substr(0, kChecked);
  return text.substr(0, 1) != "\n" && std::none_of(text.begin(), text.end(), [](char c) {
           return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
         });
}

bool IsExtension(const proto::Descriptor* type, uint64_t tag) {
  constexpr uint64_t kItemTag = 1 << 3 | kStartGroup;
  return type != nullptr && (type->IsExtensionNumber(static_cast<int>(tag >> 3)) ||
                             (tag == kItemTag && type->options().message_set_wire_format()));
}

// Thrown when a census has seen enough.
struct Counted {};

class Counter final : public WireObserver {
 public:
  explicit Counter(tfn_private_census& census) : census_(census) {}

  size_t Skips(const Descriptor* field, uint64_t tag, absl::string_view at_tag) override {
    return IsPayload(field, tag) ? PaddingAt(at_tag) : 0;
  }

  bool OnField(const proto::Descriptor* type, const Descriptor* field, uint64_t tag,
               int index) override {
    if (field == nullptr && IsExtension(type, tag)) {
      ++census_.known;  // an extension counts once with all that is in it, even if it is not loaded
      return false;
    }
    constexpr int kEnough = 20000;
    if (census_.known + census_.unknown + census_.mismatched >= kEnough) throw Counted{};
    if (field == nullptr) {
      ++census_.unknown;
    } else if (!HasWireType(*field, tag & 7)) {
      ++census_.mismatched;
    } else {
      ++census_.known;
      if (index > 0 && !field->is_repeated()) {
        ++census_.odd;
        ++census_.repeats;
      }
    }
    return true;
  }

  bool OnContents(const Descriptor& field, absl::string_view contents) override {
    constexpr size_t kLargeValue = 4096;
    if (field.type() == Descriptor::TYPE_STRING && !LooksLikeText(contents)) ++census_.odd;
    return contents.size() <= kLargeValue;
  }

 private:
  tfn_private_census& census_;
};

}  // namespace
}  // namespace tfn::wire_census

using namespace tfn;

tfn_result tfn_private_take_census(int32_t type, const char* data, size_t size,
                                   tfn_private_census* census) {
  return Guarded([&] {
    const Type& found = TypeById(type);
    const absl::string_view bytes(size == 0 ? "" : &Required(data, "data"), size);
    Required(census, "census") = {};
    wire_census::Counter counter(*census);
    try {
      CheckWire(found, bytes, &counter);
    } catch (const wire_census::Counted&) {
      return TFN_OK;
    } catch (const Error&) {
      census->malformed = 1;
    }
    return TFN_OK;
  });
}
