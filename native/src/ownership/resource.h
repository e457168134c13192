// Handles to things that are not messages, and that are used with no tree locked.
#pragma once

#include <memory>

#include "ownership/handle.h"

namespace tfn {

// `State::kName` says what it is.
template <class State>
struct Resource final : Storage {
  explicit Resource(std::shared_ptr<State> state) : state(std::move(state)) {}
  void* address() override { return state.get(); }
  const char* name() const override { return State::kName; }

  std::shared_ptr<State> state;
};

// Use it inside a call.
template <class State>
Ref<Node> ResourceNode(const std::shared_ptr<State>& state) {
  auto storage = std::make_unique<Resource<State>>(state);
  return MakeRef<Node>(NewTree(0), Node::kArray, std::move(storage));
}

// Use it outside any call.
template <class State>
std::shared_ptr<State> ResourceOf(tfn_handle handle) {
  return WithLock([&] {
    const auto* node = dynamic_cast<const Node*>(&ObjectOf(handle));
    if (node != nullptr && node->kind == Node::kArray && node->stale())
      Fail(TFN_STALE, "the ", State::kName, " is closed");
    auto* held = node != nullptr ? dynamic_cast<Resource<State>*>(node->storage.get()) : nullptr;
    if (held == nullptr) Fail(TFN_BAD_TYPE, "the handle does not name a ", State::kName);
    return held->state;
  });
}

}  // namespace tfn
