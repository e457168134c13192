// Payloads: the memory behind a Cord field. One is frozen or mutable. libprotobuf shares both
// between copies of a message, so the shim has to tell them apart and copy the mutable ones.
#pragma once

#include <absl/strings/cord.h>

#include <memory>
#include <optional>

#include "base/error.h"

namespace tfn {

// libprotobuf's parser copies a payload of up to this many bytes, and shares a longer one.
constexpr size_t kLargestUnshared = 512;
// Of the payloads that the library allocates.
constexpr size_t kPayloadAlignment = 64;

// Where an empty payload or view points.
char* NoBytes();

// A payload's size, and how many bytes on either side of it are no one else's.
struct Extent {
  size_t size;
  uint32_t before, after;
};
// For the first byte of one that IsOwnPayload, or for NoBytes().
std::optional<Extent> OwnExtent(const void* data);

// A flat Cord over new, uninitialized, 64-byte-aligned memory, which `data` is set to.
absl::Cord NewPayload(size_t size, char** data);
absl::Cord ZeroedPayload(size_t size);
absl::Cord CopyToPayload(absl::string_view bytes);
absl::Cord CopyToPayload(const absl::Cord& bytes);
// A mutable payload over a part of a flat one. An alias of an alias holds the first owner, so that
// no chain grows.
absl::Cord AliasOfPart(const absl::Cord& payload, size_t offset, size_t size);

// A payload is mutable while it has a writer: a writable view, or a caller who may change it.
void AddWriter(const void* data);
void RemoveWriter(const void* data);
int64_t WriterCount(const void* data);
bool IsMutable(const absl::Cord& payload);
// Whether the Cord is from NewPayload or GiveAway, and its memory has not been aliased since.
bool IsOwnPayload(const absl::Cord& payload);
// Whether only one field and the caller's copy hold this Cord.
bool IsUnshared(const absl::Cord& payload);

// Marks a payload whose writable views go to the memory that it aliases, and not to a copy.
void AllowWrites(absl::Cord& payload);
bool AllowsWrites(const absl::Cord& payload);

// Takes over a tfn_source, and calls its `release` once no payload points into it.
class Source {
 public:
  explicit Source(const tfn_source* source);
  // A part of another source's bytes, which both keep valid.
  Source(Source& whole, absl::string_view part, bool may_alias);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  absl::string_view bytes() const;
  tfn_handle view() const { return source_.view; }
  // Whether a payload from it may be mutable.
  bool has_writers() const { return source_.may_change != 0 || source_.view != 0; }
  // A payload for a part of the bytes: pointing into them if the caller allowed it, else a copy.
  absl::Cord Payload(absl::string_view part);
  // A payload of all the bytes that counts as our own, so that it can be edited in place.
  absl::Cord GiveAway();
  // Fails now if Payload() might fail later on the memory cap.
  void CheckBudgetForCopies() const;

 private:
  const std::shared_ptr<void>& Keeper();

  tfn_source source_;
  bool given_;
  bool is_copy_;  // the binding copied the caller's bytes to make these
  size_t least_shared_ = 0;
  std::shared_ptr<void> keeper_;
};

}  // namespace tfn
