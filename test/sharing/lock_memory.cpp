// The lock when the host runs out of memory. A program of its own, as it replaces `operator new`.

#include <ballast/accelerator_lock.hpp>

#include <doctest/doctest.h>

#include <cstdlib>
#include <new>

namespace {

long long allocations_to_failure = 0;

}  // namespace

// Not inlined, or GCC would see `free` paired with `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  --allocations_to_failure;
  void* const memory = allocations_to_failure == 0 ? nullptr : std::malloc(bytes);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace ballast::test {
namespace {

TEST_CASE("a request that cannot allocate leaves no waiter behind") {
  for (const int failing : {1, 2}) {
    lock_domain domain({shared_resource::accelerator(2)});
    priority_lock holder(lock_task(domain, 1), 0);
    priority_lock asker(lock_task(domain, 2), 0);
    holder.lock();
    allocations_to_failure = failing;
    CHECK_THROWS_AS(asker.lock(), std::bad_alloc);
    REQUIRE(domain.waiting() == 0);
    holder.unlock();
    CHECK(holder.try_lock());
  }
}

}  // namespace
}  // namespace ballast::test
