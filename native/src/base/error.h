// Failures are thrown inside the library and become a status at the C boundary.
#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "base/sanitizers.h"
#include "base/watch.h"
#include "tfnative/tfnative.h"

namespace tfn {

// Gives whichever text suits the language of this thread's caller, for an error that is made now.
const char* InCallersWords(const char* python, const char* cpp);

// A call's name in both languages, for an error that may be made later and for another caller.
struct CallName {
  constexpr CallName(const char* in_both = nullptr) : python(in_both), cpp(in_both) {}
  constexpr CallName(const char* in_python, const char* in_cpp) : python(in_python), cpp(in_cpp) {}

  const char* python;
  const char* cpp;
};

struct Error {
  tfn_status status;
  std::string message;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(tfn_status status, const Parts&... parts) {
  throw Error{status, absl::StrCat(parts...)};
}

template <class Pointee>
Pointee& Required(Pointee* pointer, const char* name) {
  if (pointer == nullptr) Fail(TFN_BAD_VALUE, "`", name, "` is NULL");
  return *pointer;
}

// Makes the text this thread's error, and returns the status.
tfn_result SetError(tfn_status status, absl::string_view message);
// Records the exception being handled as this thread's error, and returns its status.
tfn_result ReportException();

// Runs the body of a C function that uses no handle.
template <class Body>
tfn_result Guarded(Body&& body, const char* function = __builtin_FUNCTION()) {
  const tsan::Scope sight(function);
  tfn_result result = TFN_OK;
  try {
    result = body();
  } catch (...) {
    result = ReportException();
  }
  if (Watching(TFN_WATCH_COPIES)) listener->call_ended(function);
  return result;
}

}  // namespace tfn
