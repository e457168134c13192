// Parsing so that every payload, however short, is read and written where it lies. libprotobuf
// would copy the short ones. So it gets an outline of the bytes, in which each payload is replaced
// by its place, and it still decides which occurrence of a field counts.
#include <string>

#include "base/wire_writer.h"
#include "values/payload_places.h"
#include "wire/parse.h"
#include "wire/payload_route.h"

namespace tfn {
namespace {

struct Extent {
  uint32_t offset, size;
};

class Outline {
 public:
  Outline(const Type& type, absl::string_view bytes) : start_(bytes.data()) {
    Add({&type}, {bytes.data(), bytes.size()});
  }

  const std::string& bytes() const { return bytes_; }

 private:
  void Add(const PayloadRoute& outer, std::string_view message) {
    RouteWithGroups routes(outer);
    const char* done = message.data();
    for (Wire wire(message); wire.Next();) {
      if (routes.Crosses(wire)) continue;
      const PayloadRoute& route = routes.here();
      const auto inner = route.Into(wire);
      if (!inner && !route.EndsAt(wire)) {
        wire.Skip();
        continue;
      }
      const char* length = wire.position();
      const std::string_view value = wire.Delimited();
      if (static_cast<size_t>(value.data() - length) > kWidestLength)
        Reject("a length is too wide");
      Copy(std::exchange(done, wire.position()), length);
      bytes_.append(kWidestLength, '\0');
      const size_t begun = bytes_.size();
      inner ? Add(*inner, value) : AddExtent(value);
      PutVarint(bytes_.size() - begun, kWidestLength, &bytes_[begun - kWidestLength]);
    }
    Copy(done, message.data() + message.size());
  }

  void Copy(const char* first, const char* last) { bytes_.append(first, last - first); }

  void AddExtent(std::string_view payload) {
    const Extent extent{static_cast<uint32_t>(payload.data() - start_),
                        static_cast<uint32_t>(payload.size())};
    if (extent.size > 0) bytes_.append(reinterpret_cast<const char*>(&extent), sizeof extent);
  }

  const char* start_;
  std::string bytes_;
};

void AliasExtents(const Type& type, const proto::Message& message, SourceBytes& source) {
  if (!type.reaches_payload) return;
  for (const Field& field : type.fields) {
    if (field.is_payload && !field.is_cord && ValueCount(message, field) > 0) {
      Fail(TFN_COPY_NEEDED, "the host's classes copy ", field.label,
           ", so writes would not reach the buffer");
    }
  }
  ForEachPayload(type, message, [&](const Place& place, const absl::Cord& outlined) {
    Extent extent{};
    std::string(outlined).copy(reinterpret_cast<char*>(&extent), sizeof extent);
    absl::Cord payload =
        source.Payload(absl::ClippedSubstr(source.bytes(), extent.offset, extent.size));
    AllowWrites(payload);
    SetPayload(const_cast<proto::Message&>(message), place, std::move(payload));
  });
  ForEachChild(type, message, [&](const Place& place, const proto::Message& child) {
    AliasExtents(*place.field.child, child, source);
  });
}

// Gives null if the bytes are at fault.
MessagePtr TryParseWritable(const Type& type, SourceBytes& source, proto::Arena* arena) {
  if (source.bytes().size() > kMaxWireSize) return nullptr;
  NoteWork(source.bytes().size());
  try {
    const Outline outline(type, source.bytes());
    const tfn_source plain{outline.bytes().data(), outline.bytes().size(), nullptr, nullptr, 0, 0};
    SourceBytes input(&plain);
    MessagePtr message = Parse(type, input, arena);
    AliasExtents(type, *message, source);
    return message;
  } catch (const Malformed&) {
    return nullptr;
  } catch (const Error& error) {
    if (error.status != TFN_DECODE_FAILED) throw;
    return nullptr;
  }
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_handle tfn_parse_writable(int32_t type, tfn_handle arena, const tfn_source* source) {
  tfn_source changing = source != nullptr ? *source : tfn_source{};
  changing.may_change = 1;
  SourceBytes input(source != nullptr ? &changing : nullptr);
  return Guarded([&] {
    const Type& found = TypeById(type);
    const size_t size = input.bytes().size();
    if (changing.release == nullptr) Fail(TFN_BAD_VALUE, "a writable source needs a `release`");
    return NewParsed(found, arena, size, true, 0, [&](proto::Arena* where) {
      if (MessagePtr message = TryParseWritable(found, input, where)) return message;
      Parse(found, input, nullptr);  // names the fault by its place in the caller's own bytes
      Fail(TFN_DECODE_FAILED, "cannot parse ", found.name,
           " in place: a tag or length is malformed");
    });
  });
}
