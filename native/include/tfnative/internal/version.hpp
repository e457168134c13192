// All C++ names but Error are in an inline namespace. A process may hold code that was built with
// the headers of another release, whose inline functions would otherwise be mixed with these.
#pragma once

namespace tfnative {
inline namespace v3 {
namespace internal {}
namespace protobuf {}
namespace testing {}
namespace tf {}
}  // namespace v3
}  // namespace tfnative
