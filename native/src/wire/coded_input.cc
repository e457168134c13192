// CodedInputStream. A call first looks at the bytes that it needs, and only then moves the stream.
#include <vector>

#include "base/wire.h"
#include "values/walk.h"
#include "wire/input_stream.h"
#include "wire/parse.h"
#include "wire/scan.h"

namespace tfn {
namespace {

using proto::io::CodedInputStream;

// Thrown, before anything has changed, when Python has to read on.
struct Needs {
  int64_t bytes;
};

// The unread bytes, as far as the stream's limits let one call see them.
class Lookahead {
 public:
  Lookahead(const CodedInputStream& coded, absl::string_view held, bool at_end)
      : held_(held),
        at_end_(at_end),
        limit_(coded.BytesUntilLimit()),
        total_(coded.BytesUntilTotalBytesLimit()),
        position_(coded.CurrentPosition()) {
    if (total_ < 0) total_ = INT32_MAX - position_;
  }

  int64_t room() const { return limit_ < 0 ? total_ : std::min(limit_, total_); }

  // The next bytes, or fewer at the pushed limit or, with none, at the end.
  absl::string_view Peek(int64_t wanted) const {
    if (limit_ >= 0) wanted = std::min(wanted, limit_);
    wanted = std::min(wanted, total_ + 1);
    const int64_t found = std::min(wanted, static_cast<int64_t>(held_.size()));
    if (found < wanted && !at_end_) throw Needs{wanted};
    if (found > total_) {
      Fail(TFN_DECODE_FAILED, "the stream goes past its total limit of ", position_ + total_,
           " bytes");
    }
    if (limit_ >= 0 && found < wanted) FailShort(limit_, found);
    return held_.substr(0, found);
  }

  absl::string_view Require(int64_t count) const {
    const absl::string_view bytes = Peek(count);
    if (static_cast<int64_t>(bytes.size()) < count)
      FailShort(count, static_cast<int64_t>(bytes.size()));
    return bytes;
  }

  // A byte at a time, so as not to wait on a pipe for bytes that are not needed.
  absl::string_view Varint() const {
    for (int size = 1; size <= TFN_MAX_VARINT_SIZE; ++size) {
      const absl::string_view bytes = Require(size);
      if ((bytes.back() & 0x80) == 0) return bytes;
    }
    Fail(TFN_DECODE_FAILED, "a varint in the stream is longer than ", TFN_MAX_VARINT_SIZE,
         " bytes");
  }

  bool AtEnd() const { return Peek(1).empty(); }
  int64_t DirectSize() const {
    return AtEnd() ? 0 : std::min(room(), static_cast<int64_t>(held_.size()));
  }

 private:
  [[noreturn]] static void FailShort(int64_t wanted, int64_t found) {
    Fail(TFN_DECODE_FAILED, "the stream ends after ", found, " of the ", wanted, " bytes wanted");
  }

  absl::string_view held_;
  bool at_end_;
  int64_t limit_;  // or -1
  int64_t total_;
  int64_t position_;
};

uint64_t ValueOfVarint(absl::string_view varint) { return Wire(varint).TakeVarint(); }

int SizeIn(absl::string_view varint) {
  const uint64_t size = ValueOfVarint(varint);
  if (size > INT32_MAX)
    Fail(TFN_DECODE_FAILED, "a size of ", size, " bytes is past the 2 GiB limit");
  return static_cast<int>(size);
}

class CodedInput final : public Storage {
 public:
  explicit CodedInput(std::shared_ptr<InputState> state) : state_(std::move(state)) {}
  // Apart from the constructor, so that nothing can fail between this and Close().
  void Open() {
    state_->last_block = 0;
    state_->coded_start = state_->raw->ByteCount();
    coded_ = &state_->coded.emplace(state_->raw.get());
  }
  void Close() override {
    if (coded_ != nullptr) state_->coded.reset();  // which hands the unread bytes back
  }
  void* address() override { return coded_; }

  // Gives the bytes up to the limit or the end, and returns the recursion budget.
  int BeginMessage(bool at_end, std::optional<SourceBytes>& message) const {
    const absl::string_view bytes = Ahead(at_end).Peek(INT64_MAX);
    constexpr tfn_source kNothing{};
    bytes.empty() ? message.emplace(&kNothing)
                  : message.emplace(*state_->held, bytes, state_->may_alias);
    return coded_->RecursionBudget();
  }
  void EndMessage(size_t size) {
    Pass(Ahead(true).Require(static_cast<int64_t>(size)));
    (void)coded_->ReadTag();  // for LastTagWas and ConsumedEntireMessage
  }

  int64_t Call(bool at_end, int32_t method, int64_t argument) {
    const Lookahead ahead = Ahead(at_end);
    switch (method) {
      case TFN_READ_TAG:
        if (!ahead.AtEnd()) ahead.Varint();
        return coded_->ReadTag();
      case TFN_EXPECT_TAG:
        if (ahead.AtEnd() || argument < 0 ||
            ValueOfVarint(ahead.Varint()) != static_cast<uint64_t>(argument))
          return 0;
        Pass(ahead.Varint());
        return 1;
      case TFN_EXPECT_AT_END:
        return ahead.AtEnd() && coded_->ReadTag() == 0 ? 1 : 0;
      case TFN_READ_VARINT32:
        ahead.Varint();
        return Read(&CodedInputStream::ReadVarint32);
      case TFN_READ_VARINT64:
        ahead.Varint();
        return Read(&CodedInputStream::ReadVarint64);
      case TFN_READ_SIZE:
        SizeIn(ahead.Varint());
        return Read(&CodedInputStream::ReadVarint64);
      case TFN_READ_LITTLE_ENDIAN32:
        ahead.Require(4);
        return Read(&CodedInputStream::ReadLittleEndian32);
      case TFN_READ_LITTLE_ENDIAN64:
        ahead.Require(8);
        return Read(&CodedInputStream::ReadLittleEndian64);
      case TFN_SKIP:
        Pass(ahead.Require(CheckedCount(argument)));
        return 0;
      case TFN_PUSH_LIMIT:
        return PushLimit("", CheckedCount(argument));
      case TFN_READ_LENGTH_AND_PUSH_LIMIT:
        return PushLimit(ahead.Varint(), SizeIn(ahead.Varint()));
      case TFN_REQUIRE_BYTES:
        ahead.Require(CheckedCount(argument));
        return 0;
      case TFN_REQUIRE_ROOM:
        if (argument <= ahead.room()) return 0;
        Fail(TFN_DECODE_FAILED, "cannot skip ", argument, " bytes: the stream's limit leaves ",
             ahead.room());
      case TFN_DIRECT_SIZE:
        return ahead.DirectSize();
      default:
        return CallWithoutBytes(method, argument);
    }
  }

 private:
  Lookahead Ahead(bool at_end) const {
    if (state_->closed) FailClosed();
    return {*coded_, state_->Unread(), at_end};
  }

  int64_t CallWithoutBytes(int32_t method, int64_t argument) {
    CodedInputStream& coded = *coded_;
    switch (method) {
      case TFN_POP_LIMIT:
        return PopLimit(argument) ? 1 : 0;
      case TFN_BYTES_UNTIL_LIMIT:
        return coded.BytesUntilLimit();
      case TFN_SET_TOTAL_BYTES_LIMIT:
        coded.SetTotalBytesLimit(CheckedCount(argument));
        return 0;
      case TFN_BYTES_UNTIL_TOTAL_BYTES_LIMIT:
        return coded.BytesUntilTotalBytesLimit();
      case TFN_CURRENT_POSITION:
        return coded.CurrentPosition();
      case TFN_LAST_TAG_WAS:
        return argument >> 32 == 0 && coded.LastTagWas(static_cast<uint32_t>(argument)) ? 1 : 0;
      case TFN_CONSUMED_ENTIRE_MESSAGE:
        return coded.ConsumedEntireMessage() ? 1 : 0;
      case TFN_SET_RECURSION_LIMIT:
        coded.SetRecursionLimit(CheckedCount(argument));
        return 0;
      case TFN_RECURSION_BUDGET:
        return coded.RecursionBudget();
      case TFN_INCREMENT_RECURSION_DEPTH:
        if (coded.RecursionBudget() <= 0) {
          Fail(TFN_DECODE_FAILED, "the stream is at its recursion limit");
        }
        return coded.IncrementRecursionDepth() ? 1 : 0;
      case TFN_DECREMENT_RECURSION_DEPTH:
        coded.DecrementRecursionDepth();
        return 0;
      default:
        Fail(TFN_BAD_VALUE, "no stream method ", method);
    }
  }

  static void RequireRead(bool succeeded) {
    if (!succeeded) Fail(TFN_DECODE_FAILED, "the stream ends too soon");
  }

  template <class Number>
  int64_t Read(bool (CodedInputStream::*read)(Number*)) {
    Number number = 0;
    RequireRead((coded_->*read)(&number));
    return static_cast<int64_t>(number);
  }

  void Pass(absl::string_view bytes) { RequireRead(coded_->Skip(static_cast<int>(bytes.size()))); }

  // libprotobuf would keep the outer limit, and so cut the value short without a word.
  int PushLimit(absl::string_view prefix, int size) {
    const int until_limit = coded_->BytesUntilLimit();
    const int room = (until_limit >= 0 ? until_limit : INT32_MAX - 1 - coded_->CurrentPosition()) -
                     static_cast<int>(prefix.size());
    if (size > room) {
      Fail(TFN_DECODE_FAILED, "a limit of ", size, " bytes passes the enclosing one, of ", room);
    }
    int& outer = limits_.emplace_back();
    Pass(prefix);
    return outer = coded_->PushLimit(size);
  }

  // Any other number could put the end of libprotobuf's buffer before its start.
  bool PopLimit(int64_t limit) {
    if (limits_.empty() || limits_.back() != limit) {
      Fail(TFN_BAD_VALUE, "PopLimit() takes what the latest open PushLimit() returned");
    }
    limits_.pop_back();
    return coded_->CheckEntireMessageConsumedAndPopLimit(static_cast<int>(limit));
  }

  std::shared_ptr<InputState> state_;
  CodedInputStream* coded_ = nullptr;
  std::vector<int> limits_;
};

bool SkipValue(CodedInputStream& coded, uint32_t wire_type) {
  uint64_t number = 0;
  int size = 0;
  switch (wire_type) {
    case kVarint:
      return coded.ReadVarint64(&number);
    case kFixed64:
      return coded.Skip(8);
    case kDelimited:
      return coded.ReadVarintSizeAsInt(&size) && coded.Skip(size);
    case kFixed32:
      return coded.Skip(4);
    default:
      return wire_type == kStartGroup || wire_type == kEndGroup;
  }
}

// The offset of a zero or end-group tag that ends the message early, or else the size.
size_t FindEndTag(absl::string_view bytes) {
  CodedInputStream coded(reinterpret_cast<const uint8_t*>(bytes.data()),
                         static_cast<int>(bytes.size()));
  for (int open_groups = 0;;) {
    const int offset = coded.CurrentPosition();
    uint32_t tag = 0;
    if (!coded.ReadVarint32(&tag)) return bytes.size();
    const uint32_t wire_type = tag & 7;
    if (open_groups == 0 && (tag == 0 || wire_type == kEndGroup)) return offset;
    if (wire_type == kStartGroup) ++open_groups;
    if (wire_type == kEndGroup) --open_groups;
    if (!SkipValue(coded, wire_type)) return bytes.size();
  }
}

void RequireBudget(tfn_handle message, SourceBytes& source, int budget) {
  if (budget >= kMaxDepth) return;
  const HeldType held = WithLock([&] { return HeldType(*Readable(message).type); });
  const Type& type = *held;
  NoteWork(source.bytes().size());
  if (PlainHeight(type, source.bytes()).value_or(kMaxDepth) <= budget) return;
  if (const int height = Height(type, *Parse(type, source, nullptr)); height > budget) {
    Fail(TFN_DECODE_FAILED, "the message nests ", height, " deep, and the recursion limit leaves ",
         budget);
  }
}

// The stream is not locked during the parse, so Python keeps other threads from it.
void ReadMessage(tfn_handle coded, bool at_end, tfn_handle message, bool merge) {
  std::optional<SourceBytes> whole;
  const int budget =
      WithLock([&] { return StreamOf<CodedInput>(coded).BeginMessage(at_end, whole); });
  const auto read = [&](SourceBytes& source) {
    RequireBudget(message, source, budget);
    merge ? MergeBytes(message, source) : ParseInto(message, source);
    return source.bytes().size();
  };
  if (!whole) Fail(TFN_INTERNAL, "the stream gave no message");
  SourceBytes& source = *whole;
  size_t size = 0;
  try {
    size = read(source);
  } catch (const Error& error) {
    if (error.status != TFN_DECODE_FAILED) throw;
    size = FindEndTag(source.bytes());
    if (size == source.bytes().size()) throw;
    SourceBytes before_tag(source, source.bytes().substr(0, size), true);
    read(before_tag);
  }
  WithLock([&] { StreamOf<CodedInput>(coded).EndMessage(size); });
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_private_coded_input(tfn_handle input) {
  return Locked([&] {
    const tfn_handle coded = NewStream<CodedInput>(ObjectOf(input).tree(), IdleInput(input));
    StreamOf<CodedInput>(coded).Open();
    return coded;
  });
}

tfn_result tfn_private_coded_read(tfn_handle coded, int32_t at_end, int32_t method,
                                  int64_t argument, int64_t* value) {
  return Guarded([&]() -> int64_t {
    try {
      if (method == TFN_PARSE_MESSAGE || method == TFN_MERGE_MESSAGE) {
        ReadMessage(coded, at_end != 0, argument, method == TFN_MERGE_MESSAGE);
      } else {
        *value = WithLock(
            [&] { return StreamOf<CodedInput>(coded).Call(at_end != 0, method, argument); });
      }
      return 0;
    } catch (const Needs& needs) {
      return needs.bytes;
    }
  });
}
