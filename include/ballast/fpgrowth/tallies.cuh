// A wide task's count of each item: in shared memory if they fit, and else in global memory.
//
// A task with that many items meets few of them. So global tallies are kept at zero between tasks,
// and a bitmap on chip says which to look at, and to clear.

#pragma once

#include <ballast/fpgrowth/workbench.cuh>

#include <cstddef>

namespace ballast::detail::fp {

template <class Policy, int Threads>
class item_tallies {
  using team = fp::team<Threads>;
  using bench_type = workbench<Policy, Threads>;

public:
  __device__ item_tallies(const round& current, bench_type& bench, unsigned width)
      : bench_(bench),
        width_(width),
        tallies_(spills() ? current.spill + std::size_t{current.spill_width} * blockIdx.x
                          : bench.tallies) {
    if (spills()) {
      group_bits_ = highest_bit(2 * ceil_div(width, bench_type::bytes * 8) - 1);
    }
  }

  /// Collective. Begins a count, with every item at zero.
  __device__ void clear() const {
    if (spills()) {
      team::for_each(bitmap_words(), [&](unsigned word) { bench_.met[word] = 0; });
    } else {
      team::for_each(width_, [&](unsigned item) { bench_.tallies[item] = {0, 0}; });
    }
    team::sync();
  }

  __device__ item_tally& operator[](unsigned item) const { return tallies_[item]; }

  __device__ void add(unsigned item, unsigned weight) const {
    if (spills()) {
      const unsigned group = item >> group_bits_;
      atomicOr(&bench_.met[group / 32], 1U << group % 32);
      add_to(tallies_[item], weight);
    } else {
      add_to(bench_.tallies[item], weight);  // apart, so that these are shared-memory atomics
    }
  }

  /// Calls `body(item)` for this thread's run of the items. It may skip those never added.
  template <class Body>
  __device__ void for_own_items(Body body) const {
    const unsigned steps = spills() ? bitmap_words() : width_;
    const unsigned run = ceil_div(steps, Threads) | 1;  // odd, against bank conflicts
    const unsigned first = team::rank() * run;
#pragma unroll 1
    for (unsigned step = first; step < min(first + run, steps); ++step) {
      if (!spills()) {
        body(step);
        continue;
      }
      for (unsigned groups = bench_.met[step]; groups != 0; groups &= groups - 1) {
        const unsigned start = (32 * step + lowest_bit(groups)) << group_bits_;
#pragma unroll 1
        for (unsigned item = start; item < min(start + (1U << group_bits_), width_); ++item) {
          body(item);
        }
      }
    }
  }

  /// Collective. Ends a count.
  __device__ void release() const {
    team::sync();
    if (spills()) {
      for_own_items([&](unsigned item) { tallies_[item] = {0, 0}; });
      team::sync();
    }
  }

private:
  __device__ bool spills() const { return !team::is_warp && width_ > bench_type::tally_count; }
  __device__ unsigned bitmap_words() const { return ((width_ - 1) >> group_bits_) / 32 + 1; }

  __device__ static void add_to(item_tally& tally, unsigned weight) {
    atomicAdd(&tally.support, weight);
    atomicAdd(&tally.paths, 1);
  }

  bench_type& bench_;
  unsigned width_;
  item_tally* tallies_;
  int group_bits_ = 0;  // a bit of the bitmap stands for 2^this items
};

}  // namespace ballast::detail::fp
