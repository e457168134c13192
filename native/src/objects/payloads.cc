// Changing a payload as if it were a std::string.
#include <absl/base/no_destructor.h>

#include <cstring>

#include "objects/lives.h"
#include "ownership/edit.h"
#include "ownership/exhaustion.h"
#include "ownership/handle.h"
#include "values/payload_places.h"
#include "values/value.h"

namespace tfn {
namespace {

Place PlaceOfPayload(const Node& node, const tfn_bytes& bytes) {
  const tfn_value index{TFN_INT, bytes.index, 0, nullptr, 0};
  return CheckedPlace(*node.message, *Behind(bytes.field).field,
                      bytes.index < 0 ? nullptr : &index);
}

void RequireChangeable(const Node& node, const Field& field) {
  if (field.oneof != nullptr && ValueCount(*node.message, field) == 0)
    Fail(TFN_STALE, field.label, " is no longer the member of its oneof that is set");
  Edit("mutable_%()", &field).Resizes(node, field);
}

}  // namespace
}  // namespace tfn

using namespace tfn;

tfn_result tfn_bytes_size(const tfn_bytes* bytes) {
  return Locked([&] {
    const Node& node = Readable(Behind(bytes->field->owner).Raised());
    return static_cast<tfn_result>(PayloadAt(*node.message, PlaceOfPayload(node, *bytes)).size());
  });
}

tfn_result tfn_bytes_append(const tfn_bytes* bytes, const void* data, size_t size) {
  return Locked([&] {
    Node& node = Writable(Behind(bytes->field->owner).Raised(), size);
    const Place place = PlaceOfPayload(node, *bytes);
    RequireChangeable(node, place.field);
    if (size == 0) return TFN_OK;
    const absl::Cord added =
        CopyToElement({&Required(static_cast<const char*>(data), "data"), size});
    absl::Cord payload = PayloadAt(*node.message, place);
    // A Cord that the message still shared would start a new page for each append.
    SetPayload(*node.message, place, {});
    GrowOrAbandon(node, [&] {
      absl::NoDestructor<absl::Cord> growing(std::move(payload));  // a refusal may leave it broken
      growing->Append(added);
      SetPayload(*node.message, place, std::exchange(*growing, {}));
    });
    return TFN_OK;
  });
}

tfn_result tfn_bytes_open(const tfn_bytes* bytes, size_t size, char filler) {
  return Locked([&] {
    Node& node = Writable(Behind(bytes->field->owner).Raised());
    const Place place = PlaceOfPayload(node, *bytes);
    const absl::Cord before = PayloadAt(*node.message, place);
    if (before.size() == size && AllowsWrites(before) && before.TryFlat())
      return AddressOf(before.TryFlat()->begin());
    RequireChangeable(node, place.field);
    absl::Cord opened;
    static char nothing;
    char* data = &nothing;
    if (size > 0) {
      const absl::Cord fresh = NewPayload(size, &data);
      size_t kept = 0;
      for (const absl::string_view chunk : before.Chunks())
        kept += chunk.copy(data + kept, size - kept);
      std::memset(data + kept, filler, size - kept);
      CountCopy(kept);
      opened = AliasOfPart(fresh, 0, size);
      AllowWrites(opened);
    }
    node.tree().has_writers = true;
    SetPayload(*node.message, place, std::move(opened));
    return AddressOf(data);
  });
}
