// The collective allocator: pieces, failure, marks, and the device-wide form.

#include <ballast/collective_allocator.cuh>

#include "examples/support/device_array.cuh"
#include "test/support/device.cuh"
#include "test/support/random.hpp"
#include "test/support/refusal.hpp"
#include "test/support/reliability.cuh"

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace ballast::test {
namespace {

using support::device_array;
using sizes_t = std::vector<std::uint64_t>;

constexpr int block_threads = 96;
constexpr std::uint64_t absent = ~std::uint64_t{0} - 1;  // a thread that does not ask

enum class scope : std::uint8_t { thread, warp, block };

template <scope Scope, std::size_t Alignment>
__global__ void __launch_bounds__(block_threads)
    take_kernel(arena_ref arena, span<const std::uint64_t> sizes, std::uint64_t* offsets) {
  __shared__ typename block_allocator<block_threads, Alignment>::TempStorage storage;
  detail::grid_for_each(sizes.size(), [&](std::int64_t i) {
    void* piece = nullptr;
    if constexpr (Scope == scope::block) {
      piece = block_allocator<block_threads, Alignment>(storage, arena).allocate(sizes[i]);
    } else if (sizes[i] != absent) {
      piece = Scope == scope::warp ? warp_allocator<Alignment>(arena).allocate(sizes[i])
                                   : thread_allocator<Alignment>(arena).allocate(sizes[i]);
    }
    offsets[i] = piece == nullptr ? arena_no_room : static_cast<std::byte*>(piece) - arena.data();
  });
}

template <scope Scope, std::size_t Alignment = arena_alignment>
sizes_t take(arena_ref arena, const sizes_t& sizes, int blocks = 1) {
  const device_array<std::uint64_t> given(sizes);
  const device_array<std::uint64_t> offsets(sizes.size());
  take_kernel<Scope, Alignment><<<blocks, block_threads>>>(arena, given.view(), offsets.data());
  return offsets.to_host();
}

arena_usage usage_of(const arena& memory) {
  arena_usage usage{};
  require_ok(memory.usage(usage));
  return usage;
}

template <scope Scope, std::size_t Alignment>
void check_pieces(std::mt19937& random) {
  sizes_t sizes(std::size_t{block_threads} * 8);
  const int share_absent = Scope == scope::block ? 0 : below(4, random);
  for (std::uint64_t& size : sizes) {
    size = below(4, random) < share_absent ? absent : below(300, random);
  }
  const arena memory(1 << 20);
  take<scope::thread>(memory.ref(), {16});  // so that a large alignment needs padding
  const sizes_t offsets = take<Scope, Alignment>(memory.ref(), sizes, 3);

  std::map<std::uint64_t, std::uint64_t> ends{{0, 16}};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != absent && sizes[i] > 0) {
      REQUIRE(offsets[i] % Alignment == 0);
      REQUIRE(ends.emplace(offsets[i], offsets[i] + sizes[i]).second);
    }
  }
  std::uint64_t reached = 0;
  for (const auto& [start, end] : ends) {
    REQUIRE(start >= reached);
    reached = end;
  }
  CHECK(reached <= usage_of(memory).cursor);
}

TEST_CASE("pieces are aligned and apart, from diverged code too") {
  for_each_schedule(8, [](std::mt19937& random, const env& /*where*/) {
    check_pieces<scope::thread, 64>(random);
    check_pieces<scope::warp, 1>(random);
    check_pieces<scope::warp, 128>(random);
    check_pieces<scope::block, 16>(random);
    check_pieces<scope::block, 256>(random);
  });
}

TEST_CASE("a group takes one atomic, and wastes nothing") {
  const arena memory(1 << 20);
  const sizes_t sizes(block_threads, 32);
  emulator::take_counts();
  take<scope::warp>(memory.ref(), sizes);
  CHECK(emulator::take_counts().hottest_atomic == (emulator::active() ? 3 : 0));
  CHECK(take<scope::block>(memory.ref(), sizes).back() == 2 * 32 * block_threads - 32);
  CHECK(emulator::take_counts().hottest_atomic == (emulator::active() ? 1 : 0));
}

__global__ void __launch_bounds__(32)
    take_from_two_kernel(arena_ref even, arena_ref odd, std::uint64_t* offsets) {
  const arena_ref own = threadIdx.x % 2 == 0 ? even : odd;
  void* const piece = warp_allocator<>(own).allocate(16);
  offsets[threadIdx.x] =
      piece == nullptr ? arena_no_room : static_cast<std::byte*>(piece) - own.data();
}

TEST_CASE("lanes with different arenas form a group for each") {
  const arena even(256);
  const arena odd(4096);
  const device_array<std::uint64_t> offsets(32);
  take_from_two_kernel<<<1, 32>>>(even.ref(), odd.ref(), offsets.data());
  sizes_t expected;
  for (std::uint64_t lane = 0; lane < 32; ++lane) {
    expected.push_back(lane / 2 * 16);
  }
  CHECK(offsets.to_host() == expected);
  CHECK(usage_of(even).cursor == 256);
  CHECK(usage_of(odd).cursor == 256);
}

TEST_CASE("a group fails as one, and so do later ones until a rewind") {
  const arena memory(2048);
  CHECK(take<scope::warp>(memory.ref(), sizes_t(32, 32)).front() == 0);
  const std::uint64_t mark = usage_of(memory).cursor;
  CHECK(take<scope::block>(memory.ref(), sizes_t(96, 16)) == sizes_t(96, arena_no_room));
  CHECK(usage_of(memory).cursor == 1024 + 96 * 16);
  CHECK(take<scope::warp>(memory.ref(), {0, 16}) == sizes_t(2, arena_no_room));

  require_ok(memory.rewind(mark));
  CHECK(take<scope::thread>(memory.ref(), {1024}).front() == 1024);
  CHECK(usage_of(memory).cursor == 2048);
  CHECK(usage_of(memory).high_water == 1024 + 97 * 16);
}

TEST_CASE("offsets pass 32 bits, and no size wraps the cursor") {
  constexpr std::uint64_t large = std::uint64_t{5} << 30;
  const device_array<arena_usage> usage(std::vector<arena_usage>(1));
  const device_array<std::byte> start(16);  // never accessed
  const arena_ref vast({start.data(), 3 * large}, usage.data());
  CHECK(take<scope::warp>(vast, {large, large, 1}) == sizes_t{0, large, 2 * large});
  CHECK(take<scope::warp>(vast, {~std::uint64_t{0}, 17}) == sizes_t(2, arena_no_room));

  const device_array<arena_usage> worn(std::vector<arena_usage>{{(1ULL << 62) + 16, 0}});
  take<scope::thread>({start.view(), worn.data()}, sizes_t(96, ~std::uint64_t{0}));
  CHECK(worn.at(0).cursor == 1ULL << 62);
  check_refusal("under 4 TiB", [] { arena(~std::size_t{0}); });
}

TEST_CASE("allocate_each gives the offsets of a sequential sum, in a CUDA graph too") {
  for_each_schedule(3, [](std::mt19937& random, const env& /*where*/) {
    std::vector<int> sizes(1 + below(9000, random));
    sizes_t expected;
    std::uint64_t total = 0;
    for (int& size : sizes) {
      size = below(100, random);
      expected.push_back(total);
      total += (size + 15UL) / 16 * 16;
    }
    const arena memory(2 * total);
    const device_array<int> given(sizes);
    const device_array<std::uint64_t> offsets(sizes.size());
    const captured call([&](cudaStream_t on) {
      return allocate_each(memory.ref(), given.view(), offsets.view(), on);
    });
    call.replay();
    CHECK(offsets.to_host() == expected);
    call.replay();
    CHECK(offsets.at(sizes.size() - 1) == total + expected.back());
    call.replay();
    CHECK(offsets.to_host() == sizes_t(sizes.size(), arena_no_room));
    CHECK(usage_of(memory).cursor == 3 * total);
  });
}

TEST_CASE("allocate_each refuses negative sizes and a short output") {
  const arena memory(1 << 10);
  const device_array<int> sizes(std::vector{16, -16, 16});
  const device_array<std::uint64_t> offsets(3);
  require_ok(allocate_each(memory.ref(), sizes.view(), offsets.view()));
  CHECK(offsets.to_host() == sizes_t(3, arena_no_room));
  check_failure(allocate_each(memory.ref(), sizes.view(), offsets.view().first(2)),
                status_code::invalid_argument, "offsets has 2");
}

struct allocation_job {
  status run(const env& where) const {
    return allocate_each(memory.ref(), sizes.view(), offsets.view(), where);
  }
  std::size_t workspace_bytes() const { return allocate_each_workspace_bytes(sizes.view()); }

  /// The last call's pieces end at the cursor.
  void check() const {
    const std::uint64_t first = usage_of(memory).cursor - 80;
    CHECK(offsets.to_host() == sizes_t{first, first + 16, first + 16, first + 64});
  }

  arena memory{1024};
  device_array<int> sizes{std::vector{1, 0, 33, 16}};
  device_array<std::uint64_t> offsets{4};
};

struct rewind_job : allocation_job {
  status run(const env& where) const {
    BALLAST_TRY(allocation_job::run(where));
    return memory.rewind(16, where.stream());
  }
  void check() const { CHECK(usage_of(memory).cursor == 16); }
};

struct usage_job : rewind_job {
  status run(const env& where) {
    BALLAST_TRY(rewind_job::run(where));
    return memory.usage(found, where.stream());
  }
  void check() const { CHECK(found.cursor == 16); }

  arena_usage found{};
};

TEST_CASE("reliability") {
  check_reliability<allocation_job>("allocate_each");
  check_reliability<rewind_job>("arena::rewind");
  check_reliability<usage_job>("arena::usage", waiting::always);
  check_failed_construction([] { const arena memory(1024); });
  check_failed_construction([] { const error_word errors; });
}

}  // namespace
}  // namespace ballast::test
