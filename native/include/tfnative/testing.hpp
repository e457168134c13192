// Scope guards and a matcher for tests, in any framework. A guard watches every thread, and reports
// as it ends. It can be a local variable or a fixture's member:
//
//   tfnative::testing::NoLeaks guard;  // fails the test in GoogleTest, and aborts elsewhere
//   tfnative::testing::NoCopy guard([](auto text) { FAIL_CHECK(text); });
//   tfnative::testing::Throwing<tfnative::testing::NoLeaks> guard;  // throws Failure
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>

#include "tfnative/internal/differences.hpp"
#include "tfnative/tfnative.hpp"

namespace tfnative::internal {

// A guard's destructor cannot throw, or no class with a virtual destructor could have one.
inline void (*report_by_default)(const std::string&) = [](const std::string& report) {
  std::fflush(nullptr);
  std::fprintf(stderr, "%s\nA guard with no reporter aborts. To get an exception, use %s.\n",
               report.c_str(), "tfnative::testing::Throwing<Guard>");
  std::abort();
};

#if defined(GTEST_MESSAGE_AT_) && defined(ADD_FAILURE)
[[maybe_unused]] static const bool kReportsToGoogleTest =
    (report_by_default = [](const std::string& report) { ADD_FAILURE() << report; }, true);
#endif

template <class Given, class = void>
inline constexpr bool kGivesHandle = false;
template <class Given>
inline constexpr bool kGivesHandle<
    Given,
    std::enable_if_t<std::is_same_v<decltype(std::declval<const Given&>().get()), tfn_handle>>> =
    true;

// Gives the handle of a message, or of anything that points to one. It is zero for a null pointer.
template <class Given>
tfn_handle HandleIn(const Given& given) {
  if constexpr (std::is_same_v<Given, tfn_handle>) {
    return given;
  } else if constexpr (kGivesHandle<Given>) {
    return given.get();
  } else {
    return given ? HandleIn(*given) : 0;
  }
}

}  // namespace tfnative::internal

namespace tfnative::testing {

class Failure : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

template <uint32_t kWatchFlags>
class Guard {
 public:
  // A reporter must not throw.
  using Reporter = std::function<void(const std::string& report)>;

  Guard() = default;
  explicit Guard(Reporter reporter) : reporter_(std::move(reporter)) {}
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {  // NOLINT(bugprone-exception-escape)
    const std::string report = End();
    if (!report.empty()) reporter_ ? reporter_(report) : internal::report_by_default(report);
  }

  // Describes what the guard has seen so far. The text is empty if all is well.
  std::string Report() const { return std::string(View(tfn_watch_report(watch_.get())).bytes()); }

 protected:
  // A scope that an exception ends has failed already, and is not checked.
  std::string End() {
    const bool checks = watch_ && std::uncaught_exceptions() <= exceptions_before_;
    std::string report = checks ? Report() : "";
    watch_ = Handle();
    return report;
  }

 private:
  Reporter reporter_;
  int exceptions_before_ = std::uncaught_exceptions();
  Handle watch_{tfn_watch_begin(kWatchFlags)};
};

// Every handle that is made in the scope is released in it, once. Declare this before the pointers.
using NoLeaks = Guard<TFN_WATCH_LEAKS>;
// No tensor's payload is copied.
using NoCopy = Guard<TFN_WATCH_COPIES>;
// No payload is used after it is freed, or written outside a mutable span.
using NoFreedReads = Guard<TFN_WATCH_FREED_READS>;

// A guard that throws Failure as its scope ends. It cannot be a member of a GoogleTest fixture.
template <class Checks>
class Throwing : private Checks {
 public:
  Throwing() = default;
  Throwing(const Throwing&) = delete;
  Throwing& operator=(const Throwing&) = delete;
  ~Throwing() noexcept(false) {  // NOLINT(bugprone-exception-escape)
    if (const std::string report = Checks::End(); !report.empty()) throw Failure(report);
  }

  using Checks::Report;
};

// Gives a line for each field in which two messages differ, with its path, or nothing if they are
// equal.
template <class Actual, class Expected>
std::string Differences(const Actual& actual, const Expected& expected) {
  return internal::Differences::Between(internal::HandleIn(actual), internal::HandleIn(expected));
}

// A matcher for GoogleTest and gMock that compares by value, as Equals() does. Either side is a
// message or anything that points to one, and the expected side may also be text format.
class EqualsMessage {
 public:
  using is_gtest_matcher = void;

  // The matcher keeps a copy of what is expected.
  template <class Expected>
  explicit EqualsMessage(const Expected& expected) {
    if constexpr (std::is_convertible_v<const Expected&, std::string_view>) {
      text_ = std::string_view(expected);
    } else {
      expected_ = std::make_shared<const Handle>(tfn_clone(internal::HandleIn(expected), 0, 0));
    }
  }

  template <class Actual>
  bool MatchAndExplain(const Actual& actual, std::ostream* explanation) const {
    const tfn_handle found = internal::HandleIn(actual);
    const tfn_result type = tfn_type_of(found);
    if (type < 0) {
      if (explanation != nullptr) *explanation << "where " << tfn_error_message();
      return false;
    }
    const Handle parsed(
        expected_ ? 0 : tfn_from_text(static_cast<int32_t>(type), text_.data(), text_.size()));
    const tfn_handle wanted = expected_ ? expected_->get() : parsed.get();
    if (Check(tfn_equal(found, wanted)) != 0) return true;
    if (explanation != nullptr)
      *explanation << "which differs (actual != expected):\n" << Differences(found, wanted);
    return false;
  }
  void DescribeTo(std::ostream* output) const { *output << "equals " << Described(); }
  void DescribeNegationTo(std::ostream* output) const { *output << "differs from " << Described(); }

 private:
  std::string Described() const {
    return expected_ ? internal::InShort(expected_->get()) : "{" + text_ + "}";
  }

  std::shared_ptr<const Handle> expected_;
  std::string text_;
};

}  // namespace tfnative::testing

namespace tfnative {
inline namespace v3 {

// For GoogleTest, which finds a typed message's DebugString() by itself.
inline void PrintTo(const Message& message, std::ostream* output) {
  *output << internal::InShort(message.get());
}

}  // namespace v3
}  // namespace tfnative
