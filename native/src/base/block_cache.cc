#include "base/block_cache.h"

#include <atomic>
#include <new>
#include <utility>

namespace tfn {
namespace {

constexpr size_t kGrant = 64 << 10;
constexpr size_t kMostInThread = 8 << 20;
constexpr size_t kMostInProcess = 32 << 20;

std::atomic<size_t> all_granted{0};

}  // namespace

bool BlockCache::Grow() {
  size_t all = all_granted.load(std::memory_order_relaxed);
  do {
    is_full_ = granted_ == kMostInThread || all >= kMostInProcess;
    if (is_full_) return false;
  } while (!all_granted.compare_exchange_weak(all, all + kGrant, std::memory_order_relaxed));
  granted_ += kGrant;
  room_ += kGrant;
  return true;
}

void BlockCache::Empty() {
  is_full_ = false;
  // While other threads have all of the process's limit, each allocation comes here.
  if (granted_ == 0) return;
  for (FreeBlock*& list : lists_) {
    while (list != nullptr) ::operator delete(std::exchange(list, list->next), std::nothrow);
  }
  Forget();
}

void BlockCache::Forget() {
  all_granted.fetch_sub(granted_, std::memory_order_relaxed);
  *this = {};
}

}  // namespace tfn
