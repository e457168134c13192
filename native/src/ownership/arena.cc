#include "ownership/arena.h"

#include <google/protobuf/arena.h>

#include "base/accounting.h"
#include "ownership/edit.h"
#include "ownership/handle.h"
#include "ownership/loan.h"

namespace tfn {
namespace {

proto::ArenaOptions CountingOptions() {
  proto::ArenaOptions options;
  options.start_block_size = 1024;
  // libprotobuf cannot unwind from a refusal here, so the cap is checked between operations.
  options.block_alloc = [](size_t size) {
    void* block = ::operator new(size);
    TrackBytes(static_cast<int64_t>(size));
    return block;
  };
  options.block_dealloc = [](void* block, size_t size) {
    TrackBytes(-static_cast<int64_t>(size));
    ::operator delete(block);
  };
  return options;
}

struct ArenaStorage final : Storage {
  void* address() override { return &arena; }

  proto::Arena arena{CountingOptions()};
};

proto::Arena& ArenaOf(Node& node) { return static_cast<ArenaStorage&>(*node.storage).arena; }

// A parse may be allocating on the arena without the lock.
Node& IdleArena(tfn_handle arena) {
  Node& node = LiveNode(SlotOf(arena), Node::kArena);
  RequireNoReaders(node.tree());
  return node;
}

}  // namespace

Allocation AllocationFor(tfn_handle arena) {
  if (arena == 0) return {};
  Node& node = LiveNode(SlotOf(arena), Node::kArena);
  return {&node, &ArenaOf(node)};
}

}  // namespace tfn

using namespace tfn;

tfn_handle tfn_arena_new(void) {
  return Locked([] {
    CheckBudget(0);
    return NewHandle(*MakeRef<Node>(NewTree(0), Node::kArena, std::make_unique<ArenaStorage>()));
  });
}

tfn_handle tfn_arena_of(tfn_handle message) {
  return Locked([&]() -> tfn_handle {
    Node& node = Readable(message);
    if (node.arena() == nullptr) return 0;
    if (node.Root().kind != Node::kArena) {
      Fail(TFN_BAD_OWNERSHIP, "this ", node.name(), " is on an arena that belongs to the host");
    }
    return NewHandle(node.Root());
  });
}

tfn_result tfn_arena_space_used(tfn_handle arena) {
  return Locked([&] { return static_cast<tfn_result>(ArenaOf(IdleArena(arena)).SpaceUsed()); });
}

tfn_result tfn_arena_space_allocated(tfn_handle arena) {
  return Locked(
      [&] { return static_cast<tfn_result>(ArenaOf(IdleArena(arena)).SpaceAllocated()); });
}

tfn_result tfn_arena_reset(tfn_handle arena) {
  return Locked([&] {
    Node& node = IdleArena(arena);
    RequireNotLent(node, Access::kWrite);
    Edit("Arena.Reset()").Replaces(node).Commit();
    node.tree().size_estimate = 0;
    return static_cast<tfn_result>(ArenaOf(node).Reset());
  });
}
