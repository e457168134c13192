#include "wire/aligned.h"

#include <algorithm>

#include "base/wire_writer.h"
#include "values/payload.h"
#include "wire/payload_route.h"
#include "wire/serialize.h"

namespace tfn {
namespace {

// A throwaway value is the payload's tag, a length of one byte, and zeros.
constexpr size_t kMostZeros = 127;
constexpr size_t kNoFrame = SIZE_MAX;

// The length that stands before a message with a payload in it.
struct Frame {
  size_t at;  // in Pieces::rest
  size_t plain_width, width;
  size_t length;
  size_t parent;
  size_t added_later = 0;  // for payloads after its first
};

struct Placement {
  size_t tag_at;  // in Pieces::rest
  size_t tag_width;
  size_t start;       // of the payload, among all of the plain bytes
  size_t frame;       // the innermost one around it
  size_t frames_end;  // how many have opened before it
  size_t padding = 0;
};

class Aligner {
 public:
  Aligner(const Type& type, Pieces& pieces) : pieces_(pieces) {
    Find({&type}, pieces.size(), kNoFrame);
  }

  // Returns the bytes that it adds. Each payload ends up on a boundary, so the padding of one
  // depends only on what lies between it and the one before. The lengths there cover later
  // payloads, so those go first.
  size_t Plan(size_t align) {
    size_t added = 0;
    for (size_t i = placements_.size(); i-- > 0;) {
      const Placement before = i > 0 ? placements_[i - 1] : Placement{};
      added += Place(placements_[i], before, align);
    }
    return added;
  }

  void Rewrite(size_t added) {
    const std::string& plain = pieces_.rest;
    std::string padded;
    padded.reserve(plain.size() + added);
    size_t done = 0;
    auto shared = pieces_.shared.begin();
    const auto copy_until = [&](size_t end) {
      for (; shared != pieces_.shared.end() && shared->offset <= end; ++shared)
        shared->offset += padded.size() - done;
      padded.append(plain, done, end - done);
      done = end;
    };
    size_t next_frame = 0;
    for (const Placement& placement : placements_) {
      for (; next_frame < placement.frames_end; ++next_frame) {
        const Frame& frame = frames_[next_frame];
        copy_until(frame.at);
        padded.append(frame.width, '\0');
        PutVarint(frame.length, frame.width, &padded[padded.size() - frame.width]);
        done += frame.plain_width;
      }
      copy_until(placement.tag_at);
      AppendPadding({&plain[done], placement.tag_width}, placement.padding, padded);
    }
    copy_until(plain.size());
    pieces_.rest = std::move(padded);
  }

 private:
  static void AppendPadding(absl::string_view tag, size_t size, std::string& bytes) {
    const size_t least = tag.size() + 1;
    const size_t most = least + kMostZeros;
    while (size > 0) {
      const size_t part = size <= most ? size : std::min(most, size - least);
      bytes.append(tag.data(), tag.size()).push_back(static_cast<char>(part - least));
      bytes.append(part - least, '\0');
      size -= part;
    }
  }

  size_t position() const { return at_ + shared_passed_; }
  size_t OffsetOf(const Wire& wire) const { return wire.position() - pieces_.rest.data(); }

  void Find(const PayloadRoute& outer, size_t end, size_t frame) {
    RouteWithGroups routes(outer);
    while (position() < end) {
      const size_t tag_at = at_;
      Wire wire(std::string_view(pieces_.rest).substr(at_));
      wire.Next();
      if (routes.Crosses(wire)) {
        at_ = OffsetOf(wire);
        continue;
      }
      const PayloadRoute& route = routes.here();
      const auto inner = route.Into(wire);
      if (!inner && !route.EndsAt(wire)) {
        wire.Skip();
        at_ = OffsetOf(wire);
        continue;
      }
      const size_t length_at = OffsetOf(wire);
      const size_t length = wire.TakeVarint();
      at_ = OffsetOf(wire);
      if (position() > end || length > end - position()) Reject("a field is too long");
      if (inner) {
        Enter(*inner, {length_at, at_ - length_at, at_ - length_at, length, frame});
      } else {
        if (length > kLargestUnshared)
          placements_.push_back({tag_at, length_at - tag_at, position(), frame, frames_.size()});
        MoveTo(position() + length);
      }
    }
    if (position() > end) Reject("a field is too long");
  }

  void MoveTo(size_t target) {
    const std::vector<Pieces::Shared>& shared = pieces_.shared;
    while (next_shared_ < shared.size() && shared[next_shared_].offset + shared_passed_ < target)
      shared_passed_ += shared[next_shared_++].payload.size();
    at_ = target - shared_passed_;
  }

  void Enter(const PayloadRoute& route, const Frame& frame) {
    const size_t index = frames_.size();
    const size_t found = placements_.size();
    const size_t end = position() + frame.length;
    if (frame.length > kLargestUnshared) {
      frames_.push_back(frame);
      try {
        Find(route, end, index);
      } catch (const Malformed&) {  // an unknown field may have a known one's number, and any bytes
        placements_.resize(found);
      }
    }
    if (placements_.size() == found) frames_.resize(index);
    MoveTo(end);
  }

  // Padding may make a length need a wider varint, which in turn takes the place of some padding.
  // A varint never narrows again, so this settles.
  size_t Place(Placement& placement, const Placement& before, size_t align) {
    const auto opened = absl::MakeSpan(frames_).subspan(before.frames_end,
                                                        placement.frames_end - before.frames_end);
    size_t widened = 0;
    for (size_t settled = SIZE_MAX; std::exchange(settled, widened) != widened;) {
      placement.padding = (before.start - placement.start - widened) & (align - 1);
      while (placement.padding > 0 && placement.padding <= placement.tag_width)
        placement.padding += align;
      widened = Widen(opened, placement.padding);
    }
    size_t added = placement.padding;
    for (auto frame = opened.rbegin(); frame != opened.rend(); ++frame) {
      added += frame->added_later;
      frame->length += added;
      added += frame->width - frame->plain_width;
    }
    const size_t outer = opened.empty() ? placement.frame : opened.front().parent;
    if (outer != kNoFrame) frames_[outer].added_later += added;
    return placement.padding + widened;
  }

  // Returns the bytes by which these nested frames' varints have grown.
  static size_t Widen(absl::Span<Frame> nested, size_t padding) {
    size_t widened = 0;
    size_t added = padding;
    for (auto frame = nested.rbegin(); frame != nested.rend(); ++frame) {
      added += frame->added_later;
      frame->width = std::max(frame->width, VarintWidth(frame->length + added + widened));
      widened += frame->width - frame->plain_width;
    }
    return widened;
  }

  Pieces& pieces_;
  std::vector<Frame> frames_;  // in the order that they open
  std::vector<Placement> placements_;
  size_t at_ = 0;
  size_t next_shared_ = 0;
  size_t shared_passed_ = 0;
};

}  // namespace

void RequireAlignment(size_t align) {
  if (align > TFN_MAX_ALIGN || (align & (align - 1)) != 0) {
    Fail(TFN_BAD_VALUE, "align must be a power of two up to ", TFN_MAX_ALIGN, ", not ", align);
  }
}

void Align(const Type& type, size_t align, Pieces& pieces) {
  if (align <= 1 || !type.reaches_payload || pieces.size() <= kLargestUnshared) return;
  NoteWork(pieces.rest.size());
  Aligner aligner(type, pieces);
  const size_t added = aligner.Plan(align);
  RequireWireSize(type, pieces.size() + added);
  NoteWork(added);
  if (added > 0) aligner.Rewrite(added);
}

size_t PaddingAt(absl::string_view bytes) {
  size_t width = 1;
  while (width < bytes.size() && static_cast<uint8_t>(bytes[width - 1]) >= 0x80) ++width;
  if (bytes.size() <= width) return 0;
  const size_t zeros = static_cast<uint8_t>(bytes[width]);
  const size_t size = width + 1 + zeros;
  const bool is_padding = zeros <= kMostZeros && size < bytes.size() &&
                          bytes.substr(size, width) == bytes.substr(0, width) &&
                          bytes.substr(0, size).find_first_not_of('\0', width + 1) == bytes.npos;
  return is_padding ? size : 0;
}

}  // namespace tfn
