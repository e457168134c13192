// Plain values in and out of bytes. In this folder, only calls.cc knows of handles or of
// abseil, so that the fuzz target builds from the rest alone.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/wire.h"
#include "records.h"

namespace tfn::records {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as files store them");

using Slice = tfn_private_slice;

// The base of what a tfn_private_state holds.
struct State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;
};

bool IsUtf8(std::string_view bytes);

template <class Value>
Value Load(std::string_view bytes) {
  return LoadAt<Value>(&bytes[0]);
}

template <class Value>
std::string_view BytesOf(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

inline Slice SliceOf(const char* data, std::string_view part) {
  return {part.empty() ? 0 : part.data() - data, static_cast<int64_t>(part.size())};
}

// Reads a run's records until `read` returns false or rejects one.
template <class Read>
void ForEachRecord(tfn_private_run& run, Read&& read) {
  run.malformed = nullptr;
  try {
    for (run.done = 0; run.done < run.count; ++run.done) {
      const Slice& record = run.records[run.done];
      if (!read(std::string_view(run.data + record.start, record.size))) return;
    }
  } catch (const Malformed& malformed) {
    run.malformed = malformed.cause;
  }
}

}  // namespace tfn::records
