#include "base/error.h"

#include <cxxabi.h>

#include <exception>
#include <new>

#include "base/thread.h"

namespace tfn {
namespace {

// A plain array, so that reporting never allocates and a thread leaves nothing behind.
thread_local char last_error[1024];

}  // namespace

const char* InCallersWords(const char* python, const char* cpp) {
  return ThisThread().caller != nullptr ? python : cpp;
}

tfn_result SetError(tfn_status status, absl::string_view message) {
  last_error[message.copy(last_error, sizeof last_error - 1)] = '\0';
  return status;
}

tfn_result ReportException() {
  try {
    throw;
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {
    throw;  // pthread_exit in a callback, as when CPython ends a daemon thread
#endif
  } catch (const Error& error) {
    return SetError(error.status, error.message);
  } catch (const std::bad_alloc&) {
    return SetError(TFN_NO_MEMORY, "out of native memory");
  } catch (const std::exception& error) {
    return SetError(TFN_INTERNAL, error.what());
  } catch (...) {
    return SetError(TFN_INTERNAL, "unknown C++ exception");
  }
}

}  // namespace tfn

const char* tfn_error_message(void) { return tfn::last_error; }

tfn_result tfn_check_abi(int32_t version) {
  return tfn::Guarded([&] {
    if (version != TFN_ABI_VERSION) {
      tfn::Fail(TFN_ABI_MISMATCH, "compiled for ABI version ", version,
                ", but this libtfnative has version ", TFN_ABI_VERSION);
    }
    return TFN_OK;
  });
}
