#include "wire/wire_fault.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_join.h>
#include <utf8_validity.h>

#include <algorithm>
#include <vector>

#include "base/wire.h"
#include "values/walk.h"

namespace tfn::wire_scan {
namespace {

// The bytes in one element of a packed field, or 0 for varints.
size_t FixedWidth(const Descriptor& field) {
  switch (field.type()) {
    case Descriptor::TYPE_FLOAT:
    case Descriptor::TYPE_FIXED32:
    case Descriptor::TYPE_SFIXED32:
      return 4;
    case Descriptor::TYPE_DOUBLE:
    case Descriptor::TYPE_FIXED64:
    case Descriptor::TYPE_SFIXED64:
      return 8;
    default:
      return 0;
  }
}

bool IsUnusedRoom(absl::string_view bytes) {
  constexpr size_t kChecked = 4096;
  return bytes.size() > 1 && bytes.substr(0, kChecked).find_first_not_of('\0') == bytes.npos;
}

const Descriptor* FindField(const proto::Descriptor* type, int number) {
  if (type == nullptr) return nullptr;
  const Descriptor* field = type->FindFieldByNumber(number);
  return field != nullptr ? field : type->file()->pool()->FindExtensionByNumber(type, number);
}

// How often each field has come in one message, by the field's index.
using Tally = absl::InlinedVector<int, 16>;

int CountOne(Tally& seen, const Descriptor& field) {
  if (field.is_extension()) return 0;
  const auto index = static_cast<size_t>(field.index());
  if (index >= seen.size()) seen.resize(index + 1);
  return seen[index]++;
}

// Fails at the first fault.
class FaultFinder {
 public:
  FaultFinder(absl::string_view input, WireObserver* observer)
      : start_(input.data()), observer_(observer) {}

  // `type` is null inside an unknown group, which `group` then numbers.
  void Message(const proto::Descriptor* type, absl::string_view& bytes, uint64_t group = 0) {
    if (path_.size() > kMaxDepth) Fault(bytes, "messages nest past the depth limit of ", kMaxDepth);
    Tally seen;
    while (!bytes.empty()) {
      const absl::string_view at_tag = bytes;
      const uint64_t tag = Varint(bytes);
      const uint64_t number = tag >> 3;
      if (path_.empty() && IsUnusedRoom(at_tag)) {
        Fault(at_tag,
              "0 is not a valid field number, and zeros follow; give the message's own "
              "bytes, without the rest of its buffer");
      }
      if (number == 0 || tag > UINT32_MAX) Fault(at_tag, number, " is not a valid field number");
      if ((tag & 7) == kEndGroup) {
        if (number != group) Fault(at_tag, "a group ends that never began");
        return;
      }
      const Descriptor* field = FindField(type, static_cast<int>(number));
      if (const size_t skipped = observer_ != nullptr ? observer_->Skips(field, tag, at_tag) : 0) {
        bytes = at_tag.substr(skipped);
        continue;
      }
      const int index = field != nullptr ? CountOne(seen, *field) : 0;
      path_.push_back({field, number, index});
      WireObserver* const observer = observer_;
      if (observer != nullptr && !observer->OnField(type, field, tag, index)) observer_ = nullptr;
      Value(field, tag, bytes);
      observer_ = observer;
      path_.pop_back();
    }
    if (group != 0) Fault(bytes, "the data is truncated inside a group");
  }

 private:
  struct Step {
    const Descriptor* field;
    uint64_t number;
    int index;
  };

  void Value(const Descriptor* field, uint64_t tag, absl::string_view& bytes) {
    switch (tag & 7) {
      case kVarint:
        Varint(bytes);
        break;
      case kFixed64:
        Take(bytes, 8);
        break;
      case kFixed32:
        Take(bytes, 4);
        break;
      case kStartGroup:
        Message(
            field != nullptr && HasWireType(*field, kStartGroup) ? field->message_type() : nullptr,
            bytes, tag >> 3);
        break;
      case kDelimited:
        Delimited(field, bytes);
        break;
      default:
        Fault(bytes, tag & 7, " is not a valid wire type");
    }
  }

  void Delimited(const Descriptor* field, absl::string_view& bytes) {
    const uint64_t size = Varint(bytes);
    const bool is_message = field != nullptr && field->type() == Descriptor::TYPE_MESSAGE;
    const proto::Descriptor* child = is_message ? field->message_type() : nullptr;
    if (child != nullptr) {
      // A cut is reported at the innermost field that it falls in.
      absl::string_view available = bytes.substr(0, std::min<uint64_t>(size, bytes.size()));
      Message(child, available);
    }
    absl::string_view contents = Take(bytes, size);
    if (field == nullptr || (observer_ != nullptr && !observer_->OnContents(*field, contents)))
      return;
    if (field->type() == Descriptor::TYPE_STRING && field->requires_utf8_validation()) {
      const size_t valid = utf8_range::SpanStructurallyValid(contents);
      if (valid < size) Fault(contents.substr(valid), "invalid UTF-8");
    } else if (field->is_packable() && FixedWidth(*field) == 0) {
      while (!contents.empty()) Varint(contents);
    } else if (field->is_packable() && size % FixedWidth(*field) != 0) {
      Fault(contents, size, " bytes are not whole ", field->type_name(), " values");
    }
  }

  uint64_t Varint(absl::string_view& bytes) {
    const absl::string_view at = bytes;
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      if (bytes.empty()) Fault(at, "the data is truncated inside a number");
      const auto byte = static_cast<uint8_t>(Take(bytes, 1)[0]);
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    Fault(at, "a varint is longer than 10 bytes");
  }

  absl::string_view Take(absl::string_view& bytes, uint64_t size) {
    if (size > bytes.size()) {
      Fault(bytes, "the data is truncated: ", size, " bytes are needed and ", bytes.size(),
            " remain");
    }
    const absl::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
  }

  std::string Path() const {
    constexpr size_t kShown = 8;
    std::vector<std::string> names;
    if (path_.size() > kShown) names.emplace_back("..");
    for (size_t i = path_.size() - std::min(path_.size(), kShown); i < path_.size(); ++i) {
      const auto& [field, number, index] = path_[i];
      names.push_back(field == nullptr        ? absl::StrCat("field ", number)
                      : field->is_extension() ? absl::StrCat("[", field->full_name(), "]")
                                              : std::string(field->name()));
      if (field != nullptr && !field->is_extension() && field->is_repeated() &&
          !field->is_packable()) {
        absl::StrAppend(&names.back(), "[", index, "]");
      }
    }
    return names.empty() ? "" : absl::StrCat(" in ", absl::StrJoin(names, "."));
  }

  template <class... Parts>
  [[noreturn, gnu::noinline]] void Fault(absl::string_view at, const Parts&... parts) const {
    Fail(TFN_DECODE_FAILED, parts..., " (at byte ", at.data() - start_, Path(), ")");
  }

  const char* start_;
  WireObserver* observer_;
  std::vector<Step> path_;
};

}  // namespace
}  // namespace tfn::wire_scan

namespace tfn {

bool HasWireType(const Descriptor& field, uint64_t wire_type) {
  if (field.type() == Descriptor::TYPE_GROUP) return wire_type == kStartGroup;
  if (wire_type == kDelimited && field.is_repeated()) return true;
  if (field.cpp_type() == Descriptor::CPPTYPE_STRING || field.message_type() != nullptr) {
    return wire_type == kDelimited;
  }
  const size_t width = wire_scan::FixedWidth(field);
  return wire_type == (width == 0 ? kVarint : width == 4 ? kFixed32 : kFixed64);
}

void CheckWire(const Type& type, absl::string_view bytes, WireObserver* observer) {
  wire_scan::FaultFinder(bytes, observer).Message(type.prototype->GetDescriptor(), bytes);
}

std::string FindWireFault(const Type& type, absl::string_view bytes) {
  try {
    CheckWire(type, bytes, nullptr);
  } catch (const Error& fault) {
    return fault.message;
  }
  return "a tag or length is malformed";
}

}  // namespace tfn
