// An object of libprotobuf's that a refusal of memory leaves half made cannot be destroyed.
#pragma once

#include <memory>
#include <new>

namespace tfn {

// Runs calls that add to an object which nothing else holds. It is leaked if memory is refused.
template <class Made, class Deleter, class Calls>
auto GrowOrAbandon(std::unique_ptr<Made, Deleter>& made, Calls&& calls) {
  try {
    return calls();
  } catch (const std::bad_alloc&) {
    [[maybe_unused]] const Made* lost = made.release();
    throw;
  }
}

// Does that with a scratch object, which `use` is given and which lasts only for this call.
template <class Made, class Use>
auto GrowOrAbandon(std::unique_ptr<Made>&& scratch, Use&& use) {
  const auto calls = [&] { return use(*scratch); };
  return GrowOrAbandon(scratch, calls);
}

}  // namespace tfn
