// What the test kit is told while it watches. The code that listens is in watch/.
#pragma once

#include <atomic>
#include <cstddef>

#include "tfnative/tfnative.h"

namespace tfn {

class Object;

// A payload's memory, which nothing holds any longer.
struct FreedPayload {
  char* data;
  size_t size;
  size_t before, after;  // the bytes beside it that are no one else's
  void (*release)(void* context);
  void* context;
};

struct Listener {
  void (*made)(tfn_handle handle, const Object& object) noexcept;
  void (*releasing)(tfn_handle handle);          // before any check; it throws as SlotOf does
  void (*released)(tfn_handle handle) noexcept;  // by the library itself
  void (*used)(tfn_handle message) noexcept;
  void (*copied)(size_t bytes, const char* field) noexcept;
  void (*call_ended)(const char* function) noexcept;
  void (*freed)(const FreedPayload& payload) noexcept;
};

// The tfn_watch_flags of all open watches, where TFN_WATCH_LEAKS stands for any that follows
// handles. The listener is set before any of them is.
inline std::atomic<uint32_t> watched{0};
inline const Listener* listener = nullptr;

inline bool Watching(uint32_t flags) {
  return __builtin_expect((watched.load(std::memory_order_acquire) & flags) != 0, 0) != 0;
}

}  // namespace tfn
