// A message's bytes, with its big payloads still where they are.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/strings/cord.h>

#include <string>
#include <vector>

#include "schema/schema.h"

namespace tfn {

// Lists with an item for each payload need no allocation up to this length.
constexpr size_t kUsualPayloads = 16;

bool Overlap(absl::string_view first, absl::string_view second);

// An empty string, with the memory of one that this thread has given back, if there is any.
std::string TakeSpareText();
void GiveBackText(std::string text);

// It holds all that it needs, so it is used under no lock.
struct Pieces {
  struct Shared {
    size_t offset;  // where it goes in `rest`
    absl::Cord payload;
  };

  // The message's cached sizes must be up to date.
  static Pieces Of(const proto::Message& message, bool deterministic);

  size_t size() const { return rest.size() + shared_bytes; }
  // As std::rotate, by offsets in `rest` at which fields end. Their payloads go with them.
  void Rotate(size_t first, size_t middle, size_t last);
  // Flat Cords, in order.
  std::vector<absl::Cord> Chunks() &&;
  // Writes size() bytes, or nothing if it fails. The payloads may lie in the target themselves.
  void CopyTo(char* target);

  std::string rest;
  absl::InlinedVector<Shared, kUsualPayloads> shared;
  size_t shared_bytes = 0;
};

// The message's cached sizes must be up to date.
void WriteTo(proto::io::ZeroCopyOutputStream& stream, const proto::Message& message,
             bool deterministic);

}  // namespace tfn
