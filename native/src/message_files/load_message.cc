// One binary message from a file.
#include <absl/strings/match.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/platform.h"
#include "census.h"
#include "copies.h"
#include "record_files/open_file.h"
#include "records/framing.h"
#include "values/mapped_file.h"
#include "wire/parse.h"

namespace tfn {
namespace {

struct stat StatusOf(const OpenFile& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) file.FailWith(errno, "read");
  return status;
}

// `bytes` are the start of the flat `memory`.
struct FileContents {
  absl::Cord memory;
  absl::string_view bytes;
  bool is_mapped = false;
};

// A pipe has no size, so the buffer grows as it fills.
FileContents ReadWhole(const OpenFile& file, const Type& type, size_t expected_size) {
  constexpr size_t kLeastGrown = 64 << 10;
  char* data = nullptr;
  absl::Cord memory = NewPayload(expected_size + 1, &data);
  for (size_t size = 0;;) {
    if (size == memory.size()) {
      const absl::string_view so_far(data, size);
      absl::Cord larger = NewPayload(std::clamp(2 * size, kLeastGrown, kMaxWireSize + 1), &data);
      so_far.copy(data, size);
      memory = std::move(larger);
    }
    const size_t wanted = std::min<size_t>(memory.size() - size, platform::kMostRead);
    const auto count =
        platform::Retrying([&] { return read(file.descriptor(), data + size, wanted); });
    if (count < 0) file.FailWith(errno, "read");
    size += count;
    RequireParsableSize(type, size);
    // No message starts with zeros, and /dev/zero has no end.
    const absl::string_view bytes(data, size);
    if (count == 0 || (size >= kLeastGrown && bytes[0] == 0)) return {std::move(memory), bytes};
  }
}

FileContents ContentsOf(const OpenFile& file, const Type& type, bool is_mapped) {
  const struct stat before = StatusOf(file);
  if (S_ISDIR(before.st_mode))
    Fail(TFN_IO_FAILED, file.name(), " is a folder: name a file in it, such as saved_model.pb");
  if (!S_ISREG(before.st_mode)) {
    if (is_mapped)
      Fail(TFN_IO_FAILED, file.name(), " is a pipe or a device, so it cannot be mapped");
    return ReadWhole(file, type, 0);
  }
  const auto size = static_cast<size_t>(before.st_size);
  RequireParsableSize(type, size);
  if (is_mapped && size > 0) {
    absl::Cord mapping = MapFile(file.descriptor(), size, false);
    const absl::string_view bytes = mapping.Flatten();
    return {std::move(mapping), bytes, true};
  }
  FileContents contents = ReadWhole(file, type, size);
  const struct stat after = StatusOf(file);
  if (after.st_size != before.st_size ||
      platform::ModifiedAt(after) != platform::ModifiedAt(before))
    Fail(TFN_IO_FAILED, file.name(), " changed while it was read");
  return contents;
}

tfn_private_census CensusOf(const Type& type, absl::string_view bytes) {
  tfn_private_census found{};
  if (tfn_private_take_census(type.id, bytes.data(), bytes.size(), &found) < 0)
    throw std::bad_alloc();
  return found;
}

// What else a file that does not parse may be, to follow the parser's own words.
const char* HintAbout(const Type& type, absl::string_view bytes) {
  const absl::string_view head = bytes.substr(0, 256);
  if (absl::StartsWith(head, "\x1f\x8b")) return "; it is compressed with gzip: inflate it first";
  if (head.size() >= TFN_RECORD_HEADER_SIZE &&
      records::FindHeader({head.data(), head.size()}, 0) == 0)
    return "; it is a record file, for RecordReader";
  const auto is_text = [](char letter) {
    return static_cast<uint8_t>(letter) >= ' ' || letter == '\n' || letter == '\r' ||
           letter == '\t';
  };
  if (std::all_of(head.begin(), head.end(), is_text))
    return "; it looks like text, for FromText() or FromJson()";
  return CensusOf(type, bytes).mismatched > 0 ? "; it may be a message of another type" : "";
}

// Almost any message parses as any type, with its fields as unknown ones.
void RequireLikeType(const Type& type, absl::string_view bytes) {
  const tfn_private_census found = CensusOf(type, bytes);
  const bool is_unlike = found.known == 0 ? !bytes.empty() : found.mismatched * 10 > found.known;
  if (is_unlike && found.malformed == 0)
    Fail(TFN_DECODE_FAILED, "its fields are not those of a ", type.name);
}

tfn_handle ParseContents(const Type& type, tfn_handle arena, const FileContents& contents) {
  const bool is_mapped = contents.is_mapped;
  // A small payload should not keep a large file in memory, but a mapping costs none.
  const tfn_source source{contents.bytes.data(),
                          contents.bytes.size(),
                          [](void* held) { delete static_cast<absl::Cord*>(held); },
                          new absl::Cord(contents.memory),
                          0,
                          0};
  SourceBytes input(&source, is_mapped ? TFN_PRIVATE_AS_ASKED : TFN_PRIVATE_IMMUTABLE);
  if (is_mapped) ReadSparsely(contents.memory, true);
  RequireLikeType(type, contents.bytes);
  const tfn_handle message =
      NewParsed(type, arena, source.size, false, 0,
                [&](proto::Arena* where) { return Parse(type, input, where); });
  if (is_mapped) ReadSparsely(contents.memory, false);
  return message;
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_load(int32_t type, tfn_handle arena, const char* path, uint32_t flags) {
  return Guarded([&] {
    if ((flags & ~uint32_t{TFN_MAPPED}) != 0) Fail(TFN_BAD_VALUE, "the only flag is TFN_MAPPED");
    const Type& found = TypeById(type);
    const OpenFile file(path, OpenToRead);
    FileContents contents;
    try {
      contents = ContentsOf(file, found, flags == TFN_MAPPED);
      return ParseContents(found, arena, contents);
    } catch (const Error& error) {
      if (error.status != TFN_DECODE_FAILED) throw;
      Fail(error.status, file.name(), ": ", error.message,
           contents.bytes.empty() ? "" : HintAbout(found, contents.bytes));
    }
  });
}
