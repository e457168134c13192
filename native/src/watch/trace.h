// Where in the caller's C or C++ code something happened.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace tfn {

// Return addresses, from the innermost. Taking one allocates nothing, so a signal handler may.
struct Trace {
  static Trace Here() noexcept;
  // Empty if Python called, whose own frames say more.
  static Trace OfCaller() noexcept;

  bool operator<(const Trace& other) const { return addresses < other.addresses; }

  std::array<uintptr_t, 24> addresses{};
};

struct Origin {
  std::string place;  // "stage.cc:12", or else a function and its library
  std::string call;   // the function of tfnative's headers that was called there, if that is known
};

// Slow: it runs addr2line, if that is installed. Use it outside any call.
Origin OriginOf(const Trace& trace);

// Looks each trace up once.
class Origins {
 public:
  const Origin& Of(const Trace& trace) {
    const auto found = known_.find(trace);
    return found != known_.end() ? found->second : known_[trace] = OriginOf(trace);
  }

 private:
  std::map<Trace, Origin> known_;
};

}  // namespace tfn
