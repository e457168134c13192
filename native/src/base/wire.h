// Reading the wire format in place, with no message objects.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tfn {

enum WireType : uint8_t { kVarint, kFixed64, kDelimited, kStartGroup, kEndGroup, kFixed32 };

// Reads a value from an address that need not be aligned.
template <class Value>
[[gnu::always_inline]] inline Value LoadAt(const void* at) {
  Value value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

struct Malformed {
  const char* cause;
};

[[noreturn, gnu::cold, gnu::noinline]] inline void Reject(const char* cause) {
  throw Malformed{cause};
}

// Steps through a message's fields. After Next(), read the field or Skip() it. The calls run
// many times for each record, and GCC's -O2 does not inline them unasked.
class Wire {
 public:
  explicit Wire(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool done() const { return at_ == end_; }
  const char* position() const { return at_; }
  uint32_t number() const { return tag_ >> 3U; }
  uint32_t type() const { return tag_ & 7U; }
  bool is_delimited() const { return type() == kDelimited; }

  [[gnu::always_inline]] bool Next() {
    if (done()) return false;
    const uint64_t tag = TakeVarint();
    if (tag < 8 || tag > UINT32_MAX) Reject("a field number is out of range");
    tag_ = static_cast<uint32_t>(tag);
    return true;
  }

  [[gnu::always_inline]] std::string_view Delimited() {
    Require(kDelimited);
    return Take(TakeVarint());
  }
  int64_t Integer() {
    Require(kVarint);
    return static_cast<int64_t>(TakeVarint());
  }
  std::string_view Fixed32() {
    Require(kFixed32);
    return Take(4);
  }
  std::string_view Fixed64() {
    Require(kFixed64);
    return Take(8);
  }
  [[gnu::always_inline]] void Skip() {
    if (is_delimited()) {
      Delimited();
    } else {
      at_ = Skipped(*this, 0).at_;
    }
  }

  [[gnu::always_inline]] uint64_t TakeVarint() {
    if (__builtin_expect(!done() && static_cast<uint8_t>(*at_) < 128, 1))
      return static_cast<uint8_t>(*at_++);
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !done(); shift += 7) {
      const auto byte = static_cast<uint8_t>(*at_++);
      value |= static_cast<uint64_t>(byte & 127U) << shift;
      if (byte < 128) return value;
    }
    Reject("a varint does not end");
  }

 private:
  static constexpr int kMaxGroupDepth = 100;

  [[gnu::always_inline]] void Require(WireType wanted) const {
    if (type() != wanted) Reject("a field has the wrong wire type");
  }
  [[gnu::always_inline]] std::string_view Take(uint64_t size) {
    if (size > static_cast<uint64_t>(end_ - at_)) Reject("a field runs past its message's end");
    at_ += size;
    return {at_ - size, size};
  }

  // By value, so that the caller's reader can stay in registers.
  static Wire Skipped(Wire wire, int depth) {
    switch (wire.type()) {
      case kVarint:
        wire.Integer();
        return wire;
      case kFixed64:
        wire.Fixed64();
        return wire;
      case kDelimited:
        wire.Delimited();
        return wire;
      case kFixed32:
        wire.Fixed32();
        return wire;
      case kStartGroup:
        if (depth == kMaxGroupDepth) Reject("groups are nested too deep");
        for (const uint32_t end = wire.tag_ + 1; wire.Next(); wire = Skipped(wire, depth + 1)) {
          if (wire.tag_ == end) return wire;
        }
        Reject("a group does not end");
      default:
        Reject("a field has no valid wire type");
    }
  }

  const char* at_;
  const char* end_;
  uint32_t tag_ = 0;
};

// Visits the bytes of each field with this number, and skips the others.
template <class Visit>
[[gnu::always_inline]] inline void ForEachField(std::string_view message, uint32_t number,
                                                Visit&& visit) {
  for (Wire wire(message); wire.Next();) {
    if (wire.number() == number) {
      visit(wire.Delimited());
    } else {
      wire.Skip();
    }
  }
}

}  // namespace tfn
