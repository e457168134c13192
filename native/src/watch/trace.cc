#include "watch/trace.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <cxxabi.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/platform.h"
#include "base/thread.h"

namespace tfn {
namespace {

platform::Binary BinaryAt(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return platform::BinaryAt(reinterpret_cast<const void*>(address));
}

absl::string_view BaseName(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsRuntime(const platform::Binary& binary) {
  if (binary.start == nullptr) return true;
  if (binary.start == BinaryAt(reinterpret_cast<uintptr_t>(&BinaryAt)).start) return true;
  const absl::string_view name = BaseName(binary.path);
  for (const char* start : {"libc.so", "libstdc++", "libc++", "libsystem_", "libclang_rt."}) {
    if (absl::StartsWith(name, start)) return true;
  }
  return absl::StrContains(name, "san.so");
}

// Empty if the program cannot be run.
std::string OutputOf(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  constexpr size_t kAmple = 1 << 18;
  std::string output(kAmple, '\0');
  std::array<int, 2> ends{};
  if (!platform::OpenPipe(ends)) return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  char* no_variables = nullptr;  // so it inherits no sanitizer
  const bool runs =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), &no_variables) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  size_t size = 0;
  for (int64_t count = 1; count > 0 && size < kAmple; size += count > 0 ? count : 0)
    count = platform::Retrying([&] { return read(ends[0], &output[size], kAmple - size); });
  close(ends[0]);
  if (runs) platform::Retrying([&] { return waitpid(child, nullptr, 0); });
  output.resize(size);
  return output;
}

// "GetTensor()", without scopes, template arguments or parameters.
std::string ShortName(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> full(
      absl::StartsWith(symbol, "_Z")
          ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
          : nullptr,
      std::free);
  std::string name;
  int depth = 0;
  for (const char letter : absl::string_view(full ? full.get() : symbol.c_str())) {
    const bool in_operator = absl::StrContains(name, "operator");
    if (letter == '(' && depth == 0 && !name.empty()) break;
    depth += static_cast<int>(!in_operator && (letter == '<' || letter == '[' || letter == '('));
    if (depth == 0) name += letter;
    if (depth == 0 && !in_operator && (letter == ':' || letter == ' ')) name.clear();
    depth -= static_cast<int>(depth > 0 && (letter == '>' || letter == ']' || letter == ')'));
  }
  return name + "()";
}

bool IsInNamespace(absl::string_view symbol, absl::string_view mangled) {
  return absl::ConsumePrefix(&symbol, "_Z") &&
         absl::StartsWith(absl::ClippedSubstr(symbol, symbol.find_first_not_of("ZNKROV")), mangled);
}

}  // namespace

Trace Trace::Here() noexcept {
  struct Walk {
    Trace trace;
    size_t count = 0;
  } walk;
  const auto step = [](_Unwind_Context* frame, void* context) {
    auto& [trace, count] = *static_cast<Walk*>(context);
    int was_interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    // A return address is that of the next instruction, which may be on the next line.
    if (address != 0) trace.addresses[count++] = address - (was_interrupted != 0 ? 0 : 1);
    return count < trace.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(step, &walk);
  return walk.trace;
}

Trace Trace::OfCaller() noexcept { return ThisThread().caller != nullptr ? Trace() : Here(); }

Origin OriginOf(const Trace& trace) {
  platform::Binary first;
  std::vector<std::string> command = {"addr2line", "--functions", "--inlines"};
  std::string offset;
  for (const uintptr_t address : trace.addresses) {
    const platform::Binary binary = BinaryAt(address);
    if (first.start == nullptr && !IsRuntime(binary)) first = binary;
    if (first.start == nullptr || binary.start != first.start) continue;
    command.push_back(absl::StrCat("0x", absl::Hex(address - binary.bias)));
    if (offset.empty()) offset = command.back();
  }
  if (first.start == nullptr) return {"a place in Python", ""};
  command.push_back("--exe=" + first.path);
  const absl::string_view library = BaseName(first.name);

  Origin origin{absl::StrCat(library, "+", offset), ""};
  const std::vector<std::string> lines = absl::StrSplit(OutputOf(command), '\n');
  for (size_t i = 0; i + 1 < lines.size(); i += 2) {
    const std::string& symbol = lines[i];
    const std::string place = lines[i + 1].substr(0, lines[i + 1].find(" (discriminator"));
    if (IsInNamespace(symbol, "8tfnative") || absl::StrContains(place, "include/tfnative/")) {
      origin.call = ShortName(symbol);
    } else if (!IsInNamespace(symbol, "St") && !absl::StrContains(place, "/include/c++/") &&
               !absl::StartsWith(place, "/usr/include/")) {
      const bool has_line = !absl::EndsWith(place, ":?") && !absl::EndsWith(place, ":0");
      if (symbol != "??")
        origin.place = has_line ? place : absl::StrCat(ShortName(symbol), " in ", library);
      break;
    }
  }
  return origin;
}

}  // namespace tfn
