// What the native test programs share.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "tfnative/tfnative.h"

#define CHECK(condition)                                                                          \
  do {                                                                                            \
    if (!(condition)) {                                                                           \
      std::fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, \
                   tfn_error_message());                                                          \
      std::abort();                                                                               \
    }                                                                                             \
  } while (false)

// Releases a call's result at the end of the scope, if it is a handle.
struct Held {
  explicit Held(tfn_result result) : handle(result) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    if (handle > 0) CHECK(tfn_release(handle) == TFN_OK);
  }

  tfn_result handle;
};

inline void CheckNothingIsLeft() {
  CHECK(tfn_live_objects() == 0);
  CHECK(tfn_read_counter(TFN_PAYLOADS) == 0);
  CHECK(tfn_read_counter(TFN_TRACKED_BYTES) == 0);
}
