// A stream is the Storage of a root node, so that it is closed and counted like any other object.
#pragma once

#include <memory>

#include "ownership/handle.h"

namespace tfn {

template <class Stream, class... Arguments>
tfn_handle NewStream(Arguments&&... arguments) {
  auto stream = std::make_unique<Stream>(std::forward<Arguments>(arguments)...);
  return NewHandle(*MakeRef<Node>(Node::kArray, std::move(stream)));
}

[[noreturn]] inline void FailClosed() { Fail(TFN_STALE, "the stream is closed"); }

template <class Stream>
Stream& StreamOf(tfn_handle handle) {
  const auto* node = dynamic_cast<const Node*>(&ObjectOf(handle));
  if (node != nullptr && node->stale()) FailClosed();
  auto* stream = node != nullptr ? dynamic_cast<Stream*>(node->storage.get()) : nullptr;
  if (stream == nullptr) Fail(TFN_BAD_TYPE, "the handle does not name that kind of stream");
  return *stream;
}

// What a zero-copy stream shares with the coded stream over it, which may outlive it.
template <class Raw>
struct StreamState {
  // libprotobuf aborts on a BackUp() that this refuses.
  void BackUp(int count) {
    if (last_block == 0) Fail(TFN_BAD_VALUE, "BackUp() must directly follow Next()");
    if (count < 0 || count > last_block) {
      Fail(TFN_BAD_VALUE, "cannot back up ", count, " bytes: Next() gave ", last_block);
    }
    raw->BackUp(count);
    last_block = 0;
  }

  std::unique_ptr<Raw> raw;
  int last_block = 0;
  bool closed = false;
};

template <class State>
struct ZeroCopyStream final : Storage {
  explicit ZeroCopyStream(std::shared_ptr<State> state) : state(std::move(state)) {}
  ZeroCopyStream(const ZeroCopyStream&) = delete;
  ZeroCopyStream& operator=(const ZeroCopyStream&) = delete;
  ~ZeroCopyStream() override {
    const Lock lock;
    state->closed = true;
  }
  void* address() override { return state->raw ? static_cast<void*>(state->raw.get()) : this; }

  std::shared_ptr<State> state;
};

}  // namespace tfn
