#include "wire/pieces.h"

#include <absl/base/no_destructor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream.h>

#include <algorithm>

#include "base/accounting.h"
#include "ownership/view.h"
#include "values/payload.h"

namespace tfn {
namespace {

class PieceStream final : public proto::io::ZeroCopyOutputStream {
 public:
  PieceStream() { pieces_.rest = TakeSpareText(); }

  bool Next(void** data, int* size) override {
    std::string& rest = pieces_.rest;
    const size_t used = rest.size();
    // A payload gives the rest of a block back, so blocks grow only while none comes.
    const size_t run = used - last_payload_end_;
    *size = static_cast<int>(std::clamp<size_t>(run, 256, 1 << 20));
    if (!Attempt([&] { rest.resize(used + *size); })) return false;
    *data = &rest[used];
    return true;
  }
  void BackUp(int count) override {
    if (!refused_) pieces_.rest.resize(pieces_.rest.size() - count);
  }
  int64_t ByteCount() const override { return static_cast<int64_t>(pieces_.size()); }
  bool WriteCord(const absl::Cord& payload) override {
    return Attempt([&] {
      if (payload.size() > kLargestUnshared && payload.TryFlat()) {
        pieces_.shared.push_back({pieces_.rest.size(), payload});
        pieces_.shared_bytes += payload.size();
      } else {
        if (payload.size() > kLargestUnshared) CountCopy(payload.size());
        absl::AppendCordToString(payload, &pieces_.rest);
      }
      // A shorter one comes here only at the end of a block.
      if (payload.size() >= kLargestUnshared) last_payload_end_ = pieces_.rest.size();
    });
  }

  Pieces Finish() {
    if (refused_) throw std::bad_alloc();
    return std::move(pieces_);
  }

 private:
  // libprotobuf is not written to be unwound.
  template <class Step>
  bool Attempt(Step&& step) {
    try {
      if (!refused_) step();
    } catch (const std::bad_alloc&) {
      refused_ = true;
    }
    return !refused_;
  }

  Pieces pieces_;
  size_t last_payload_end_ = 0;  // in `rest`
  bool refused_ = false;
};

}  // namespace

bool Overlap(absl::string_view first, absl::string_view second) {
  const std::less<> before;
  return before(first.data(), second.data() + second.size()) &&
         before(second.data(), first.data() + first.size());
}

std::string TakeSpareText() {
  const ForkGuard guard;
  auto& [first, second] = guard.thread().spare_texts;
  return std::move(first.capacity() >= second.capacity() ? first : second);
}

void GiveBackText(std::string text) {
  constexpr size_t kLargestKept = 128 << 10;
  if (text.capacity() > kLargestKept) return;
  text.clear();
  const ForkGuard guard;
  auto& [first, second] = guard.thread().spare_texts;
  (first.capacity() < second.capacity() ? first : second).swap(text);
}

void WriteTo(proto::io::ZeroCopyOutputStream& stream, const proto::Message& message,
             bool deterministic) {
  // Its destructor only trims, which after a refusal of memory would use a position that is stale.
  absl::NoDestructor<proto::io::CodedOutputStream> output(&stream);
  output->SetSerializationDeterministic(deterministic);
  message.SerializeWithCachedSizes(output.get());
  output->Trim();
}

Pieces Pieces::Of(const proto::Message& message, bool deterministic) {
  PieceStream stream;
  WriteTo(stream, message, deterministic);
  return stream.Finish();
}

void Pieces::Rotate(size_t first, size_t middle, size_t last) {
  std::rotate(rest.data() + first, rest.data() + middle, rest.data() + last);
  const auto after = [&](size_t offset) {
    return std::partition_point(shared.begin(), shared.end(),
                                [&](const Shared& one) { return one.offset <= offset; });
  };
  const auto begin = after(first), split = after(middle), end = after(last);
  std::for_each(begin, split, [&](Shared& one) { one.offset += last - middle; });
  std::for_each(split, end, [&](Shared& one) { one.offset -= middle - first; });
  std::rotate(begin, split, end);
}

std::vector<absl::Cord> Pieces::Chunks() && {
  std::vector<absl::Cord> chunks;
  // It may have the memory of a far larger message, which its chunks should not keep.
  if (rest.size() < rest.capacity() / 4) GiveBackText(std::exchange(rest, std::string(rest)));
  const absl::Cord whole = Adopt(std::move(rest));
  size_t done = 0;
  const auto add_rest = [&](size_t end) {
    if (end > done) chunks.push_back(whole.Subcord(done, end - done));
    done = end;
  };
  for (Shared& next : shared) {
    add_rest(next.offset);
    chunks.push_back(std::move(next.payload));
  }
  add_rest(whole.size());
  return chunks;
}

void Pieces::CopyTo(char* target) {
  NoteWork(size());
  size_t passed = 0;
  for (auto& [offset, payload] : shared) {
    const absl::string_view bytes = payload.Flatten();
    if (bytes.data() != target + offset + passed && Overlap(bytes, {target, size()}))
      payload = CopyToPayload(bytes);
    passed += payload.size();
  }
  size_t done = 0;
  for (auto& [offset, payload] : shared) {
    target += rest.copy(target, offset - done, done);
    done = offset;
    const absl::string_view bytes = payload.Flatten();
    if (bytes.data() != target) CountCopy(bytes.copy(target, bytes.size()));
    target += bytes.size();
  }
  rest.copy(target, rest.size() - done, done);
}

}  // namespace tfn
