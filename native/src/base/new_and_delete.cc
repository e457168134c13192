// The library's own `new` and `delete`, over each thread's cache of blocks. They are not exported,
// and sanitizer and host builds leave this file out.
#include <dlfcn.h>

#include <new>
#include <string>

#include "base/thread.h"

#ifdef __GLIBCXX__
// libstdc++'s own copy of these members would allocate a string's characters past the cache.
template class std::basic_string<char>;
#endif

namespace {

// Whoever replaces the process's allocator wants to see each block: a sanitizer, a profiler, a test
// that refuses memory, or an allocator that has a cache of its own.
bool AllocatorIsTheStandardOne() {
  Dl_info allocator{};
  Dl_info runtime{};
  return dladdr(dlsym(RTLD_DEFAULT, "_Znwm"), &allocator) != 0 &&
         dladdr(reinterpret_cast<void*>(&std::get_new_handler), &runtime) != 0 &&
         allocator.dli_fbase == runtime.dli_fbase;
}

// It is false until this file's turn comes, as the library loads.
const bool caches = AllocatorIsTheStandardOne();

// The `nothrow` forms are not replaced here, so they lead to the process's allocator.
[[gnu::noinline]] void* Allocate(size_t size) {
  if (caches && tfn::BlockCache::Suits(size)) tfn::ThisThread().blocks.NoteMiss();
  void* block = ::operator new(size, std::nothrow);
  if (block == nullptr && caches) {
    tfn::ThisThread().blocks.Empty();
    block = ::operator new(size, std::nothrow);
  }
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(size_t size) {
  const bool may_have = caches && tfn::BlockCache::Suits(size);
  void* block = may_have ? tfn::ThisThread().blocks.Take(size) : nullptr;
  return block != nullptr ? block : Allocate(size);
}

// TSan cannot see the reference counts that make these frees safe.
[[gnu::noinline]] void operator delete(void* block) noexcept {
  const tfn::tsan::Scope sight(tfn::tsan::kOverlooked);
  ::operator delete(block, std::nothrow);
}

void operator delete[](void* block) noexcept {
  const tfn::tsan::Scope sight(tfn::tsan::kOverlooked);
  ::operator delete[](block, std::nothrow);
}

void operator delete[](void* block, size_t) noexcept { ::operator delete[](block); }

void operator delete(void* block, size_t size) noexcept {
  const bool may_keep = caches && tfn::BlockCache::Suits(size) && block != nullptr;
  if (!may_keep || !tfn::ThisThread().blocks.Keep(block, size)) ::operator delete(block);
}
