// A stream is the Storage of a root node, so that it is closed and counted like any other object.
#pragma once

#include <memory>
#include <typeinfo>

#include "ownership/handle.h"

namespace tfn {

// A coded stream goes in the tree of the stream that it is over.
template <class StreamClass, class... Arguments>
tfn_handle NewStream(Tree& tree, Arguments&&... arguments) {
  auto stream = std::make_unique<StreamClass>(std::forward<Arguments>(arguments)...);
  return NewHandle(*MakeRef<Node>(tree, Node::kArray, std::move(stream)));
}

[[noreturn]] inline void FailClosed() { Fail(TFN_STALE, "the stream is closed"); }

// Gives the object's stream, or null if it is of any other class. Stream classes are final.
template <class StreamClass>
StreamClass* FindStream(const Object& object) {
  if (object.family() != Object::kNode) return nullptr;
  const auto& node = static_cast<const Node&>(object);
  if (node.stale()) FailClosed();
  Storage* storage = node.storage.get();
  return storage != nullptr && typeid(*storage) == typeid(StreamClass)
             ? static_cast<StreamClass*>(storage)
             : nullptr;
}

template <class StreamClass>
StreamClass& StreamOf(tfn_handle handle) {
  auto* stream = FindStream<StreamClass>(ObjectOf(handle));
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
  void Close() override { state->Close(); }
  void* address() override { return state->raw ? static_cast<void*>(state->raw.get()) : this; }

  std::shared_ptr<State> state;
};

}  // namespace tfn
