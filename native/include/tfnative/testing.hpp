// Scope guards for tests, in any framework. Each watches every thread, and reports as it ends:
//
//   tfnative::testing::NoLeaks guard;                                    // throws Failure
//   tfnative::testing::NoCopy guard([](auto text) { ADD_FAILURE() << text; });
#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>

#include "tfnative/tfnative.hpp"

namespace tfnative::testing {

class Failure : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

template <uint32_t kWatchFlags>
class Guard {
 public:
  using Reporter = std::function<void(const std::string& report)>;

  Guard() = default;
  explicit Guard(Reporter reporter) : reporter_(std::move(reporter)) {}
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  // A scope that an exception ends has failed already, and is not checked.
  ~Guard() noexcept(false) {  // NOLINT(bugprone-exception-escape)
    if (std::uncaught_exceptions() > exceptions_before_) return;
    const std::string report = Report();
    if (report.empty()) return;
    if (!reporter_) throw Failure(report);
    reporter_(report);
  }

  // What it has seen so far; empty if all is well.
  std::string Report() const { return std::string(View(tfn_watch_report(watch_.get())).bytes()); }

 private:
  Reporter reporter_;
  int exceptions_before_ = std::uncaught_exceptions();
  Handle watch_{tfn_watch_begin(kWatchFlags)};
};

// Every handle that is made in the scope is released in it. Declare this before the pointers.
using NoLeaks = Guard<TFN_WATCH_LEAKS>;
// No tensor's payload is copied.
using NoCopy = Guard<TFN_WATCH_COPIES>;
// No payload is used after it is freed.
using NoFreedReads = Guard<TFN_WATCH_FREED_READS>;

}  // namespace tfnative::testing
