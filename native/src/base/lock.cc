#include "base/lock.h"

#include <algorithm>
#include <climits>
#include <memory>
#include <new>
#include <vector>

#include "base/pool.h"

namespace tfn {
namespace {

Pool<Tree> trees([] { return new Tree[Pool<Tree>::kBatch]; });

void Hold(Thread& thread, Tree& tree) {
  tree.holder.store(&thread, std::memory_order_relaxed);
  tree.next_held = std::exchange(thread.held, &tree);
}

// A thread with a pointer that is out of date may hold a free tree, and be waiting for one of ours.
Tree& TakeUnheldTree(Thread& thread) {
  Tree& tree = trees.Take(thread.free_trees);
  if (Holds(tree)) return tree;
  if (tree.mutex.TryLock()) {
    Hold(thread, tree);
    return tree;
  }
  const auto give_back = [&](Tree* busy) { trees.Give(thread.free_trees, *busy); };
  const std::unique_ptr<Tree, decltype(give_back)> passed_over(&tree, give_back);
  return TakeUnheldTree(thread);
}

}  // namespace

Tree& NewTree(size_t bulk) {
  Tree& tree = TakeUnheldTree(ThisThread());
  tree.in_use = true;
  tree.has_writers = tree.is_exposed = tree.lends_text = false;
  tree.Reweigh(bulk);
  return tree;
}

void ReturnToPool(Thread& thread, Tree& tree) {
  tree.in_use = false;
  trees.Give(thread.free_trees, tree);
}

bool BeginUnlockedRead(Tree& tree) {
  Thread& thread = ThisThread();
  if (thread.held != &tree || tree.next_held != nullptr || tree.waiting_changes > 0) return false;
  ++tree.readers;
  ReleaseLast(thread);
  return true;
}

void EndUnlockedRead(Tree& tree) {
  tree.mutex.Lock();
  Hold(ThisThread(), tree);
  if (--tree.readers == 0 && tree.waiting_changes > 0) platform::Wake(tree.readers, INT_MAX);
}

struct Call::Waits {
  std::vector<Tree*> wanted;
  // No new read gives up these trees' locks until the call ends, so it cannot be starved.
  std::vector<Tree*> claimed;
};

[[gnu::noinline]] void Call::Await(const Busy& busy) {
  Thread& thread = fork_guard_.thread();
  if (waits_ == nullptr) waits_ = new Waits;
  auto& [wanted, claimed] = *waits_;
  wanted.assign(1, busy.tree);
  for (Tree* tree = thread.held; tree != nullptr; tree = tree->next_held) {
    if (tree != busy.tree && (tree->objects > 0 || !tree->in_use)) wanted.push_back(tree);
  }
  if (busy.for_readers) ++claimed.emplace_back(busy.tree)->waiting_changes;
  ReleaseAll();
  for (uint32_t count = 0; busy.for_readers && (count = busy.tree->readers) > 0;) {
    SleepWhile(busy.tree->readers, count);
  }
  std::sort(wanted.begin(), wanted.end(), std::less<>());
  for (Tree* tree : wanted) {
    tree->mutex.Lock();
    Hold(thread, *tree);
  }
}

void Call::EndWaits() {
  for (Tree* tree : waits_->claimed) --tree->waiting_changes;
  delete waits_;
}

void RunUnlocked(void (*work)(void*), void* context) {
  Thread& thread = ThisThread();
  if (!thread.in_call) {
    const Callback callback;
    return work(context);
  }
  try {
    thread.deferred.emplace_back(work, context);
  } catch (const std::bad_alloc&) {
    return;  // destructors call this, so the choice is between a leak and an abort
  }
}

[[gnu::noinline]] void RunDeferred(Thread& thread) {
  const Callback callback;
  // The work may make calls, which defer and run work of their own.
  const auto taken = std::exchange(thread.deferred, {});
  for (const auto& [work, context] : taken) work(context);
}

}  // namespace tfn
