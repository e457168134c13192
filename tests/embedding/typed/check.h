#pragma once

#include <cstring>
#include <type_traits>

#include "../consumer/check.h"
#include "tfnative/tfnative.hpp"

namespace tf = tfnative::tf;

template <class Call>
bool Throws(tfn_status status, const char* words, Call&& call) {
  try {
    call();
  } catch (const tfnative::Error& error) {
    if (error.status() == status && std::strstr(error.what(), words) != nullptr) return true;
    fprintf(stderr, "status %d: %s\n", error.status(), error.what());
  }
  return false;
}

#define EXPECT_THROWS(status, words, ...) EXPECT(Throws(status, words, [&] { __VA_ARGS__; }))

// Whether an expression compiles, where `x` has the given type.
#define COMPILES(Type, ...)                                          \
  [] {                                                               \
    const auto use = [](auto&& x) -> decltype(void(__VA_ARGS__)) {}; \
    return std::is_invocable_v<decltype(use), Type&>;                \
  }()
