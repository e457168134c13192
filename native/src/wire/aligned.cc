#include "wire/aligned.h"

#include <algorithm>

#include "base/wire_writer.h"
#include "values/payload.h"
#include "wire/padding.h"
#include "wire/payload_route.h"
#include "wire/serialize.h"

namespace tfn {
namespace {

constexpr size_t kNoFrame = SIZE_MAX;

// The length that stands before a payload, or before a message with a payload in it.
struct Length {
  size_t at;  // in Pieces::rest
  size_t plain_width, width;
  size_t plain_value, added = 0;
};

// A message with a payload in it.
struct Frame {
  Length length;
  size_t parent;
};

struct Placement {
  Length length;
  size_t start;       // of the payload, among all of the plain bytes
  size_t frame;       // the innermost one around it
  size_t frames_end;  // how many have opened before it
  // The padding goes before the payload's tag, or before that of a message that begins with it.
  size_t padding_at;  // in Pieces::rest
  size_t padded_frame;
  std::optional<Filler> filler;
  size_t slack;  // by how much its length may be written wider
  size_t padding = 0;
};

using Frames = absl::InlinedVector<Frame, 2 * kUsualPayloads>;
using Placements = absl::InlinedVector<Placement, kUsualPayloads>;

// A field that has to go to the end of its message, so that it comes after its throwaway values.
struct Move {
  size_t begin, end, message_end;
};

// Finds the payloads in a message's bytes, and what can pad each.
class Survey {
 public:
  Survey(const Type& type, const Pieces& pieces) : pieces_(&pieces) {
    Find({&type}, pieces.size(), kNoFrame, false);
  }

  Frames frames;  // in the order that they open
  Placements placements;
  std::vector<Move> moves;  // the innermost come first

 private:
  // What one message or group has shown so far.
  struct Siblings {
    absl::InlinedVector<Occurrence, 8> singular;
    absl::InlinedVector<size_t, 8> unfilled;  // placements that wait for a filler
  };

  size_t position() const { return at_ + shared_passed_; }
  size_t OffsetOf(const Wire& wire) const { return wire.position() - pieces_->rest.data(); }

  // A group lies among its parent's fields, up to a tag that ends it.
  void Find(const PayloadRoute& route, size_t end, size_t frame, bool is_group) {
    Siblings siblings;
    while (position() < end) {
      const size_t tag_at = at_;
      const size_t first = placements.size();
      Wire wire(std::string_view(pieces_->rest).substr(at_));
      wire.Next();
      at_ = OffsetOf(wire);
      if (is_group && wire.type() == kEndGroup) return Fill(route, siblings, tag_at);
      const Field* field = route.FieldOf(wire);
      Pass(route, wire, end, frame);
      if (field != nullptr && field->cardinality == TFN_SINGULAR)
        siblings.singular.push_back({field, tag_at, at_});
      if (placements.size() == first || placements[first].filler) continue;
      Placement& placement = placements[first];
      placement.padding_at = tag_at;
      placement.padded_frame = frame;
      if (field != nullptr && field->is_payload && field->cardinality == TFN_SINGULAR) {
        placement.filler = Filler::Before(*field);
        placement.slack = 0;
      } else {
        siblings.unfilled.push_back(first);
      }
    }
    if (position() > end || is_group) Reject("a field is too long");
    Fill(route, siblings, at_);
  }

  // Moves past the value whose tag `wire` has read.
  void Pass(const PayloadRoute& route, Wire& wire, size_t end, size_t frame) {
    if (const auto group = route.IntoGroup(wire)) return Find(*group, end, frame, true);
    const auto inner = route.Into(wire);
    if (!inner && !route.EndsAt(wire)) {
      wire.Skip();
      at_ = OffsetOf(wire);
      return;
    }
    const size_t size = wire.TakeVarint();
    const size_t width = OffsetOf(wire) - at_;
    const Length length{at_, width, width, size};
    at_ += width;
    if (position() > end || size > end - position()) Reject("a field is too long");
    const size_t value_end = position() + size;
    if (size > kLargestUnshared && inner) {
      Enter(*inner, {length, frame}, value_end);
    } else if (size > kLargestUnshared) {
      const size_t slack = kWidestLength - std::min(width, kWidestLength);
      placements.push_back({length, position(), frame, frames.size(), 0, frame, {}, slack});
    }
    MoveTo(value_end);
  }

  void MoveTo(size_t target) {
    const auto& shared = pieces_->shared;
    while (next_shared_ < shared.size() && shared[next_shared_].offset + shared_passed_ < target)
      shared_passed_ += shared[next_shared_++].payload.size();
    at_ = target - shared_passed_;
  }

  void Enter(const PayloadRoute& route, const Frame& frame, size_t end) {
    const size_t index = frames.size(), found = placements.size(), moved = moves.size();
    frames.push_back(frame);
    try {
      Find(route, end, index, false);
    } catch (const Malformed&) {  // an unknown field may have a known one's number, and any bytes
      placements.resize(found);
      moves.resize(moved);
    }
    if (placements.size() == found) frames.resize(index);
  }

  void Fill(const PayloadRoute& route, const Siblings& siblings, size_t message_end) {
    if (siblings.unfilled.empty() || route.is_entry()) return;
    const size_t last_use = placements[siblings.unfilled.back()].padding_at;
    const Occurrence* late = nullptr;
    const auto filler = Filler::Among(*route.type, siblings.singular, last_use, late);
    if (late != nullptr) moves.push_back({late->begin, late->end, message_end});
    for (const size_t index : siblings.unfilled) placements[index].filler = filler;
  }

  const Pieces* pieces_;
  size_t at_ = 0;
  size_t next_shared_ = 0;
  size_t shared_passed_ = 0;
};

class Aligner {
 public:
  Aligner(Survey survey, size_t align)
      : frames_(std::move(survey.frames)),
        placements_(std::move(survey.placements)),
        align_(align) {}

  // Returns the bytes that it adds. Padding may make a length need a wider varint, which in turn
  // takes the place of some padding. A varint never narrows again, so this settles.
  size_t Plan() {
    constexpr int kMostRounds = 16;
    for (int round = 1;; ++round) {
      NoteWork(placements_.size() * sizeof(Placement));
      const size_t added = PlaceAll();
      if (!WidenFrames()) return added;
      if (round < kMostRounds) continue;
      for (Frame& frame : frames_) frame.length.width = std::max(frame.length.width, kWidestLength);
    }
  }

  void Rewrite(Pieces& pieces, size_t added) const {
    const std::string& plain = pieces.rest;
    std::string padded = TakeSpareText();
    padded.reserve(plain.size() + added);
    size_t done = 0;
    auto shared = pieces.shared.begin();
    const auto copy_until = [&](size_t end) {
      for (; shared != pieces.shared.end() && shared->offset <= end; ++shared)
        shared->offset += padded.size() - done;
      padded.append(plain, done, end - done);
      done = end;
    };
    const auto replace = [&](const Length& length) {
      copy_until(length.at);
      padded.append(length.width, '\0');
      PutVarint(length.plain_value + length.added, length.width,
                &padded[padded.size() - length.width]);
      done += length.plain_width;
    };
    auto frame = frames_.begin();
    const auto open_until = [&](size_t end) {
      for (; frame != frames_.end() && frame->length.at < end; ++frame) replace(frame->length);
    };
    for (const Placement& placement : placements_) {
      if (placement.filler && placement.padding > 0) {
        open_until(placement.padding_at);
        copy_until(placement.padding_at);
        placement.filler->Append(placement.padding, padded);
      }
      open_until(placement.length.at);
      replace(placement.length);
    }
    copy_until(plain.size());
    GiveBackText(std::exchange(pieces.rest, std::move(padded)));
  }

 private:
  static size_t Widening(const Length& length) { return length.width - length.plain_width; }

  size_t PlaceAll() {
    size_t added = 0;
    size_t opened = 0;
    for (Placement& placement : placements_) {
      for (; opened < placement.frames_end; ++opened) added += Widening(frames_[opened].length);
      Place(placement, -(placement.start + added) & (align_ - 1));
      added += placement.padding + Widening(placement.length);
    }
    return added;
  }

  void Place(Placement& placement, size_t gap) const {
    // Values of one size, which is under this, reach within so many boundaries or never.
    constexpr int kMostBoundaries = 16;
    std::optional<size_t> filled;
    if (gap <= placement.slack) filled = 0;
    for (int passed = 0; !filled && placement.filler && passed < kMostBoundaries; ++passed) {
      filled = placement.filler->Fit(gap, placement.slack);
      if (!filled) gap += align_;
    }
    placement.padding = filled.value_or(0);
    placement.length.width = placement.length.plain_width + (filled ? gap - *filled : 0);
  }

  // Adds the padding to the frames' lengths. Returns whether one of them has outgrown its varint.
  bool WidenFrames() {
    const auto add = [&](size_t frame, size_t size) {
      if (frame != kNoFrame) frames_[frame].length.added += size;
    };
    for (Frame& frame : frames_) frame.length.added = 0;
    for (const Placement& placement : placements_) {
      add(placement.padded_frame, placement.padding);
      add(placement.frame, Widening(placement.length));
    }
    bool has_widened = false;
    for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
      Length& length = frame->length;
      const size_t needed = VarintWidth(length.plain_value + length.added);
      has_widened = has_widened || needed > length.width;
      length.width = std::max(length.width, needed);
      add(frame->parent, length.added + Widening(length));
    }
    return has_widened;
  }

  Frames frames_;
  Placements placements_;
  size_t align_;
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
  Survey survey(type, pieces);
  // A field that has moved is its message's best filler from then on, so nothing moves twice.
  while (!survey.moves.empty()) {
    for (const Move& move : survey.moves) pieces.Rotate(move.begin, move.end, move.message_end);
    survey = Survey(type, pieces);
  }
  Aligner aligner(std::move(survey), align);
  const size_t added = aligner.Plan();
  RequireWireSize(type, pieces.size() + added);
  NoteWork(added);
  if (added > 0) aligner.Rewrite(pieces, added);
}

}  // namespace tfn
