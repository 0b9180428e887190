#include <doctest/doctest.h>

extern "C" bool runs_own_old_kernel();
extern "C" bool runs_own_new_kernel();

TEST_CASE("two shared libraries for different architectures each run their own kernels") {
  CHECK(runs_own_old_kernel());
  CHECK(runs_own_new_kernel());
  CHECK(runs_own_old_kernel());
}
