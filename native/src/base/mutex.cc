#include "base/mutex.h"

namespace tfn {

void SleepWhile(std::atomic<uint32_t>& word, uint32_t value) {
  LetGoOfInterpreter();
  platform::SleepWhile(word, value);
}

void Mutex::Wait() {
  // Most calls end in less time than it takes to sleep.
  constexpr int kSpins = 1000;
  for (int spin = 0; spin < kSpins; ++spin) {
    if (held_.load(std::memory_order_relaxed) == 0 && TryLock()) return;
  }
  // The flag stays set after this thread's turn comes, because others may still be asleep.
  for (awaited_ = true; !TryLock(); awaited_ = true) SleepWhile(held_, 1);
}

void Mutex::WakeOne() {
  awaited_ = false;
  platform::Wake(held_, 1);
}

}  // namespace tfn
